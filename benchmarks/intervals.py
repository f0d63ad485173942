"""How often the 95% intervals hold the true value: python -m benchmarks.intervals [TRIALS] [FAMILY ...]

Each setting makes a population of cases answered by two runs. Its value is the truth, and samples of it
are measured. A bound that is lacking claims nothing, so it covers; `open` says how often that happened.
"""

import math
import sys
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import product
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from harness.core.result import Grade, Result
from harness.metrics.measures import measure_of
from harness.metrics.metric import Both, with_repeat
from harness.metrics.paired import Repeated
from harness.metrics.resampling import Contrast
from harness.plan.plan import Plan
from tests.metrics.rows import compared, plan_of

SIZES = (20, 50, 200)
POPULATION = 5000
RELATIONS = {"alike": (0.95, 0.0), "worse": (0.5, 0.5)}
"""The share of their luck that the two runs have in common, and how far B's falls, in standard deviations."""

Unit = Callable[[float, float], tuple[Any, Any]]
"""From a run's luck (normal) and the item's own draw (uniform) to (actual, expected)."""


class Setting(NamedTuple):
    family: str
    measure: str
    unit: Unit
    elements: int = 1
    """A case has from one to this many."""
    repeats: int = 1
    sizes: tuple[int, ...] = SIZES


def decision(accuracy: float, positives: float, luck: float, draw: float) -> tuple[bool, bool]:
    return (draw < positives) == (NormalDist().cdf(-luck) < accuracy), draw < positives


def choice(accuracy: float, luck: float, draw: float) -> tuple[int, int]:
    right = int(4 * draw**2)
    return right if NormalDist().cdf(-luck) < accuracy else (right + 1) % 4, right


def level(centre: float, spread: float, luck: float, _: float) -> tuple[int, None]:
    return min(5, max(1, round(centre + spread * luck))), None


def credit(centre: float, luck: float, _: float) -> tuple[float, None]:
    return min(4, max(0, round(centre + 1.5 * luck))) / 4, None


def seconds(luck: float, _: float) -> tuple[float, None]:
    return math.exp(-luck), None


def score(errors: str, luck: float, draw: float) -> tuple[float, float]:
    truth = 100 * draw
    if errors == "two levels":
        return int((draw < 0.5) == (luck > -1.4)), int(draw < 0.5)
    if errors == "five levels":
        return min(4, max(0, round(4 * draw - 0.7 * luck))), round(4 * draw)
    error = {
        "small": 8 * luck,
        "large": 35 * luck,
        "mostly none": 10 * (luck < -0.84),
        "outliers": 3 * luck - 50 * (luck < -1.64),
    }[errors]
    return truth + error, truth


def risk(gap: float, positives: float, shape: str, luck: float, draw: float) -> tuple[float, bool]:
    is_true = draw < positives
    given = gap + luck * (2 if shape == "spread" else 1) if is_true else -luck
    return min(3, max(-1, round(given))) if shape == "five levels" else given, is_true


def settings() -> Iterator[Setting]:
    for accuracy in (0.5, 0.8, 0.9, 0.95, 0.99):
        yield Setting("rate", "accuracy(f)", partial(decision, accuracy, 0.5))
    for accuracy, shape in product((0.7, 0.95), ((1, 3), (8, 1))):
        yield Setting("clustered rate", "accuracy(f)", partial(decision, accuracy, 0.5), *shape)
    for name, accuracy, positives in product(("precision", "recall", "f1", "kappa"), (0.7, 0.9), (0.2, 0.5)):
        yield Setting(name, f"{name}(f)", partial(decision, accuracy, positives))
    for accuracy in (0.7, 0.9):
        yield Setting("kappa", "kappa(f)", partial(choice, accuracy))
        yield Setting("macro f1", 'f1(f, average="macro")', partial(choice, accuracy))
    for centre, spread in ((3, 1), (4.5, 0.7), (5.5, 0.7), (7, 3)):
        yield Setting("rubric mean", "judge(clarity)", partial(level, centre, spread))
    for centre in (2, 5):
        yield Setting("score mean", "mean(score)", partial(credit, centre))
    for name, errors in product(("mae", "rmse", "bias"), ("small", "five levels", "mostly none", "outliers")):
        family = f"{name}, rare huge errors" if errors == "outliers" else name
        yield Setting(family, f"{name}(f)", partial(score, errors))
    yield Setting(
        "mae, rare huge errors, 60 cases or more",
        "mae(f)",
        partial(score, "outliers"),
        sizes=(60, 80, 100, 200),
    )
    for name in ("pearson", "spearman", "kendall"):
        for errors in ("small", "large", "two levels", "five levels", "outliers"):
            yield Setting(name, f"{name}(f)", partial(score, errors))
    for gap, positives, shape in product((1, 2.5), (0.2, 0.5), ("normal", "spread", "five levels")):
        yield Setting("auc", "auc(f)", partial(risk, gap, positives, shape))
    for percent in (50, 95):
        yield Setting("percentile", f"percentile(latency, {percent})", seconds)
    yield Setting("unbounded mean", "mean(latency)", seconds)


def result_of(plan: Plan, pairs: list[tuple[Any, Any]]) -> Result:
    value = pairs[0][0]
    return compared(plan, 0, *pairs, grades={"clarity": Grade(value)}, score=value, seconds=float(value))


def case_of(plan: Plan, setting: Setting, relation: str, rng: Generator) -> Both:
    """Half of the luck that the runs share is the case's, and half its element's."""
    shared, fall = RELATIONS[relation]
    draws = rng.random(rng.integers(setting.elements) + 1).tolist()
    common = math.sqrt(shared / 2) * (rng.normal() + rng.normal(size=len(draws)))

    def run(shift: float) -> Any:
        lucks = common + math.sqrt(1 - shared) * rng.normal(size=(setting.repeats, len(draws))) - shift
        results = (result_of(plan, list(map(setting.unit, luck, draws))) for luck in lucks.tolist())
        return reduce(with_repeat, map(measure_of(plan.metrics[-1]).observe, results)).units

    return run(0), run(fall)


class Coverage(NamedTuple):
    held: float
    open: float


def coverage(intervals: list[tuple[float | None, float | None]], truth: float) -> Coverage:
    held = [(low is None or low <= truth) and (high is None or truth <= high) for low, high in intervals]
    return Coverage(fmean(held), fmean(None in bounds for bounds in intervals))


def simulate(setting: Setting, trials: int) -> Iterator[tuple[str, Coverage]]:
    rng, plan = np.random.default_rng(0), plan_of(setting.measure)
    measure = measure_of(plan.metrics[-1])
    for relation in RELATIONS:
        cases = [case_of(plan, setting, relation, rng) for _ in range(POPULATION)]
        a, b = (measure.estimate([case[side] for case in cases]).value for side in (0, 1))
        for size in setting.sizes:
            samples = [
                [cases[i] for i in row] for row in rng.integers(POPULATION, size=(trials, size)).tolist()
            ]
            contrasts = (Contrast(measure, [Repeated((a,), (b,)) for a, b in sample]) for sample in samples)
            found = [(each.a, each.uncertainty()) for each in contrasts]
            if relation == "alike":  # run A is the same in both
                yield "one run", coverage([one[1:] for one, _ in found], a)
            yield "change", coverage([change[:2] for _, change in found], b - a)


def main(trials: int, families: list[str]) -> None:
    print("| Measure | Settings | One run: mean | least | open | Change: mean | least | open |")
    print("|---" * 8 + "|")
    for family in families or dict.fromkeys(setting.family for setting in settings()):
        grid = [setting for setting in settings() if setting.family == family]
        found = [point for setting in grid for point in simulate(setting, trials)]
        cells = [family, str(len(grid))]
        for wanted in ("one run", "change"):
            held, opened = zip(*(point for kind, point in found if kind == wanted), strict=True)
            cells += [f"{fmean(held):.1%}", f"{min(held):.1%}", f"{fmean(opened):.0%}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2:])
