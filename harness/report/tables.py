"""A Report's tables, which Markdown, the workbook and the terminal each draw in their own way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from harness.core.result import Status
from harness.report.model import Confusion, Distribution, MetricLine, Report
from harness.report.summary import Outcome
from harness.report.text import percent
from harness.report.words import Words

Tone = Literal["good", "bad", "warn", "bar"]

TONES: dict[Outcome | Status | bool | None, Tone] = {
    True: "good",
    "pass": "good",
    "passed": "good",
    False: "bad",
    "fail": "bad",
    "failed": "bad",
    "incomplete": "warn",
    "agent_error": "warn",
    "evaluator_error": "warn",
    "pending": "warn",
}
MOST_CODES = 30
_MOST_CODES_OF_A_TAG = 5
_LONGEST_BAR = 20


@dataclass(frozen=True)
class Cell:
    text: str
    number: float | None = None
    """What a spreadsheet holds in place of the text."""
    tone: Tone | None = None
    is_figure: bool = False


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[Cell | str | int]]) -> "Table":
        return cls(header, [[_cell(value) for value in row] for row in rows])

    def is_figures(self, column: int) -> bool:
        return any(row[column].is_figure for row in self.rows)


def columns(words: Words, *keys: str) -> list[str]:
    return [words(f"column.{key}") for key in keys]


def metrics(report: Report) -> Table:
    header = columns(report.words, "metric", *_FIGURE_COLUMNS, "level", "measure")
    rows = [[m.metric.name, *_figures(m), m.figures.level, m.figures.measure] for m in report.metrics]
    return Table.of(header, rows)


def errors(report: Report) -> Table:
    rows = [(line.code, line.rows, line.meaning) for line in report.errors[:MOST_CODES]]
    return Table.of(columns(report.words, "code", "rows", "meaning"), rows)


def labels(report: Report) -> Table:
    rows = [(line.field, line.label, line.missing, line.extra) for line in report.labels]
    return Table.of(columns(report.words, "field", "label", "missing", "extra"), rows)


def hits(report: Report) -> Table:
    rows = [(line.rule, line.word, line.rows) for line in report.hits]
    return Table.of(columns(report.words, "rule", "word", "rows"), rows)


def unmeasured(report: Report) -> Table:
    words = report.words
    rows = [(r.name, words(f"status.{r.result.status}"), words.sentences(r.why)) for r in report.unmeasured]
    return Table.of(columns(words, "id", "status", "why"), rows)


def failures_by_tag(report: Report) -> Table:
    words = report.words
    rows = [
        (
            *(line.tag, line.rows.total, line.rows.measured, line.rows.failed),
            _share(line.rows.failed, line.rows.measured, words),
            words.listed((f"{code} {n:,}" for code, n in line.errors.items()), _MOST_CODES_OF_A_TAG),
        )
        for line in sorted(report.tags, key=lambda line: -line.rows.failed)
    ]
    return Table.of(columns(words, "tag", "rows", "measured", "failed", "share", "errors"), rows)


def metrics_by_tag(report: Report) -> Table:
    """A line for a tag."""
    rows = [[Cell(tag.tag), *(_counted(line, report.words) for line in tag.metrics)] for tag in report.tags]
    return Table.of([report.words("column.tag"), *(line.metric.name for line in report.metrics)], rows)


def metrics_of_tags(report: Report) -> Table:
    """A line for each metric of each tag."""
    rows = [[tag.tag, line.metric.name, *_figures(line)] for tag in report.tags for line in tag.metrics]
    return Table.of(columns(report.words, "tag", "metric", *_FIGURE_COLUMNS), rows)


def confusion(matrix: Confusion, words: Words) -> Table:
    def cell(count: int, is_right: bool) -> Cell:
        return Cell(f"{count:,}", count, TONES[is_right] if count else None, is_figure=True)

    rows = [
        [Cell(name), *(cell(count, actual == expected) for actual, count in enumerate(counts))]
        for expected, (name, counts) in enumerate(zip(matrix.expected, matrix.counts, strict=True))
    ]
    return Table([words("column.expected_by_actual"), *matrix.actual], rows)


def distribution(spread: Distribution, words: Words) -> Table:
    total, most = sum(spread.counts.values()), max(spread.counts.values())
    rows = [
        (
            name,
            count,
            _share(count, total, words),
            Cell("█" * math.ceil(count * _LONGEST_BAR / most), tone="bar"),
        )
        for name, count in spread.counts.items()
    ]
    return Table.of([spread.name, *columns(words, "count", "share"), ""], rows)


_FIGURE_COLUMNS = ("value", "target", "result", "interval", "n", "missing")


def _figures(line: MetricLine) -> list[Cell | str | int]:
    figures = line.figures
    value = Cell(line.value, figures.value, is_figure=True)
    result = Cell(line.result, tone=TONES.get(figures.met))
    return [value, figures.target or "", result, line.interval, figures.n, figures.missing]


def _counted(line: MetricLine, words: Words) -> Cell:
    has_data = line.figures.value is not None
    text = words("metric.counted", value=line.value, n=line.figures.n) if has_data else line.value
    return Cell(text, is_figure=True)


def _share(part: int, whole: int, words: Words) -> Cell:
    if not whole:
        return Cell(words("no_data"), is_figure=True)
    return Cell(percent(part / whole), part / whole, is_figure=True)


def _cell(value: Cell | str | int) -> Cell:
    if isinstance(value, int):
        return Cell(f"{value:,}", value, is_figure=True)
    return Cell(value) if isinstance(value, str) else value
