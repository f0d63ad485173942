"""The regression test's false alarms and power: python -m benchmarks.gate [TRIALS [ROW ...]]

Half of a row's luck is its case's, and so the same in both runs.
"""

import math
import sys
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from harness.core.result import Grade, Result
from harness.metrics.paired import PairedTally
from harness.plan.plan import Plan
from tests.metrics.rows import compared, plan_of

SIZES = (20, 50)
ONE = ("accuracy(f)",)
SIX = (*ONE, "precision(f)", "recall(f)", "f1(f)", "judge(clarity)", "mean(length) | <= 40")


class Run(NamedTuple):
    accuracy: float
    repeats: int = 1


SCENARIOS = {
    "Equal at 90%, one metric": (ONE, Run(0.9), Run(0.9)),
    "Equal at 90%, six metrics": (SIX, Run(0.9), Run(0.9)),
    "Equal at 70%, six metrics": (SIX, Run(0.7), Run(0.7)),
    "Equal at 90%, six metrics, B repeated 3 times": (SIX, Run(0.9), Run(0.9, 3)),
    "Equal at 90%, one metric, B repeated 3 times": (ONE, Run(0.9), Run(0.9, 3)),
    "90% to 75%, no metric": ((), Run(0.9), Run(0.75)),
    "90% to 75%, one metric": (ONE, Run(0.9), Run(0.75)),
    "90% to 75%, six metrics": (SIX, Run(0.9), Run(0.75)),
    "90% to 75%, six metrics, B repeated 3 times": (SIX, Run(0.9), Run(0.75, 3)),
    "90% to 75%, six metrics, both repeated 3 times": (SIX, Run(0.9, 3), Run(0.75, 3)),
    "90% to 60%, six metrics": (SIX, Run(0.9), Run(0.6)),
}


def results(plan: Plan, run: Run, case: int, ease: list[float], rng: Generator) -> Iterator[Result]:
    """Clarity and length never change, so they only add chances of a false alarm."""
    truth, has_rubric = case % 5 < 2, any(metric.subject == "clarity" for metric in plan.metrics)
    for decision, clarity, length in ((ease + rng.normal(size=(run.repeats, 3))) / math.sqrt(2)).tolist():
        is_right = NormalDist().cdf(-decision) < run.accuracy
        marks = {
            "clarity": Grade(min(5, max(1, round(4 + clarity)))),
            "length": Grade(round(30 * 1.5**length)),
        }
        score = (is_right + (marks["clarity"].value - 1) / 4) / 2 if has_rubric else float(is_right)
        yield compared(plan, case, (truth == is_right, truth), grades=marks, score=score)


def fires(plan: Plan, runs: list[Run], size: int, rng: Generator) -> bool:
    tally = PairedTally(plan.metrics)
    for case, ease in enumerate(rng.normal(size=(size, 3)).tolist()):
        tally.add(*(list(results(plan, run, case, ease, rng)) for run in runs))
    return tally.regression_test().is_significant


def main(trials: int = 300, *rows: int) -> None:
    print("| Runs |", " | ".join(f"{size} rows" for size in SIZES), "|")
    print("|---" * (len(SIZES) + 1) + "|")
    for seed, (name, (measures, *runs)) in enumerate(SCENARIOS.items()):
        if rows and seed not in rows:
            continue
        # A power needs less precision than a false alarm.
        n = trials if runs[0].accuracy == runs[1].accuracy else trials // 3
        plan, rng = plan_of(*measures), np.random.default_rng(seed)
        shares = [sum(fires(plan, runs, size, rng) for _ in range(n)) / n for size in SIZES]
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
