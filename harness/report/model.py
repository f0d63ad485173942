"""A Report: all that is known once the last row has passed. Every writer shows this."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from harness.features.explain.section import Explained
from harness.metrics.metric import Metric
from harness.plan.plan import Plan
from harness.report.row import Row
from harness.report.summary import MetricSummary, RowCounts, Summary
from harness.report.words import Words
from harness.store.store import RunFacts


@dataclass(frozen=True)
class MetricLine:
    metric: Metric
    figures: MetricSummary
    value: str
    """`18.2%`, `4.25` or `no data`."""
    interval: str
    """`7.3% to 38.5%`, or empty."""
    result: str
    """`met`, `missed`, or empty."""
    is_within_interval: bool
    """The target is met, yet part of the interval would miss it."""
    standing: str = ""
    """What is known of the evaluator that judged it."""


@dataclass(frozen=True)
class ErrorLine:
    code: str
    meaning: str
    rows: int


@dataclass(frozen=True)
class TagLine:
    tag: str
    rows: RowCounts
    errors: dict[str, int]
    metrics: Sequence[MetricLine]
    """In the order of the Report's."""


@dataclass(frozen=True)
class Confusion:
    name: str
    expected: Sequence[str]
    actual: Sequence[str]
    """The same classes in the same order, then `(other)` and `(missing)` where they have a count."""
    counts: Sequence[Sequence[int]]
    """By expected class, then by actual."""


@dataclass(frozen=True)
class Distribution:
    name: str
    counts: dict[str, int]
    """By level or range, the lowest first."""


@dataclass(frozen=True)
class LabelLine:
    field: str
    label: str
    missing: int
    extra: int


@dataclass(frozen=True)
class HitLine:
    rule: str
    word: str
    rows: int


@dataclass(frozen=True)
class Report:
    summary: Summary
    plan: Plan
    facts: RunFacts
    words: Words
    earlier: Sequence[Summary]
    headline: str
    """Why the outcome is what it is."""
    execution: Sequence[str]
    """Sentences. The first two count the rows."""
    metrics: Sequence[MetricLine]
    metric_remarks: Sequence[str]
    errors: Sequence[ErrorLine]
    worst: Sequence[Row]
    """A few failed rows, the lowest score first, and one for a case."""
    unmeasured: Sequence[Row]
    """The first few rows with an agent or evaluator error."""
    unreadable: Sequence[tuple[str, str]]
    """(row name, reply) of the first replies that were no verdict."""
    unreadable_count: int
    tags: Sequence[TagLine]
    has_more_tags: bool
    confusions: Sequence[Confusion]
    distributions: Sequence[Distribution]
    provenance: Sequence[tuple[str, str]]
    """(label, text)."""
    workbook: str = "results.xlsx"
    """Another name where that file could not be replaced."""
    labels: Sequence[LabelLine] = ()
    """The labels that were most often missing or extra."""
    hits: Sequence[HitLine] = ()
    """The listed words that were most often found."""
    explained: Explained | None = None

    @property
    def standings(self) -> list[str]:
        """For a writer that has no room beside the metrics, and puts these below them."""
        judged = (line for line in self.metrics if line.standing)
        return [self.words("labelled", label=line.metric.name, text=line.standing) for line in judged]

    @property
    def folder(self) -> Path:
        return Path(self.summary.folder)


class Sink(Protocol):
    """Writes one file. It keeps its rows in a Spool."""

    def add(self, row: Row) -> None: ...

    def finish(self, report: Report) -> None: ...
