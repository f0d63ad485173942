"""Numbers against their truth: expected against actual, and a score's ROC curve and cut-offs."""

import heapq
from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from harness.core.values import as_number, label
from harness.metrics.intervals import wilson
from harness.metrics.measures import Measure, measure_of
from harness.metrics.measures.ranking import Cutoff, Ranking, is_reversed
from harness.report.blocks import PAGE, Block, Cell, Dot, Group, Plot, Table, Text, columns
from harness.report.filters import Filter
from harness.report.row import Row, comparison_name, shown_name
from harness.report.section import Report, Section
from harness.report.sections.breakdowns import round_edges
from harness.report.sections.overview import with_interval
from harness.report.text import number, percent
from harness.report.words import Words

_MOST_DOTS = 1_000
_MOST_ERRORS = 5
_MOST_TICKS = 6
_MOST_CUTOFFS = 10
_MOST_BENDS = 400
_FLAGGED = {True: "caught", False: "false_alarms"}


class _Pair(NamedTuple):
    error: float
    newer: int
    name: str
    expected: float
    actual: float
    row: str


class _Sample:
    """Every pair, then every second, then every fourth; and those that are furthest apart."""

    def __init__(self) -> None:
        self.total, self._step = 0, 1
        self.pairs: list[_Pair] = []
        self.largest: list[_Pair] = []

    def add(self, name: str, expected: float, actual: float, row: str) -> None:
        pair = _Pair(abs(actual - expected), -self.total, name, expected, actual, row)
        if pair.error:
            (heapq.heappush if len(self.largest) < _MOST_ERRORS else heapq.heappushpop)(self.largest, pair)
        if self.total % self._step == 0:
            self.pairs.append(pair)
        if len(self.pairs) > _MOST_DOTS:
            self.pairs, self._step = self.pairs[::2], 2 * self._step
        self.total += 1


class ExpectedAgainstActual(Section):
    def start(self) -> None:
        self._samples = {
            key: _Sample()
            for key, ways in self.plan.comparisons.items()
            if any(way in ("number", "band") for way, _ in ways)
        }

    def add(self, row: Row) -> None:
        for key, sample in self._samples.items() if row.is_answered else ():
            for pair in row.result.pairs.get(key, ()):
                expected, actual = as_number(pair.expected), as_number(pair.actual)
                if expected is not None and actual is not None:
                    name = row.name if pair.element is None else f"{row.name} [{pair.element}]"
                    sample.add(name, expected, actual, row.name)

    def blocks(self, report: Report) -> Iterator[Block]:
        words = self.words
        for key, sample in self._samples.items():
            if not (drawn := sorted({*sample.pairs, *sample.largest})):
                continue
            rows = [
                [
                    Cell(pair.name, rows={"row": pair.row}),
                    *map(_figure, (pair.expected, pair.actual, pair.actual - pair.expected)),
                ]
                for pair in sorted(sample.largest, reverse=True)
            ]
            some = words("plot.some", shown=len(drawn), n=sample.total) if len(drawn) < sample.total else ""
            blocks = [
                self._plot(drawn),
                Table(columns(words, "largest_errors", "expected", "actual", "error"), rows),
                Text(words.sentences([words("plot.diagonal"), some]), "remark", shown_in=PAGE),
            ]
            title = words.labelled(words("heading.numbers"), shown_name(self.plan, *key))
            yield Group(title, blocks, "plotted")

    def _plot(self, pairs: Sequence[_Pair]) -> Plot:
        values = [value for pair in pairs for value in (pair.expected, pair.actual)]
        margin = (max(values) - min(values) or abs(values[0]) or 1) / 20
        low, high = min(values) - margin, max(values) + margin

        def at(value: float) -> float:
            return round(100 * (value - low) / (high - low), 1)

        dots = [
            Dot(
                at(p.expected),
                at(p.actual),
                f"{p.name}: {number(p.expected)} → {number(p.actual)}",
                rows={"row": p.row},
            )
            for p in pairs
        ]
        ticks = [(at(edge), f"{edge:zg}") for edge in round_edges(low, high, _MOST_TICKS)]
        return Plot((self.words("column.expected"), self.words("column.actual")), ticks, dots)


def _figure(value: float) -> Cell:
    return Cell(number(value), value, is_figure=True)


class _Curve:
    def __init__(self, name: str, measure: Measure, words: Words) -> None:
        self._name, self._measure, self._words = name, measure, words
        self._places = {True: array("I"), False: array("I")}
        self._scores = {True: array("d"), False: array("d")}
        self._cases, self._case_id = 0, ""

    def add(self, row: Row) -> None:
        for score, truth in self._measure.observe(row.result).units:
            self._scores[truth].append(score)
            self._places[truth].append(row.place)
            self._cases += row.id != self._case_id
            self._case_id = row.id

    @cached_property
    def _cutoffs(self) -> list[Cutoff]:
        units = [(x, truth) for truth, scores in self._scores.items() for x in scores]
        return Ranking(units).cutoffs() if all(self._scores.values()) else []

    def _lead(self, cutoff: Cutoff) -> int:
        positives, negatives = len(self._scores[True]), len(self._scores[False])
        return cutoff.true_positives * negatives - cutoff.false_positives * positives

    @cached_property
    def _listed(self) -> list[Cutoff]:
        return sorted(
            {*_spread(self._cutoffs, _MOST_CUTOFFS), max(self._cutoffs, key=self._lead)}, reverse=True
        )

    def filters(self) -> Iterator[Filter]:
        for truth, kind in _FLAGGED.items() if self._cutoffs else ():
            scored = list(zip(self._scores[truth], self._places[truth], strict=True))
            flagged = {self._named(c): [place for x, place in scored if x >= c.least] for c in self._listed}
            title = f"{self._words(f'column.{kind}')} · {self._name}"
            yield Filter(f"{kind}.{self._name}", title, flagged, counts="items")

    @cached_property
    def blocks(self) -> list[Block]:
        words, positives, negatives = self._words, len(self._scores[True]), len(self._scores[False])
        if not (cutoffs := self._cutoffs):
            return []

        def at(cutoff: Cutoff) -> tuple[float, float]:
            x, y = cutoff.false_positives / negatives, cutoff.true_positives / positives
            return round(100 * x, 1), round(100 * y, 1)

        best, listed = max(cutoffs, key=self._lead), self._listed
        plot = Plot(
            (words("plot.false_alarms"), words("plot.recall")),
            [(share, percent(share / 100)) for share in range(0, 101, 25)],
            [Dot(*at(cutoff), self._named(cutoff)) for cutoff in listed],
            [(0, 0), *map(at, sorted({*_spread(cutoffs, _MOST_BENDS), *listed}, reverse=True))],
        )
        header = columns(words, "cutoff", "caught", "false_alarms", "recall", "precision")
        table = Table(header, [self._line(cutoff) for cutoff in listed])
        said = words("plot.best", cutoff=self._named(best)) if self._lead(best) > 0 else words("plot.no_use")
        return [plot, table, Text(said, "remark")]

    def _named(self, cutoff: Cutoff) -> str:
        return (
            f"<= {label(-cutoff.least)}" if is_reversed(self._measure.metric) else f">= {label(cutoff.least)}"
        )

    def _line(self, cutoff: Cutoff) -> list[Cell | str]:
        words, (_, caught, alarms) = self._words, cutoff
        positives, negatives = len(self._scores[True]), len(self._scores[False])

        def rate(whole: int) -> str:  # a case's repeats and elements do not narrow it
            share, cases = caught / whole, whole * self._cases / (positives + negatives)
            return with_interval(share, wilson(share, cases)[1:], words)

        def flagged(n: int, truth: bool) -> Cell:
            link = {f"{_FLAGGED[truth]}.{self._name}": self._named(cutoff)}
            return Cell(words("share", part=n, whole=len(self._scores[truth])), rows=link if n else None)

        counts = flagged(caught, True), flagged(alarms, False)
        return [self._named(cutoff), *counts, rate(positives), rate(caught + alarms)]


def _spread(cutoffs: Sequence[Cutoff], most: int) -> set[Cutoff]:
    """With the first and the last."""
    return {cutoffs[round(place * (len(cutoffs) - 1) / (most - 1))] for place in range(most)}


class RocCurves(Section):
    def start(self) -> None:
        self._curves = {
            (metric.field, metric.truth): _Curve(
                comparison_name(self.plan, metric.field, metric.truth), measure_of(metric), self.words
            )
            for metric in self.plan.metrics
            if metric.signature.comparison == "score" and metric.field and metric.truth
        }

    def add(self, row: Row) -> None:
        for curve in self._curves.values():
            curve.add(row)

    def filters(self) -> Iterator[Filter]:
        return (each for curve in self._curves.values() for each in curve.filters())

    def blocks(self, report: Report) -> Iterator[Block]:
        for key, curve in self._curves.items():
            title = self.words.labelled(self.words("heading.roc"), shown_name(self.plan, *key))
            yield Group(title, curve.blocks, "plotted")
