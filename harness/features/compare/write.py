"""comparison.json, the page, and a Markdown summary short enough for a pull request."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.core.errors import BadInput
from harness.core.result import Result
from harness.core.text import shown
from harness.features.compare.compare import RunPair
from harness.features.compare.comparison import Comparison, RowPair
from harness.features.compare.pairwise import judge_pairs, with_judge
from harness.features.compare.view import ComparisonView
from harness.plan.load import PathLike
from harness.plan.plan import Plan
from harness.report.files import write_text
from harness.report.render.markdown import bullets, fenced, inline, paragraph, table
from harness.report.render.page import page_words, write_page
from harness.report.render.page_rows import Records
from harness.report.row import Row
from harness.report.sections.charts import change_gauges
from harness.report.text import clipped, printable
from harness.report.words import Words
from harness.store.runs import locate
from harness.store.store import Store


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


_LONGEST_DIFF = 3000


def write_comparison(folder: Path, plan: Plan, comparison: Comparison, rows: Iterable[RowPair]) -> None:
    write_text(folder / "comparison.json", [comparison.model_dump_json(indent=2), "\n"])
    write_text(folder / "comparison.md", [_markdown(ComparisonView(plan, comparison))])
    write_comparison_page(folder / "comparison.html", plan, comparison, rows)


def _markdown(view: ComparisonView) -> str:
    blocks = [
        f"## {inline(view.gate)} · {inline(view.title)}",
        paragraph(view.winner()),
        bullets(view.reasons()),
        table(view.metrics()),
        bullets(view.judged()),
        bullets(view.id_lists()),
        f"### {view.words('compare.differs.heading')}",
        bullets([f"A: {view.comparison.a}", f"B: {view.comparison.b}"]),
    ]
    for sentence, diff in view.differences():
        blocks += [paragraph(sentence), diff and fenced(clipped(diff, _LONGEST_DIFF, view.words))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def compare(a: PathLike, b: PathLike, *, out: PathLike | None = None, judge: bool = False) -> Comparison:
    """Compares run B with run A, and writes comparison.json, .md and .html beside B's report.

    With `judge`, B's evaluator also picks the better answer to each case. Else nothing is called.
    """
    first, second = (locate(Path(run), with_debug=False) for run in (a, b))
    with Store.open(first) as store_a, Store.open(second) as store_b:
        pair = RunPair(store_a, store_b)
        comparison = pair.comparison()
        if judge:
            comparison = with_judge(comparison, judge_pairs(first, second), pair.plan)
        folder = Path(out) if out else second
        try:
            folder.mkdir(parents=True, exist_ok=True)
            write_comparison(folder, pair.plan, comparison, pair.rows())
        except OSError as error:
            problem = (
                f"the comparison cannot be written here: {error.strerror}. Name another folder with --out."
            )
            raise BadInput.at(shown(folder), problem) from None
    return comparison
