"""A plan's figures from run to run, and what was changed between the runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from harness.features.view.catalogue import Run
from harness.metrics.metric import Bound
from harness.report.blocks import TONES, Tone
from harness.report.sections.breakdowns import round_edges
from harness.report.sections.metrics import further_decimals
from harness.report.summary import MetricSummary, Summary
from harness.report.text import interval_text, number, percent
from harness.report.words import Words

MOST_RUNS = 20
_MOST_TICKS = 5


class Step(NamedTuple):
    """A run of all the plan's cases, which has ended."""

    run: Run
    summary: Summary
    changes: list[str]
    """Since the step before."""


def is_partial(run: Run) -> bool:
    facts = run.stored.facts
    return bool(facts.is_debug or facts.cases == facts.limit or facts.tags or facts.failed_in)


def steps_of(runs: Sequence[Run]) -> list[Step]:
    """Oldest first. An experiment counts once, as its leader."""
    latest = {run.experiment or run.folder: run for run in runs if not is_partial(run)}
    steps: list[Step] = []
    for run in latest.values():
        if summary := run.summary:
            steps.append(Step(run, summary, _changes(steps[-1].summary, summary) if steps else []))
    return steps


def _changes(before: Summary, after: Summary) -> list[str]:
    is_model = before.provenance.agent.kind == after.provenance.agent.kind == "model"

    def made_of(summary: Summary) -> dict[str, object]:
        origin = summary.provenance
        return {
            "prompt": origin.agent.prompt_hash,
            "model" if is_model else "agent": (origin.agent.kind, origin.agent.name),
            "dataset": origin.dataset_hash,
            "evaluator": (origin.evaluator.name, origin.evaluator.prompt_hash, origin.functions_hash),
        }

    old, new = made_of(before), made_of(after)
    return [name for name in new if old[name] != new[name]]


class Figure(NamedTuple):
    value: str
    interval: str
    n: int
    tone: Tone


def figure_of(metric: MetricSummary, words: Words) -> Figure:
    if metric.value is None:
        return Figure(words("no_data"), "", metric.n, "warn" if metric.target else "quiet")
    further = further_decimals(_target(metric), metric.value)
    value = percent(metric.value, 1 + further) if metric.is_share else number(metric.value, 3 + further)
    interval = interval_text(metric.low, metric.high, _shown(metric), words)
    for doubt, holds in (("unreliable", metric.unreliable), ("approximately", metric.approximate)):
        interval = words(doubt, interval=interval) if interval and holds else interval
    return Figure(value, interval, metric.n, TONES.get(metric.met, "plain"))


def pass_rate(summary: Summary, words: Words) -> MetricSummary:
    low, high = summary.pass_rate_interval
    return MetricSummary(
        name=words("view.pass_rate"),
        measure="",
        level="L2",
        value=summary.pass_rate,
        n=summary.rows.measured,
        missing=0,
        low=low,
        high=high,
        approximate=False,
        unreliable=False,
        target=None,
        met=None,
        is_share=True,
    )


def _shown(metric: MetricSummary) -> Callable[[float], str]:
    return percent if metric.is_share else number


def _target(metric: MetricSummary) -> Bound | None:
    with suppress(ValueError):
        return Bound.parse(metric.target or "")
    return None


class Reading(NamedTuple):
    """Places are in percent of the chart, from its upper left. Without a value, it has no `y`."""

    step: Step
    figure: Figure
    target: str
    x: float
    y: float | None
    whisker: tuple[float, float] | None


@dataclass(frozen=True)
class Chart:
    latest: MetricSummary
    readings: Sequence[Reading]
    ticks: Sequence[tuple[float, str]]
    limits: Sequence[float]
    zone: tuple[float, float] | None
    """Of today's target."""


def charts(steps: Sequence[Step], words: Words) -> Iterator[Chart]:
    """Of the pass rate, and of each metric that the latest run has."""
    if not steps:
        return
    yield _chart(steps, [pass_rate(step.summary, words) for step in steps], words)
    # A measure outlives a change of its metric's name.
    by_measure = [{metric.measure: metric for metric in step.summary.metrics} for step in steps]
    for metric in sorted(steps[-1].summary.metrics, key=lambda metric: metric.level == "L1"):
        yield _chart(steps, [*(each.get(metric.measure) for each in by_measure[:-1]), metric], words)


def _chart(steps: Sequence[Step], metrics: Sequence[MetricSummary | None], words: Words) -> Chart:
    latest = metrics[-1]
    assert latest
    target = _target(latest)
    limits = [] if not target else [target.limit, -target.limit] if target.sign == "±" else [target.limit]
    known = [x for each in metrics if each for x in (each.value, each.low, each.high) if x is not None]
    least, most = min([*known, *limits], default=0), max([*known, *limits], default=1)
    # A change in the third digit should not fill the chart.
    margin = max((most - least) / 10, (max(abs(most), abs(least)) / 5 - (most - least)) / 2) or 0.5
    least, most = least - margin, most + margin
    if latest.is_share and max(known, default=0) <= 1:
        most = min(most, 1 + (1 - least) / 16)

    def at(value: float | None, otherwise: float = 0) -> float:
        return otherwise if value is None else round(100 * (most - value) / (most - least), 1)

    def reading(place: int, step: Step, metric: MetricSummary | None) -> Reading:
        x = round(100 * (place + 0.5) / len(steps), 2)
        if metric is None:
            return Reading(step, Figure("–", "", 0, "quiet"), "", x, None, None)
        figure = figure_of(metric, words)
        whisker = (at(metric.high, 0), at(metric.low, 100)) if figure.interval else None
        y = None if metric.value is None else at(metric.value)
        return Reading(step, figure, metric.target or "", x, y, whisker)

    edges = round_edges(least, most, _MOST_TICKS)
    lines = [at(limit) for limit in limits]
    zones = {">": (0, lines[0]), "<": (lines[0], 100), "±": (lines[0], lines[-1])} if lines else {}
    return Chart(
        latest,
        [reading(place, *each) for place, each in enumerate(zip(steps, metrics, strict=True))],
        [(at(edge), _shown(latest)(edge)) for edge in edges if not latest.is_share or 0 <= edge <= 1],
        lines,
        zones.get(target.sign[0]) if target else None,
    )
