"""comparison.json, the page, and a Markdown summary short enough for a pull request."""

from collections.abc import Iterable
from pathlib import Path

from harness.analysis.comparison import Comparison, RowPair
from harness.plan.plan import Plan
from harness.report.comparison.view import ComparisonView
from harness.report.files import write_text
from harness.report.markdown_text import bullets, fenced, inline, paragraph, table
from harness.report.page import write_comparison_page
from harness.report.text import clipped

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
