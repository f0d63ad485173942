"""A Measurement, as people are shown it."""

from collections.abc import Callable, Sequence

from harness.metrics.metric import Metric
from harness.metrics.tally import Measurement
from harness.plan.plan import Plan
from harness.report.model import MetricLine
from harness.report.summary import MetricSummary
from harness.report.text import dollars, number, percent
from harness.report.words import Words

_MOST_DECIMALS = 12


def is_share(metric: Metric) -> bool:
    return metric.signature.is_rate or bool(metric.target and metric.target.text.endswith("%"))


def share_names(plan: Plan) -> set[str]:
    return {metric.name for metric in plan.metrics if is_share(metric)}


def metric_line(plan: Plan, measured: Measurement, words: Words) -> MetricLine:
    metric, value, low, high = measured.metric, measured.value, measured.low, measured.high
    shown = _format(metric, words)
    interval = interval_text(low, high, lambda end: shown(end, 0), words)
    return MetricLine(
        metric=metric,
        figures=_figures(plan, measured),
        value=words("no_data") if value is None else shown(value, _further_decimals(metric, value)),
        interval=words("approximately", interval=interval) if interval and measured.approximate else interval,
        result="" if measured.met is None else words("metric.met" if measured.met else "metric.missed"),
        is_within_interval=bool(measured.met) and _could_miss(measured),
    )


def interval_text(low: float | None, high: float | None, shown: Callable[[float], str], words: Words) -> str:
    if low is None:
        return "" if high is None else words("or_less", high=shown(high))
    return (
        words("or_more", low=shown(low)) if high is None else words("range", low=shown(low), high=shown(high))
    )


def metric_remarks(lines: Sequence[MetricLine], words: Words) -> list[str]:
    remarks = []
    # No number of cases can show that a rate is exactly 100%, so saying it of such a target tells nothing.
    if close := [
        line.metric.name for line in lines if line.is_within_interval and not _asks_for_all(line.metric)
    ]:
        remarks.append(words("metric.within_interval", names=words.listed(close)))
    if any(line.figures.approximate and line.interval for line in lines):
        remarks.append(words("metric.approximate"))
    if any(line.figures.missing for line in lines):
        remarks.append(words("metric.missing"))
    return remarks


def _format(metric: Metric, words: Words) -> Callable[[float, int], str]:
    if is_share(metric):
        return lambda value, further: percent(value, 1 + further)
    match metric.quantity:
        case "latency":
            return lambda value, further: words("seconds", seconds=number(value, 3 + further))
        case "cost":
            return lambda value, _: dollars(value, words)
    return lambda value, further: number(value, 3 + further)


def _further_decimals(metric: Metric, value: float) -> int:
    """89.96% must not read as 90% beside a missed target of 90%."""
    if not (target := metric.target):
        return 0
    agree = (
        n for n in range(_MOST_DECIMALS) if target.is_met_by(round(value, 3 + n)) == target.is_met_by(value)
    )
    return next(agree, _MOST_DECIMALS)


def _could_miss(measured: Measurement) -> bool:
    target, ends = measured.metric.target, (measured.low, measured.high)
    return any(target and end is not None and not target.is_met_by(end) for end in ends)


def _asks_for_all(metric: Metric) -> bool:
    return is_share(metric) and metric.target is not None and metric.target.limit in (0, 1)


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
        target=metric.target.text if metric.target else None,
        met=measured.met,
        is_share=is_share(metric),
        check=metric.subject if metric.subject in plan.prompt.judged_names else None,
    )
