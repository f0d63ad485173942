"""How each metric moved between two runs: as figures, and on the page as a gauge."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.features.compare.comparison import MetricChange
from harness.metrics.paired import LEVEL
from harness.report.blocks import PAGE, TONES, Block, Cell, Gauge, Group, Table, Tone, bullets
from harness.report.text import number, p_value, percent
from harness.report.words import Words


class MetricTable:
    def __init__(self, changes: Sequence[MetricChange], words: Words) -> None:
        self._changes, self._words = changes, words

    def blocks(self) -> Iterator[Block]:
        words = self._words
        header = [words("column.metric"), "A", "B", words("compare.change"), words("column.interval")]
        rows = [[*self._metric(change), self._target(change)] for change in self._changes]
        yield Table([*header, "p", "n", words("column.target")], rows, shown_in=~PAGE)
        for change in self._changes:
            lines = (
                words("compare.whole_run.line", name=change.name, own=own) for own in self._whole_runs(change)
            )
            yield from bullets(lines, shown_in=~PAGE)
        yield Group(words("heading.metrics"), [self._with_gauges()], shown_in=PAGE)

    def in_brief(self, change: MetricChange) -> str:
        name, a, b, delta, interval, p, n = (cell.text for cell in self._metric(change))
        figures = self._words("pause").join(filter(None, [delta, interval, f"p {p}", f"n {n}"]))
        return self._words("compare.brief.metric", name=name, a=a, b=b, figures=figures)

    def _target(self, change: MetricChange) -> Cell:
        if not change.target:
            return Cell()
        a, b = (
            self._words("no_data" if met is None else "metric.met" if met else "metric.missed")
            for met in (change.met_a, change.met_b)
        )
        result = self._words.labelled(change.target, b if a == b else f"{a} → {b}")
        return Cell(result, tone=TONES.get(change.met_b))

    def _whole_runs(self, change: MetricChange) -> Iterator[str]:
        for side in "ab":
            if own := self._own(change, side):
                yield self._words("compare.whole_run.figure", side=side.upper(), figure=own)

    def _own(self, change: MetricChange, side: str) -> str:
        """The run's own figure, where that is not the one over the compared cases."""
        shared, own = (self._value(change, getattr(change, key)) for key in (side, f"own_{side}"))
        met = getattr(change, f"own_met_{side}")
        if own == shared and met == getattr(change, f"met_{side}"):
            return ""
        result = "" if met is None else self._words("metric.met" if met else "metric.missed")
        return self._words.listed(filter(None, [own, result]))

    def _value(self, change: MetricChange, figure: float | None) -> str:
        if figure is None:
            return self._words("no_data")
        return percent(figure) if change.is_share else number(figure)

    def _metric(self, change: MetricChange) -> list[Cell]:
        words, is_in_points = self._words, change.is_share

        def signed(figure: float | None) -> str:
            if figure is None:
                return words("unknown")
            return ("+" if figure > 0 else "") + (number(figure * 100, 1) if is_in_points else number(figure))

        delta = "" if change.delta is None else signed(change.delta)
        interval = words("range", low=signed(change.low), high=signed(change.high))
        if change.low is None and change.high is None:
            interval = ""
        return [
            Cell(change.name),
            *(Cell(self._value(change, figure), is_figure=True) for figure in (change.a, change.b)),
            Cell(
                words("compare.points", points=delta) if delta and is_in_points else delta,
                None,
                _tone(change),
                True,
            ),
            Cell(words("approximately", interval=interval) if interval and change.approximate else interval),
            Cell("" if change.p is None else p_value(change.p), is_figure=True),
            Cell(f"{change.n:,}", is_figure=True),
        ]

    def _with_gauges(self) -> Table:
        words, changes, rows = self._words, self._changes, []

        def against_target(value: Cell, met: bool | None) -> Cell:
            result = [] if met is None else [words("metric.met" if met else "metric.missed")]
            return replace(value, tone=TONES.get(met), details=result)

        # Changes in rates share one scale, so that they can be compared by eye.
        of_rates = _widest([change for change in changes if change.is_share])
        for change in changes:
            name, a, b, delta, interval, p, n = self._metric(change)
            scale = (of_rates, 100) if change.is_share else (_widest([change]), 1)
            rows.append(
                [
                    replace(name, details=[change.measure]),
                    replace(delta, tone=None, details=[interval.text]),
                    Cell(chart=_gauge(change, *scale)),
                    Cell(change.target or ""),
                    against_target(a, change.met_a),
                    against_target(b, change.met_b),
                    p,
                    replace(n, rows={"counted": change.name} if change.n else None),
                ]
            )
        header = [
            words("column.metric"),
            words("page.change"),
            "",
            words("column.target"),
            "A",
            "B",
            "p",
            words("column.n"),
        ]
        legend = (words("page.change"), words("column.interval"), words("page.wins"))
        remarks = [" · ".join(self._whole_runs(change)) for change in changes]
        return Table(header, rows, "metrics", remarks, legend)


def _widest(changes: Sequence[MetricChange]) -> float:
    widest = max((abs(x or 0) for c in changes for x in (c.delta, c.low, c.high)), default=0)
    return float(f"{widest * 1.15:.2g}") or 1


def _gauge(change: MetricChange, widest: float, unit: int) -> Gauge | None:
    """No change is in the middle. The zone is the better side."""
    if change.delta is None:
        return None
    end = number(widest * unit)

    def at(value: float | None, otherwise: float = 0) -> float:
        return otherwise if value is None else round(50 + 50 * value / widest, 2)

    has_interval = change.low is not None or change.high is not None
    return Gauge(
        value=at(change.delta),
        interval=(at(change.low, 0), at(change.high, 100)) if has_interval else None,
        mark=50,
        zone={True: (50, 100), False: (0, 50), None: None}[change.is_higher_better],
        ends=(f"-{end}", f"+{end}"),
        tone=_tone(change) or "quiet",
    )


def _tone(change: MetricChange) -> Tone | None:
    if change.p is None or change.p >= LEVEL or not change.delta or change.is_higher_better is None:
        return None
    return "good" if (change.delta > 0) == change.is_higher_better else "bad"
