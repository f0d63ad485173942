"""A Section is one thing that a report says. A Report is all of them, once the last row has passed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from harness.core.language import msg, translated
from harness.metrics.metric import Metric
from harness.metrics.tally import Tally
from harness.plan.plan import Plan
from harness.report.blocks import FILES, Block, Output, shown_in
from harness.report.filters import Filter
from harness.report.row import Row
from harness.report.summary import Summary, has_too_many_unmeasured, rows_due
from harness.report.text import percent
from harness.report.words import Words, load_words
from harness.store.store import EarlyStop, RunFacts, Store

Part = Literal[
    "ship",
    "outcome",
    "metrics",
    "baseline",
    "causes",
    "notes",
    "goal",
    "judges",
    "problems",
    "explanation",
    "breakdowns",
    "unreadable",
    "execution",
    "provenance",
]
"""In their order. Workspaces' own templates for report.md depend on these names."""


class Section:
    """A subclass overrides what it needs. It must keep little of each row, as a run may have a million."""

    part: Part = "breakdowns"
    shown_in: Output = FILES
    """EVERYWHERE adds the terminal."""

    def __init__(self, plan: Plan, store: Store | None = None) -> None:
        self.plan, self.words, self.store = plan, load_words(plan.language), store
        self.start()

    @cached_property
    def early_stop(self) -> EarlyStop | None:
        return self.store.facts.stopped_early if self.store else None

    def start(self) -> None:
        """Before the first row."""

    def add(self, row: Row) -> None:
        """Rows come in dataset order, a case's repeats together."""

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        """Its fields of summary.json."""
        return {}

    def alerts(self, facts: RunFacts) -> Iterable[str]:
        """Why the outcome may not mean what it says. Every output opens with these."""
        return ()

    def notes(self, facts: RunFacts) -> Iterable[str]:
        """What a reader must beware of. Every output has these."""
        return ()

    def remarks(self, metric: Metric | None) -> Iterable[str]:
        """What stands beside that metric, or for None, below them all."""
        return ()

    def filters(self) -> Iterable[Filter]:
        """Those that its figures link to on the page, by `row.place`."""
        return ()

    def blocks(self, report: "Report") -> Iterable[Block]:
        return ()


def tally_of(metrics: Sequence[Metric], stop: EarlyStop | None, most_worst: int = 0) -> Tally:
    if not stop:
        return Tally(metrics, most_worst)
    from harness.metrics.sequential import StoppedTally

    return StoppedTally(metrics, most_worst, stop.last_draw)


Kind = TypeVar("Kind", bound=Section)


@dataclass(frozen=True)
class Report:
    summary: Summary
    plan: Plan
    sections: Sequence[Section]
    earlier: Sequence[Summary] = ()
    """The plan's earlier runs, oldest first."""
    workbook: str = "results.xlsx"
    """Another name where that file could not be replaced."""
    drawn: Sequence[Block] = ()
    """The terminal's blocks, where the sections were in another process."""

    @property
    def words(self) -> Words:
        return load_words(self.plan.language)

    @property
    def folder(self) -> Path:
        return Path(self.summary.folder)

    def section(self, kind: type[Kind]) -> Kind:
        return next(section for section in self.sections if isinstance(section, kind))

    def parts(self, output: Output) -> dict[Part, list[Block]]:
        parts: dict[Part, list[Block]] = {part: [] for part in get_args(Part)}
        for section in self.sections:
            if output in section.shown_in:
                parts[section.part] += shown_in(output, section.blocks(self))
        return parts

    def blocks(self, output: Output) -> list[Block]:
        return [*self.drawn, *(block for blocks in self.parts(output).values() for block in blocks)]

    @property
    def headline(self) -> str:
        """Why the outcome is what it is."""
        words = self.words
        if self.can_resume:
            return words.sentences(_why_incomplete(self.plan, self.summary, words))
        targets = [metric for metric in self.summary.metrics if metric.target]
        untested = [metric.name for metric in targets if metric.is_untested]
        said = [words("headline.no_data", n=len(untested), names=words.listed(untested))] if untested else []
        if missed := [metric.name for metric in targets if metric.met is False]:
            fail = words("headline.fail", missed=len(missed), n=len(targets), names=words.listed(missed))
            return words.sentences([fail, *said])
        if untested:
            return said[0]
        return words("headline.pass", n=len(targets)) if targets else words("headline.no_targets")

    @property
    def can_resume(self) -> bool:
        """Whether it is incomplete for want of rows, and not only of a metric's data."""
        return any(_why_incomplete(self.plan, self.summary, self.words))

    def more(self, kind: str, n: int) -> str:
        """Where the `n` that are not shown can be found."""
        return self.words(f"more.{kind}", n=n, workbook=self.workbook) if n > 0 else ""


def _why_incomplete(plan: Plan, summary: Summary, words: Words) -> Iterator[str]:
    rows, due = summary.rows, rows_due(summary.rows.by_status, summary.stopped_early)
    if due["pending"]:
        yield words("headline.pending", n=rows.pending, total=rows.total)
    if has_too_many_unmeasured(plan, due):
        n, allowed = rows.agent_error + rows.evaluator_error, percent(plan.settings.max_unmeasured)
        yield words("headline.unmeasured", n=n, total=rows.total, allowed=allowed)
    if summary.stopped:
        yield words("headline.stopped", cause=translated(msg(summary.stopped), plan.language))
