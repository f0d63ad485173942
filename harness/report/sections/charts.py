"""x."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from harness.features.compare.comparison import MetricChange
from harness.metrics.metric import Metric
from harness.plan.plan import Plan
from harness.report.metric_lines import is_share, share_names
from harness.report.model import MetricLine
from harness.report.summary import Summary
from harness.report.text import number, percent

_MOST_RUNS = 12


@dataclass(frozen=True)
class Gauge:
    """A value and its interval, against a mark and the zone beyond it."""

    value: float
    interval: tuple[float, float] | None
    mark: float | None
    zone: tuple[float, float] | None = None
    ends: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    text: str
    started: datetime


def gauge(plan: Plan, line: MetricLine) -> Gauge | None:
    figures, target = line.figures, line.metric.target
    if figures.value is None:
        return None
    known = [x for x in (figures.value, figures.low, figures.high) if x is not None]
    known += [target.limit] if target else []
    least, most = _scale(line.metric, known)

    def at(value: float | None, otherwise: float = 0) -> float:
        return otherwise if value is None else round(100 * (value - least) / (most - least), 2)

    mark = at(target.limit) if target else None
    zones = {">": (mark or 0, 100.0), "<": (0.0, mark or 0)}
    shown = _format(line.metric)
    return Gauge(
        value=at(figures.value),
        interval=(at(figures.low, 0), at(figures.high, 100)) if line.interval else None,
        mark=mark,
        zone=zones.get(target.sign[0]) if target else None,
        ends=(shown(least), shown(most)),
    )


def _scale(metric: Metric, known: Sequence[float]) -> tuple[float, float]:
    if is_share(metric):
        ends: tuple[float, float] = (0, 1)
    elif metric.scale:
        ends = (metric.scale[0] if min(known) < 0 else max(0, metric.scale[0]), metric.scale[1])
    else:
        ends = (0, float(f"{max(*known, 0) * 1.15:.2g}"))
    least, most = min(ends[0], *known), max(ends[1], *known)
    return least, most if most > least else least + 1


def change_gauges(plan: Plan, changes: Sequence[MetricChange]) -> list[Gauge | None]:
    """Changes in rates share one scale, so that they can be compared by eye."""
    rates = share_names(plan)
    of_rates = _reach([change for change in changes if change.name in rates])
    return [
        _change_gauge(change, of_rates, 100)
        if change.name in rates
        else _change_gauge(change, _reach([change]), 1)
        for change in changes
    ]


def _reach(changes: Sequence[MetricChange]) -> float:
    widest = max((abs(x or 0) for c in changes for x in (c.delta, c.low, c.high)), default=0)
    return float(f"{widest * 1.15:.2g}") or 1


def _change_gauge(change: MetricChange, reach: float, unit: int) -> Gauge | None:
    """No change is in the middle. The zone is the better side."""
    if change.delta is None:
        return None
    end = number(reach * unit)

    def at(value: float | None, otherwise: float = 0) -> float:
        return otherwise if value is None else round(50 + 50 * value / reach, 2)

    has_interval = change.low is not None or change.high is not None
    return Gauge(
        value=at(change.delta),
        interval=(at(change.low, 0), at(change.high, 100)) if has_interval else None,
        mark=50,
        zone={True: (50, 100), False: (0, 50), None: None}[change.is_higher_better],
        ends=(f"-{end}", f"+{end}"),
    )


def metric_trend(metric: Metric, runs: Sequence[Summary]) -> list[Point]:
    """A metric is followed by its measure, which outlives a change of its name."""
    values = [next((m.value for m in run.metrics if m.measure == metric.text), None) for run in runs]
    return _trend(runs, values, _format(metric))


def pass_rate_trend(runs: Sequence[Summary]) -> list[Point]:
    return _trend(runs, [run.rows.pass_rate for run in runs], percent)


def _trend(
    runs: Sequence[Summary], values: Sequence[float | None], shown: Callable[[float], str]
) -> list[Point]:
    """Empty unless the last run and an earlier one have a value."""
    known = [(run, value) for run, value in zip(runs, values, strict=True) if value is not None][-_MOST_RUNS:]
    if len(known) < 2 or values[-1] is None:
        return []
    least, most = min(value for _, value in known), max(value for _, value in known)
    # A change in the third digit should not fill the figure.
    span, middle = max(most - least, abs(most) / 5) or 1, (most + least) / 2
    return [
        Point(
            round(100 * i / (len(known) - 1), 1),
            round(50 - 100 * (value - middle) / span, 1),
            shown(value),
            run.started,
        )
        for i, (run, value) in enumerate(known)
    ]


def _format(metric: Metric) -> Callable[[float], str]:
    return percent if is_share(metric) else number
