"""The same page for two runs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.analysis.comparison import Comparison, RowPair
from harness.core.result import Result
from harness.plan.plan import Plan
from harness.report.comparison.view import ComparisonView
from harness.report.page.document import page_words, write_page
from harness.report.page.figures import change_gauges
from harness.report.page.records import Records
from harness.report.row import Row
from harness.report.text import printable
from harness.report.words import Words


def write_comparison_page(path: Path, plan: Plan, comparison: Comparison, rows: Iterable[RowPair]) -> None:
    view, words, records = ComparisonView(plan, comparison), page_words(plan), Records(path.parent)
    for pair in rows:
        a, b = (Row(_typical(results), plan, words) for results in (pair.a, pair.b))
        records.add(
            [a, b],
            is_urgent=pair.move != "same",
            name=printable(pair.id),
            change="different" if pair.move == "same" and a.answer != b.answer else pair.move,
            repeats=[_repeats(results, words) for results in (pair.a, pair.b)],
        )
    gauges = change_gauges(plan, comparison.metrics)
    lines = zip(comparison.metrics, view.metrics().rows, gauges, strict=True)
    write_page(path, "comparison.html", plan, records, groups=[], view=view, metrics=list(lines))


def _typical(repeats: Sequence[Result]) -> Result:
    """The median repeat, which has failed just where most have."""
    measured = [result for result in repeats if result.is_measured] or repeats
    return sorted(measured, key=lambda r: (r.status == "passed", r.score or 0))[len(measured) // 2]


def _repeats(repeats: Sequence[Result], words: Words) -> str:
    passed = sum(result.status == "passed" for result in repeats)
    return words("page.repeats", passed=passed, n=len(repeats)) if len(repeats) > 1 else ""
