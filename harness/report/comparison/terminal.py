from pathlib import Path

from rich.console import Console
from rich.padding import Padding

from harness.analysis.comparison import Comparison
from harness.plan.files import shown
from harness.plan.plan import Plan
from harness.report.comparison.view import ComparisonView
from harness.report.console import STYLES, plain, print_heading, print_table

_MOST_DIFF_LINES = 20
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def print_comparison(plan: Plan, comparison: Comparison, folder: Path, console: Console) -> None:
    view = ComparisonView(plan, comparison)
    console.print()
    console.print(plain(f" {view.gate} ", f"bold reverse {STYLES[view.tone]}"), plain(view.title, "bold"))
    console.print(plain(f"A: {comparison.a}\nB: {comparison.b}\n", "dim"), soft_wrap=True)
    for sentence in filter(None, (view.winner(), *view.reasons(), *view.judged())):
        console.print(plain(sentence))
    print_table(console, view.metrics())
    if lines := "\n".join(view.id_lists()):
        console.print(plain(f"\n{lines}"))
    print_heading(console, view.words("compare.differs.heading"))
    for sentence, diff in view.differences():
        console.print(Padding.indent(plain(sentence), 2))
        for line in diff.splitlines()[:_MOST_DIFF_LINES]:
            console.print(Padding.indent(plain(line, _DIFF_STYLES.get(line[:1], "")), 4))
    place = view.words(
        "labelled", label=view.words("compare.written"), text=shown(folder / "comparison.html")
    )
    console.print(plain(f"\n{place}"), soft_wrap=True)
