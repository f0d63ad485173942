"""Variants with known pass rates: simulated rows for the race and the ranking, and a plan to run."""

import json
import random
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

from harness.core.case import Case
from harness.core.result import Result
from harness.features.experiments.leaderboard import Ranking, has_best
from harness.features.experiments.race import RACE_LEVEL, Race
from harness.metrics.paired import LEVEL
from harness.metrics.sequential import draw
from harness.plan.matrix import ranking_metric
from harness.store.store import EarlyStop
from tests.metrics.rows import plan_of
from tests.support.workspace import model

IN_FLIGHT = 8


class Trial(NamedTuple):
    best: int | None
    share_of_calls: float
    covered: list[bool]
    """Whether each stopped variant's interval holds its true rate."""


@cache
def _outcomes(cases):
    """In the order of the draw: each case failed, passed, and not run."""
    drawn = [Case(id=each) for each in sorted(map(str, range(cases)), key=draw)]
    kinds = (("failed", 0.0), ("passed", 1.0), ("pending", None))
    return [[Result(case, 0, status, score=score) for status, score in kinds] for case in drawn]


def tried(rates, cases, rng, repeats=1, *, stop_early):
    plan, k = plan_of(), len(rates)
    luck = (rng.normal(size=(cases, 1, 1)) + rng.normal(size=(cases, k, repeats))) / 2**0.5
    passes = (luck < [[NormalDist().inv_cdf(rate)] for rate in rates]).tolist()
    outcomes = _outcomes(cases)
    rows = [[[kinds[p] for p in own] for own in case] for kinds, case in zip(outcomes, passes, strict=True)]
    race = Race(metric := ranking_metric(plan), k)
    while stop_early and len(race.left) > 1 and race.cases < cases:
        race.add(dict(enumerate(rows[race.cases])))
    stops, ran = [None] * k, [cases] * k
    for each in range(k):
        decided = race.dropped[each].cases if each in race.dropped else race.cases
        if (each in race.dropped or len(race.left) == 1) and decided + IN_FLIGHT // 2 < cases:
            ran[each] = decided + IN_FLIGHT // 2
            last = draw(outcomes[ran[each] - 1][0].case.id)
            stops[each] = EarlyStop(metric="", behind="", cases=decided, p=0, rows_left_out=0, last_draw=last)
    ranking = Ranking(plan, metric, stops)
    for number, case in enumerate(rows[: max(ran)]):
        ranking.add([own if number < ran[each] else outcomes[number][2:] for each, own in enumerate(case)])
    dropped = {each: stops[each] for each in race.dropped if stops[each]}
    places = ranking.places(dropped, LEVEL - RACE_LEVEL * stop_early)
    covered = [p.figures.low <= rates[p.entrant] <= p.figures.high for p in places if stops[p.entrant]]
    return Trial(places[0].entrant if has_best(places) else None, sum(ran) / (k * cases), covered)


def by_chance(seen):
    """A model named after its pass rate. Version 2 of the prompt adds 10 points."""
    number = json.loads(seen.user)["n"]
    rate = int(seen.model) + 10 * ("two" in seen.system)
    return json.dumps({"a": int(random.Random(f"{seen.model} {seen.system} {number}").random() * 100 < rate)})


def planned(space, server, cases, *metrics, critical=(), small=40, large=85, **keys):
    """The plan and its prompts lie in a folder of their own."""
    rows = [
        {"id": n, "n": n, "tags": ["critical"] * (n in critical), "ground_truth": {"a": 1}}
        for n in range(cases)
    ]
    space.write("cases.jsonl", "\n".join(map(json.dumps, rows)))
    space.write("plans/v1.md", "Version one.")
    space.write("plans/v2.md", "Version two.")
    models = {
        name: model(server, rate, price={"input": price, "output": price})
        for name, rate, price in (("small", small, 1), ("large", large, 10))
    }
    keys = {"dataset": "../cases.jsonl", "models": models, "agent": {"model": "small"}, **keys}
    return space.plan(*metrics, name="plans/plan.md", **keys)
