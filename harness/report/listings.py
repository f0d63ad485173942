"""`harness history` and `harness show` in the terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console

from harness.core.text import shown
from harness.report.console import plain, print_table
from harness.report.row import Row
from harness.report.summary import Summary
from harness.report.tables import TONES, Cell, Table, columns
from harness.report.text import dollars, number, percent
from harness.report.words import load_words

_LONGEST_REASON = 300
_FIGURES = ("Outcome", "Rows", "Format", "Fields", "Passed", "Latency", "Cost")


def print_failed_rows(rows: Iterable[Row], console: Console) -> None:
    lines, header = [], []
    for row in rows:
        words, status = row.words, row.result.status
        header = columns(words, "id", "errors", "why")
        codes = Cell("\n".join(row.result.errors) or words(f"status.{status}"), tone=TONES[status])
        lines.append((row.name, codes, "\n".join(row.in_short(_LONGEST_REASON))))
    print_table(console, Table.of(header, lines)) if lines else console.print("Every row passed.")


def print_runs(summaries: Sequence[Summary], console: Console) -> None:
    """One plan's, with a second table for the metrics of its own."""
    names = [Path(summary.folder).name for summary in summaries]
    console.print(plain(shown(Path(summaries[-1].folder).parent), "bold"), soft_wrap=True)
    lines = [[name, *_figures(summary)] for name, summary in zip(names, summaries, strict=True)]
    print_table(console, Table.of(["Run", *_FIGURES], lines))
    own = [metric.name for metric in summaries[-1].metrics if metric.level != "L1"]
    lines = [
        [name, _versions(summary), *(_value(summary, metric) for metric in own)]
        for name, summary in zip(names, summaries, strict=True)
    ]
    print_table(console, Table.of(["Run", "Prompts", *own], lines))


def print_agents(summaries: Sequence[Summary], console: Console) -> None:
    lines = [[s.plan, f"{s.started:%Y-%m-%d}", *_figures(s)] for s in summaries]
    print_table(console, Table.of(["Plan", "Latest run", *_FIGURES], lines))


def _figures(summary: Summary) -> list[Cell | str | int]:
    l1 = {metric.measure.lower()[:5]: metric.value for metric in summary.metrics if metric.level == "L1"}
    shares = (l1.get("forma"), l1.get("field"), summary.pass_rate)
    texts = ["-" if share is None else percent(share) for share in shares]
    texts.append("-" if summary.median_latency is None else f"{number(summary.median_latency, 2)} s")
    texts.append("-" if summary.cost is None else dollars(summary.cost, load_words("en")))
    outcome = Cell(summary.outcome, tone=TONES[summary.outcome])
    return [outcome, summary.rows.total, *(Cell(text, is_figure=True) for text in texts)]


def _versions(summary: Summary) -> str:
    """The agent's, then the evaluator's."""
    parties = (summary.provenance.agent, summary.provenance.evaluator)
    return " / ".join(
        f"v{p.prompt_version}" if p.prompt_version else (p.prompt_hash or "-")[:6] for p in parties
    )


def _value(summary: Summary, name: str) -> Cell:
    metric = next((metric for metric in summary.metrics if metric.name == name), None)
    if metric is None or metric.value is None:
        return Cell("-", is_figure=True)
    text = percent(metric.value) if metric.is_share else number(metric.value)
    return Cell(text, tone=None if metric.met is None else TONES[metric.met], is_figure=True)
