"""How often the leaderboard names a best variant, and what --stop-early saves.

    python -m benchmarks.experiments [TRIALS [ROW ...]]

Half of a row's luck is its case's, and so the same for every variant. The decisions are the product's own.
"""

import os
import sys
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from tests.support.experiments import by_chance, planned, tried
from tests.support.model_server import ModelServer
from tests.support.workspace import KEY, Workspace

SCENARIOS = [
    ((0.7, 0.7, 0.7, 0.7), 30, 1),
    ((0.7, 0.7, 0.7, 0.7), 50, 3),
    ((0.7, 0.7, 0.7, 0.7), 600, 1),
    ((0.7, 0.7), 200, 1),
    ((0.9, 0.9, 0.6, 0.6), 200, 1),
    ((0.9, 0.6), 600, 1),
    ((0.9, 0.8), 600, 1),
    ((0.9, 0.6, 0.6, 0.6), 600, 1),
]
"""Each variant's pass rate, the cases and the repeats."""


def calls_made() -> int:
    """By `harness run --stop-early` on 600 cases, to a loopback server whose models pass 90% and 60%."""
    os.environ["TEST_KEY"] = KEY
    with TemporaryDirectory() as folder, chdir(folder), ModelServer(by_chance) as server:
        space, matrix = Workspace(Path(folder)), {"agent.model": ["small", "large"]}
        plan = planned(space, server, 600, "accuracy(a)", small=60, large=90, matrix=matrix)
        assert space.run("--stop-early", plan=plan).json["best"] == "large"
        return len(server.requests)


def main(trials: int = 300, *rows: int) -> None:
    print("| Pass rates | Cases | `best` named | With `--stop-early` | Its calls | Intervals that hold |")
    print("|---" * 6 + "|")
    for seed, (rates, cases, repeats) in enumerate(SCENARIOS):
        if rows and seed not in rows:
            continue
        whole, raced = (
            [
                tried(rates, cases, np.random.default_rng((seed, n)), repeats, stop_early=stop)
                for n in range(trials)
            ]
            for stop in (False, True)
        )
        covered = [each for trial in raced for each in trial.covered]
        cells = [
            ", ".join(f"{rate:.0%}" for rate in rates),
            f"{cases} × {repeats}" if repeats > 1 else str(cases),
            *(f"{np.mean([trial.best is not None for trial in way]):.1%}" for way in (whole, raced)),
            f"{median(trial.share_of_calls for trial in raced):.0%}",
            f"{sum(covered)} of {len(covered)}" if covered else "",
        ]
        print("|", " | ".join(cells), "|", flush=True)
    if not rows:
        print(f"\nA whole run of 90% against 60% made {calls_made()} of 1,200 calls.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
