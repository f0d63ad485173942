"""Ranks runs by one metric, and says which of them the cases can tell apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel

from harness.core.language import msg, translated
from harness.core.result import Result
from harness.core.text import shown
from harness.features.compare.compare import is_unchanged, paired_tally
from harness.features.compare.differences import is_evaluator_changed
from harness.features.experiments.stopped import experiment_words, why_stopped
from harness.metrics.metric import Metric
from harness.metrics.paired import LEVEL, Change
from harness.plan.plan import Plan
from harness.report.section import tally_of
from harness.report.sections.metrics import metric_lines
from harness.report.summary import MetricSummary, Outcome, RowCounts, Summary
from harness.report.text import as_argument
from harness.scoring.ground_truth import LabelReadings
from harness.store.redaction import without_secrets
from harness.store.results import Results, stored_plan
from harness.store.store import EarlyStop, Store

Standing = Literal["leader", "tied", "behind", "dropped", "untested"]
"""`tied` cannot be told apart from the leader, and `untested` shares no measured case with it."""
Key = TypeVar("Key")


class Gap(BaseModel, frozen=True):
    """A variant less the leader, over the `n` cases that both measured."""

    delta: float
    low: float | None
    high: float | None
    n: int
    p: float
    """After Holm's correction. Of a dropped variant, that of the test that dropped it."""


class Variant(BaseModel, frozen=True):
    name: str
    settings: dict[str, Any]
    folder: str
    standing: Standing
    ranked: MetricSummary
    """The metric that it is ranked by, over the cases that all the variants hold."""
    gap: Gap | None
    cost: float | None
    """The agent's mean for a row, in USD. None unless every price is known."""
    latency: float | None
    """The median, in seconds."""
    spent: float | None
    """USD, of agent and evaluator over the whole run."""
    outcome: Outcome
    rows: RowCounts
    metrics: tuple[MetricSummary, ...]
    stopped_early: EarlyStop | None


class Leaderboard(BaseModel, frozen=True):
    format: Literal[1] = 1
    folder: str
    rank_by: str
    level: float
    """A variant is behind where its `p` is below this."""
    best: str | None
    """The leader, where it beat all the others."""
    cheapest: str | None
    """Of the leader and those that cannot be told apart from it."""
    outcome: Outcome
    """The leader's."""
    exit_code: int
    stopped_early: bool
    variants: tuple[Variant, ...]
    """The best first."""
    notes: tuple[str, ...]


def holm(p_values: Mapping[Key, float]) -> dict[Key, float]:
    adjusted, so_far = {}, 0.0
    for place, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[key] = so_far = min(1.0, max(so_far, (len(p_values) - place) * p_values[key]))
    return adjusted


class Place(NamedTuple):
    entrant: int
    figures: MetricSummary
    standing: Standing
    gap: Gap | None


class Ranking:
    """The data picks the leader, so the correction is over every pair, and not only over the leader's."""

    def __init__(self, plan: Plan, metric: Metric, stops: Sequence[EarlyStop | None]) -> None:
        self._plan, self._metric = plan, metric
        self._tallies = [tally_of([metric], stop) for stop in stops]
        self._pairs = {
            (a, b): paired_tally([metric], stops[a], stops[b]) for a, b in combinations(range(len(stops)), 2)
        }

    def add(self, case: Sequence[Sequence[Result]]) -> None:
        """Each entrant's repeats of it."""
        for tally, repeats in zip(self._tallies, case, strict=True):
            for result in repeats:
                tally.add(result)
        for (a, b), pair in self._pairs.items():
            pair.add(case[a], case[b])

    def places(self, dropped: Mapping[int, EarlyStop], level: float) -> list[Place]:
        """The best first. Of the `dropped`, those that lasted longest."""
        words, sign = experiment_words(self._plan.language), 1 if self._metric.is_higher_better else -1
        figures = [metric_lines(self._plan, tally, words)[0].figures for tally in self._tallies]
        changes = {pair: tally.changes()[0] for pair, tally in self._pairs.items()}
        adjusted = holm({pair: 1.0 if each.p is None else each.p for pair, each in changes.items()})

        def rank(entrant: int) -> tuple[bool, int, bool, float]:
            value, stop = figures[entrant].value, dropped.get(entrant)
            return bool(stop), -stop.cases if stop else 0, value is None, -sign * (value or 0)

        leader, *others = sorted(range(len(figures)), key=rank)
        places = [Place(leader, figures[leader], "leader", None)]
        for other in others:
            pair, stop = (min(leader, other), max(leader, other)), dropped.get(other)
            gap = _gap(changes[pair], stop.p if stop else adjusted[pair], is_reversed=other < leader)
            is_behind = gap and gap.p < level and sign * gap.delta < 0
            standing: Standing = (
                "dropped" if stop else "behind" if is_behind else "tied" if gap else "untested"
            )
            places.append(Place(other, figures[other], standing, gap))
        return places


def has_best(places: Sequence[Place]) -> bool:
    return len(places) > 1 and all(place.standing in ("behind", "dropped") for place in places[1:])


def _gap(change: Change, p: float, *, is_reversed: bool) -> Gap | None:
    if change.delta is None:
        return None
    if not is_reversed:
        return Gap(delta=change.delta, low=change.low, high=change.high, n=change.n, p=p)
    low, high = (None if end is None else 0 - end for end in (change.high, change.low))
    return Gap(delta=0 - change.delta, low=low, high=high, n=change.n, p=p)


@dataclass(frozen=True)
class Entry:
    name: str
    store: Store
    summary: Summary
    plan: Plan
    """The one that it is scored under."""


class Board:
    def __init__(self, entries: Sequence[Entry], readings: LabelReadings | None = None) -> None:
        self.entries = entries
        self._own_plans = [stored_plan(entry.store) for entry in entries]
        self._results = [
            Results(entry.store, own, entry.plan, readings)
            for entry, own in zip(entries, self._own_plans, strict=True)
        ]

    def cases(self) -> Iterator[list[list[Result]]]:
        """Those that all the runs hold, with the same input and ground truth."""
        for stored in self.entries[-1].store.cases():
            twins = [entry.store.case(stored.case.id) for entry in self.entries]
            if all(twin and is_unchanged(twin.case, stored.case) for twin in twins):
                yield [results.of(twin) for results, twin in zip(self._results, twins, strict=True) if twin]

    def ranked(self, metric: Metric, folder: Path, level: float = LEVEL) -> tuple[Leaderboard, list[int]]:
        """With the entries' order on it."""
        stops = [entry.store.facts.stopped_early for entry in self.entries]
        ranking, shared = Ranking(self.entries[-1].plan, metric, stops), 0
        costs: list[list[float | None]] = [[] for _ in self.entries]

        def add(case: Sequence[Sequence[Result]]) -> None:
            ranking.add(case)
            for paid, repeats in zip(costs, case, strict=True):
                paid += [result.answer.cost for result in repeats if result.answer]

        for case in self.cases():
            shared += 1
            add(case)
        for place, entry in enumerate(self.entries) if not shared else ():
            for stored in entry.store.cases():
                add(
                    [
                        results.of(stored) if each == place else []
                        for each, results in enumerate(self._results)
                    ]
                )
        dropped = {n: stop for n, stop in enumerate(stops) if stop and self._was_dropped(n, stop, metric)}
        places = ranking.places(dropped, level)
        variants = [self._variant(place, costs[place.entrant]) for place in places]
        prices = {each.name: each.cost for each in variants if each.standing in ("leader", "tied")}
        leader = self.entries[places[0].entrant]
        board = Leaderboard(
            folder=str(folder.absolute()),
            rank_by=metric.name,
            level=level,
            best=leader.name if has_best(places) else None,
            cheapest=None if None in prices.values() else min(prices, key=lambda name: prices[name] or 0),
            outcome=leader.summary.outcome,
            exit_code=leader.summary.exit_code,
            stopped_early=any(stops),
            variants=tuple(variants),
            notes=tuple(dict.fromkeys(self._notes(shared))),
        )
        return board, [place.entrant for place in places]

    def _was_dropped(self, entrant: int, stop: EarlyStop, metric: Metric) -> bool:
        """By this metric, and for one of these entries."""
        experiment = self.entries[entrant].store.folder.absolute().parent
        rivals = (each.store for each in self.entries if each.store.folder.absolute().parent == experiment)
        names = {store.facts.variant for store in rivals} - {None}
        return stop.metric == metric.name and stop.behind in names

    def _variant(self, place: Place, costs: Sequence[float | None]) -> Variant:
        entry = self.entries[place.entrant]
        source, summary = without_secrets(entry.store.plan_source), entry.summary
        return Variant(
            name=entry.name,
            settings={key: source.overrides.get(key) for key in source.varied or source.overrides},
            folder=summary.folder,
            standing=place.standing,
            ranked=place.figures,
            gap=place.gap,
            cost=fmean(cost or 0 for cost in costs) if costs and None not in costs else None,
            latency=summary.median_latency or (summary.reused.median_latency if summary.reused else None),
            spent=summary.cost,
            outcome=summary.outcome,
            rows=summary.rows,
            metrics=summary.metrics,
            stopped_early=summary.stopped_early,
        )

    def _notes(self, shared: int) -> Iterator[str]:
        words = experiment_words(self.entries[-1].plan.language)
        if not shared:
            yield words("board.nothing_shared")
        elif any(entry.store.facts.cases > shared for entry in self.entries):
            yield words("board.shared", n=shared)
        if any(is_evaluator_changed(plan, self._own_plans[-1]) for plan in self._own_plans):
            yield words("board.evaluators_differ")
        for entry in self.entries:
            summary = entry.summary
            if summary.stopped:
                yield words("headline.stopped", cause=translated(msg(summary.stopped), words.language))
            elif unmeasured := summary.rows.agent_error + summary.rows.evaluator_error:
                yield words("board.unmeasured", name=entry.name, n=unmeasured)
            stop = summary.stopped_early
            alerts = (each for each in summary.alerts if not (stop and why_stopped(stop, words) in each))
            yield from (words.labelled(entry.name, alert) for alert in alerts)
        for entry in (entry for entry in self.entries if entry.summary.how_to_resume):
            folder = entry.store.folder
            whole = folder.absolute().parent if entry.summary.variant else folder
            yield words.labelled(words("terminal.finish"), f"harness resume {as_argument(shown(whole))}")
