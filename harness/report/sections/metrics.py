"""The metrics, each beside its target and its interval."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from harness.core.text import shorten
from harness.metrics.measures import measure_of
from harness.metrics.metric import Bound, Metric
from harness.metrics.overlap import LabelOverlap
from harness.metrics.tally import Measurement, Tally
from harness.plan.plan import Plan
from harness.report.blocks import (
    EVERYWHERE,
    FILES,
    PAGE,
    TERMINAL,
    TONES,
    Block,
    Cell,
    Gauge,
    Group,
    Point,
    Table,
    Test,
    Text,
    Trend,
    bullets,
    columns,
    count_cell,
)
from harness.report.filters import Filter
from harness.report.row import Row
from harness.report.section import Report, Section, tally_of
from harness.report.sections.metric_rows import MetricRows
from harness.report.summary import MetricSummary, Summary
from harness.report.text import dollars, interval_text, number, percent
from harness.report.words import MOST_IDS, Words
from harness.store.store import RunFacts

FIGURE_COLUMNS = ("value", "target", "result", "interval", "n", "missing")
_MOST_DECIMALS = 12
_MOST_RUNS = 12
_MOST_CLASSES = 6
_WORST_SHOWN = 5
_LONGEST_ID = 40


@dataclass(frozen=True)
class MetricLine:
    """A Measurement, as people are shown it."""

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
    apart: LabelOverlap | None = None

    @property
    def cells(self) -> list[Cell | str | int]:
        """Under FIGURE_COLUMNS."""
        figures = self.figures
        value = Cell(self.value, figures.value, is_figure=True)
        result = Cell(self.result, tone=TONES.get(figures.met))
        return [value, figures.target or "", result, self.interval, figures.n, figures.missing]


class Metrics(Section):
    part = "metrics"
    shown_in = EVERYWHERE

    def start(self) -> None:
        self._tally = tally_of(self.plan.metrics, self.early_stop, MOST_IDS)
        self._rows = {metric.name: MetricRows(metric) for metric in self.plan.metrics}

    def add(self, row: Row) -> None:
        self._tally.add(row.result)
        for rows, seen in zip(self._rows.values(), self._tally.seen, strict=True):
            rows.add(seen, row.place)

    @cached_property
    def _against(self) -> dict[str, list[int]]:
        found = {line.metric.name: self._rows[line.metric.name].against(line.figures) for line in self.lines}
        return {name: places for name, places in found.items() if places}

    def filters(self) -> Iterator[Filter]:
        words, rows = self.words, self._rows.items()
        yield Filter("against", words("page.against"), self._against, menu="main", is_ranked=True)
        yield Filter("counted", words("page.counted_in"), {name: of.counted for name, of in rows}, counts="n")
        yield Filter(
            "missing", words("page.missing_from"), {name: of.missing for name, of in rows}, counts="n"
        )

    def against(self, line: MetricLine) -> list[Cell]:
        """A link to the rows that hurt it, if any do."""
        name, repeats = line.metric.name, self.plan.settings.repeats
        if not (places := self._against.get(name)):
            return []
        cases = len({place // repeats for place in places})
        text = self.words(
            "page.repeats_against" if repeats > 1 else "page.rows_against", n=len(places), cases=cases
        )
        return [Cell(text, rows={"against": name})]

    @cached_property
    def lines(self) -> list[MetricLine]:
        return metric_lines(self.plan, self._tally, self.words)

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        figures: dict[str, Any] = {"metrics": [line.figures for line in self.lines]}
        if any(line.apart for line in self.lines):  # every labelled row fails, whatever the agent is worth
            figures |= {"pass_rate": None, "pass_rate_interval": (None, None)}
        return figures

    def alerts(self, facts: RunFacts) -> Iterator[str]:
        apart = {line.metric.truth: line.apart for line in self.lines if line.apart}
        for truth, seen in apart.items():
            if truth and seen:
                answers, labels = (
                    self.words.listed([shorten(each, 30) for each in sorted(side)], _MOST_CLASSES)
                    for side in (seen.answers, seen.labels)
                )
                yield self.words("note.never_meet", field=truth.name(), answers=answers, labels=labels)

    def remarks(self, metric: Metric | None) -> Iterator[str]:
        for line in self.lines:
            if line.metric is metric and line.figures.unreliable:
                yield self.words("metric.unreliable", n=measure_of(line.metric).fewest_cases)

    def blocks(self, report: Report) -> Iterator[Block]:
        words, lines = self.words, self.lines

        def remarks(metric: Metric | None) -> list[str]:
            return [remark for section in report.sections for remark in section.remarks(metric)]

        beside = [words.sentences(remarks(line.metric)) for line in lines]
        labelled = (
            words.labelled(m.metric.name, text) for m, text in zip(lines, beside, strict=True) if text
        )
        below = [
            *bullets(labelled, shown_in=~PAGE),
            *bullets([*remarks(None), self._close_calls()], "remark"),
        ]
        header = columns(words, "metric", *FIGURE_COLUMNS, "level", "measure", "worst")
        rows = [[m.metric.name, *m.cells, m.figures.level, m.figures.measure, self.worst(m)] for m in lines]
        width = len(header) - (not any(row[-1] for row in rows))
        table = Table(header[:width], [row[:width] for row in rows], shown_in=~PAGE)
        on_page = [self._with_gauges(report, beside), Text(self._what_n_counts(), "remark", shown_in=PAGE)]
        yield Group(words("heading.metrics"), [table, *on_page, *below], shown_in=FILES)
        # Without the measure, and without `missing` where nothing is, it fits 80 columns.
        width = 7 if any(line.figures.missing for line in lines) else 6
        narrow = Table(header[:width], [row[:width] for row in rows])
        below += bullets(self.footnotes(), "remark")
        yield from (replace(block, shown_in=TERMINAL) for block in (narrow, *below))
        worst = [(line.metric.name, ids) for line in lines if (ids := self.worst(line))]
        yield Group(words("column.worst"), [Table((), worst)], shown_in=TERMINAL)
        yield from self._tests(report)

    def worst(self, line: MetricLine) -> str:
        """The cases that most keep it from its target."""
        ids = line.figures.worst if line.figures.met is False else ()
        return self.words.listed(shorten(each, _LONGEST_ID) for each in ids[:_WORST_SHOWN])

    def _what_n_counts(self) -> str:
        said = {
            "n_is": True,
            "n_is_items": any(rows.has_several_a_row for rows in self._rows.values()),
            "n_is_once": self.plan.settings.repeats > 1,
        }
        return self.words.sentences(self.words(f"page.{key}") for key, holds in said.items() if holds)

    def _close_calls(self) -> str:
        # No number of cases can show that a rate is exactly 100%, so of such a target it tells nothing.
        close = [m.metric.name for m in self.lines if m.is_within_interval and not _asks_for_all(m.metric)]
        return self.words("metric.within_interval", names=self.words.listed(close)) if close else ""

    def footnotes(self) -> Iterator[str]:
        words, lines = self.words, self.lines
        if any(line.figures.approximate and line.interval for line in lines):
            yield words("metric.approximate")
        if any(line.figures.missing for line in lines):
            yield words("metric.missing")

    def _with_gauges(self, report: Report, remarks: Sequence[str]) -> Table:
        words = self.words
        header = columns(words, "metric", "value", "target", "result", "n")
        header.insert(2, words("page.against_target"))
        rows = [self._gauge_row(line, [*report.earlier, report.summary]) for line in self.lines]
        if any(row[-1].chart for row in rows):
            header.append(words("page.trend"))
        legend = (words("page.legend_value"), words("column.interval"), words("page.legend_zone"))
        return Table(header, [row[: len(header)] for row in rows], "metrics", remarks, legend, shown_in=PAGE)

    def _gauge_row(self, line: MetricLine, runs: Sequence[Summary]) -> list[Cell]:
        words, figures = self.words, line.figures

        def value_in(run: Summary) -> float | None:  # a measure outlives a change of its metric's name
            return next((m.value for m in run.metrics if m.measure == line.metric.text), None)

        past = trend(runs, value_in, percent if figures.is_share else number)
        missing = Cell(words("page.missing", n=figures.missing), rows={"missing": figures.name})
        count = replace(
            count_cell(figures.n, {"counted": figures.name}), links=[missing] if figures.missing else []
        )
        links = self.against(line)
        if self.worst(line):
            links.append(Cell(words.labelled(words("column.worst"), ""), ids=figures.worst[:_WORST_SHOWN]))
        return [
            Cell(figures.name, details=[f"{figures.level} · {figures.measure}"], links=links),
            Cell(line.value, is_figure=True, details=[line.interval]),
            Cell(chart=_gauge(line)),
            Cell(figures.target or ""),
            Cell(line.result, tone=TONES.get(figures.met)),
            count,
            Cell(chart=past, details=[words("page.was", value=past.points[-2].text)] if past else []),
        ]

    def _tests(self, report: Report) -> Iterator[Test]:
        """They agree with the exit code."""
        for line in self.lines:
            figures = line.figures
            message = self.words("metric.against", value=line.value, n=figures.n, target=figures.target)
            if figures.is_untested:
                yield Test(figures.name, "skipped" if report.summary.outcome == "pass" else "error", message)
            elif figures.target:
                yield Test(figures.name, None if figures.met else "failure", message)
        if report.can_resume:
            yield Test(self.words("outcome.incomplete"), "error", report.headline)


def metric_lines(plan: Plan, tally: Tally, words: Words) -> list[MetricLine]:
    return [_line(plan, measured, words) for measured in tally.measurements()]


def _line(plan: Plan, measured: Measurement, words: Words) -> MetricLine:
    metric, value, low, high = measured.metric, measured.value, measured.low, measured.high
    shown = _format(measured, words)
    interval = interval_text(low, high, lambda end: shown(end, 0), words)
    interval = words("unreliable", interval=interval) if interval and measured.unreliable else interval
    return MetricLine(
        metric=metric,
        figures=_figures(plan, measured),
        value=words("no_data") if value is None else shown(value, further_decimals(metric.target, value)),
        interval=words("approximately", interval=interval) if interval and measured.approximate else interval,
        result="" if measured.met is None else words("metric.met" if measured.met else "metric.missed"),
        is_within_interval=bool(measured.met) and _could_miss(measured),
        apart=measured.apart,
    )


def _format(measured: Measurement, words: Words) -> Callable[[float, int], str]:
    if measured.is_share:
        return lambda value, further: percent(value, 1 + further)
    match measured.metric.quantity:
        case "latency":
            return lambda value, further: words("seconds", seconds=number(value, 3 + further))
        case "cost":
            return lambda value, _: dollars(value, words)
    return lambda value, further: number(value, 3 + further)


def further_decimals(target: Bound | None, value: float) -> int:
    """89.96% must not read as 90% beside a missed target of 90%."""
    if not target:
        return 0
    agree = (
        n for n in range(_MOST_DECIMALS) if target.is_met_by(round(value, 3 + n)) == target.is_met_by(value)
    )
    return next(agree, _MOST_DECIMALS)


def _could_miss(measured: Measurement) -> bool:
    target, ends = measured.metric.target, (measured.low, measured.high)
    return any(target and end is not None and not target.is_met_by(end) for end in ends)


def _asks_for_all(metric: Metric) -> bool:
    return metric.is_share and metric.target is not None and metric.target.limit in (0, 1)


def _figures(plan: Plan, measured: Measurement) -> MetricSummary:
    metric = measured.metric
    return MetricSummary(
        name=metric.name,
        measure=metric.text,
        level=metric.signature.level,
        value=measured.value,
        n=measured.n,
        missing=measured.missing,
        low=measured.low,
        high=measured.high,
        approximate=measured.approximate,
        unreliable=measured.unreliable,
        target=metric.target.text if metric.target else None,
        met=measured.met,
        is_share=measured.is_share,
        check=metric.subject if metric.subject in plan.prompt.judged_names else None,
        worst=measured.worst,
    )


def _gauge(line: MetricLine) -> Gauge | None:
    figures, target = line.figures, line.metric.target
    if figures.value is None:
        return None
    known = [x for x in (figures.value, figures.low, figures.high) if x is not None]
    known += [target.limit, -target.limit if target.sign == "±" else target.limit] if target else []
    least, most = _scale(line, known)

    def at(value: float | None, otherwise: float = 0) -> float:
        return otherwise if value is None else round(100 * (value - least) / (most - least), 2)

    mark = at(target.limit) if target else None
    zones = {">": (mark or 0, 100.0), "<": (0.0, mark or 0)}
    zones["±"] = (at(-target.limit) if target else 0, mark or 0)
    shown = percent if figures.is_share else number
    return Gauge(
        value=at(figures.value),
        interval=(at(figures.low, 0), at(figures.high, 100)) if line.interval else None,
        mark=mark,
        zone=zones.get(target.sign[0]) if target else None,
        ends=(shown(least), shown(most)),
        tone=TONES.get(figures.met, "plain"),
    )


def _scale(line: MetricLine, known: Sequence[float]) -> tuple[float, float]:
    metric = line.metric
    if line.figures.is_share:
        ends: tuple[float, float] = (0, 1)
    elif metric.scale:
        ends = (metric.scale[0] if min(known) < 0 else max(0, metric.scale[0]), metric.scale[1])
    else:
        ends = (float(f"{min(*known, 0) * 1.15:.2g}"), float(f"{max(*known, 0) * 1.15:.2g}"))
    least, most = min(ends[0], *known), max(ends[1], *known)
    return least, most if most > least else least + 1


def trend(
    runs: Sequence[Summary], value_in: Callable[[Summary], float | None], shown: Callable[[float], str]
) -> Trend | None:
    """None unless the last run and an earlier one have a value."""
    known = [(run, value) for run in runs if (value := value_in(run)) is not None][-_MOST_RUNS:]
    if len(known) < 2 or known[-1][0] is not runs[-1]:
        return None
    least, most = min(value for _, value in known), max(value for _, value in known)
    # A change in the third digit should not fill the figure.
    span, middle = max(most - least, abs(most) / 5) or 1, (most + least) / 2
    points = []
    for place, (run, value) in enumerate(known):
        x, y = 100 * place / (len(known) - 1), 50 - 100 * (value - middle) / span
        points.append(Point(round(x, 1), round(y, 1), shown(value), run.started))
    return Trend(points)
