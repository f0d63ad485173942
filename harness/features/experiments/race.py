"""`--stop-early`: the cases are drawn at random, and a variant drops out once it is shown to be behind."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from harness.core.errors import BadInput, Faults
from harness.core.result import Result
from harness.core.text import shown
from harness.features.compare.compare import RunPair, is_critical
from harness.metrics.measures import Average, measure_of
from harness.metrics.metric import Metric
from harness.metrics.sequential import Bet, draw
from harness.plan.matrix import ranking_metric
from harness.plan.plan import Plan
from harness.run.runner import Job, Order, execute_together
from harness.store.store import EarlyStop, RunFacts, Store

RACE_LEVEL = 0.01
"""The chance that any variant is wrongly dropped. The leaderboard's tests get the rest of the 5%."""


def check_race(plan: Plan, has_baseline: bool, faults: Faults) -> None:
    if not (plan.source.varied or has_baseline):
        faults.error(
            "--stop-early", "there is nothing to be behind. Add `matrix` to the plan, or --baseline."
        )
    if plan.source.varied and has_baseline:
        faults.error(
            "--stop-early", "it takes a matrix or a baseline, not both. Make the baseline a variant."
        )
    if plan.settings.batch:
        faults.error("--stop-early", "a batch pays for all of its calls at once. Run without one of the two.")
    for key in (key for key in plan.source.varied if key.partition(".")[0] == "dataset"):
        faults.error(
            "--stop-early", "the variants must have the same cases, and the matrix varies {key}.", key
        )
    try:
        metric = ranking_metric(plan)
    except BadInput:  # loading the plan has said so
        return
    if not _is_bounded_mean(metric):
        faults.error(
            plan.front.where("rank_by"),
            "--stop-early needs a mean of the cases' values on a fixed scale, and {text} is none. "
            "Rank by the pass rate, accuracy, recall, a rule or a rubric, or run without --stop-early.",
            metric.text,
        )


def _is_bounded_mean(metric: Metric) -> bool:
    """Precision is a mean too, but over the cases that the agent itself picks."""
    measure = measure_of(metric)
    is_mean = isinstance(measure, Average) and measure.of_mean(0.5) == 0.5 and not metric.is_macro
    return is_mean and measure.value_range is not None and metric.measure != "precision"


class Drop(NamedTuple):
    rival: int
    cases: int
    p: float
    """Allowing for every look, and every pair."""


class Race:
    """A bet for each ordered pair of entrants, that the first is the better."""

    def __init__(self, metric: Metric, entrants: int) -> None:
        self._measure = measure_of(metric)
        least, most = self._scale = self._measure.value_range or (0, 1)
        self._span = (most - least) * (1 if metric.is_higher_better else -1)
        self._bets = {pair: Bet() for pair in permutations(range(entrants), 2)}
        self.left, self.cases = list(range(entrants)), 0
        self.dropped: dict[int, Drop] = {}

    def add(self, repeats: Mapping[int, Sequence[Result]]) -> None:
        """The next case in the order of the draw. A pair of which either has no value skips it."""
        self.cases += 1
        values = {each: value for each in self.left if (value := self._value(repeats[each])) is not None}
        for ahead, behind in permutations(values, 2):
            if lead := (values[ahead] - values[behind]) / self._span:
                (bet := self._bets[ahead, behind]).add(lead)
                if bet.wealth * RACE_LEVEL >= len(self._bets) and {ahead, behind}.isdisjoint(self.dropped):
                    self.dropped[behind] = Drop(ahead, self.cases, len(self._bets) / bet.wealth)
                    self.left.remove(behind)

    def _value(self, repeats: Sequence[Result]) -> float | None:
        units = [unit for result in repeats for unit in self._measure.observe(result).units]
        return min(max(fmean(units), self._scale[0]), self._scale[1]) if units else None


class Schedule:
    """Hands out the jobs' rows, and feeds the race in the order of the draw, whichever row ends first."""

    def __init__(self, jobs: Sequence[Job], baseline: Store | None = None) -> None:
        self._jobs, self._baseline, first = jobs, baseline, jobs[0]
        self._metric = ranking_metric(first.plan)
        self._pair = RunPair(baseline, first.store) if baseline else None
        self._race = Race(self._metric, len(jobs) + bool(baseline))
        self._cases = sorted((draw(s.case.id), s.position, is_critical(s.case)) for s in first.store.cases())
        self._finished: dict[int, dict[int, list[Result]]] = defaultdict(lambda: defaultdict(list))
        self._untested = [[measure_of(m) for m in job.plan.metrics if m.target] for job in jobs]
        self._last_draws = [""] * len(jobs)
        self._left_out = Counter[int]()

    def run(self) -> list[RunFacts]:
        heard = [
            replace(job, reports=_Listener(self, place, job.plan.settings.repeats))
            for place, job in enumerate(self._jobs)
        ]
        ended = execute_together(heard, self._order())
        for place, job in enumerate(self._jobs):
            if self._left_out[place] and (job.roles or job.plan.calls_scorers):
                ended[place] = ended[place].model_copy(update={"stopped_early": self._stop(place)})
                job.store.keep_facts(ended[place])
        return ended

    def _order(self) -> Order:
        race, concurrency = self._race, self._jobs[0].plan.settings.concurrency
        for number, (drawn, position, must_run) in enumerate(self._cases):
            # One slow call holds up the test, and the others must not spend everything meanwhile.
            while len(race.left) > 1 and number > 1.25 * race.cases + 2 * concurrency:
                yield None
            for place, job in enumerate(self._jobs):
                if self._goes_on(place):
                    self._last_draws[place] = drawn
                elif not must_run:
                    self._left_out[place] += job.plan.settings.repeats
                    continue
                stored = job.store.case_at(position)
                yield from ((place, stored, repeat) for repeat in range(job.plan.settings.repeats))

    def _goes_on(self, place: int) -> bool:
        """The run that gives the exit code goes on until each of its targets has data."""
        is_in = place in self._race.left
        return (is_in and len(self._race.left) > 1) or bool((is_in or self._pair) and self._untested[place])

    def take(self, place: int, position: int, result: Result) -> None:
        self._untested[place] = [each for each in self._untested[place] if not each.observe(result).units]
        race = self._race
        if len(race.left) > 1:
            self._finished[position][place].append(result)
        while len(race.left) > 1 and race.cases < len(self._cases):
            repeats = self._finished[due := self._cases[race.cases][1]]
            running = ((each, job) for each, job in enumerate(self._jobs) if each in race.left)
            if any(len(repeats[each]) < job.plan.settings.repeats for each, job in running):
                return
            if self._pair:
                repeats[len(self._jobs)] = self._pair.earlier(repeats[0][0].case)
            race.add(self._finished.pop(due))

    def _stop(self, place: int) -> EarlyStop:
        dropped = self._race.dropped
        drop = dropped.get(place) or list(dropped.values())[-1]
        rival = self._baseline or self._jobs[drop.rival].store
        name = shown(rival.folder) if self._baseline else rival.facts.variant
        return EarlyStop(
            metric=self._metric.name,
            behind=name if place in dropped else None,
            cases=drop.cases,
            p=drop.p,
            rows_left_out=self._left_out[place],
            last_draw=self._last_draws[place],
            baseline_started=self._baseline.facts.started if self._baseline else None,
        )


def race_against(job: Job, baseline: Path) -> RunFacts:
    with Store.open(baseline) as store:
        return Schedule([job], store).run()[0]


@dataclass(frozen=True)
class _Listener:
    schedule: Schedule
    place: int
    repeats: int

    async def work(self) -> None:
        pass

    def take(self, index: int, result: Result) -> None:
        self.schedule.take(self.place, index // self.repeats + 1, result)
