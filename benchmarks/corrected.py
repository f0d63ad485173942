"""The corrected interval's coverage and width: python -m benchmarks.corrected [TRIALS]

Each trial draws a run of 600 rows from a population, and labels a random few of them.
"""

import sys
from collections import Counter
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from harness.metrics.agreement import corrected_mean
from harness.metrics.intervals import bounded_mean

ROWS = 600
SIZES = (20, 50, 100)

Judge = Callable[[np.ndarray, Generator], np.ndarray]


class Population(NamedTuple):
    shares: dict[int, float]
    """Of people's labels."""
    judge: Judge

    @property
    def scale(self) -> tuple[int, int]:
        return min(self.shares), max(self.shares)


def noisy(shift: float, noise: float) -> Judge:
    return lambda human, rng: np.rint(human + shift + rng.normal(0, noise, len(human)))


def useless(low: int, high: int) -> Judge:
    return lambda human, rng: rng.integers(low, high + 1, len(human))


def erring(passes_bad: float, fails_good: float) -> Judge:
    return lambda human, rng: rng.random(len(human)) < np.where(human, 1 - fails_good, passes_bad)


def rarely_wild(human: np.ndarray, rng: Generator) -> np.ndarray:
    return np.where(rng.random(len(human)) < 0.08, 5, human)


EVEN = {1: 0.1, 2: 0.2, 3: 0.3, 4: 0.25, 5: 0.15}
SKEWED = {1: 0.04, 2: 0.03, 3: 0.05, 4: 0.13, 5: 0.75}
POPULATIONS = {
    "1 to 5, close evaluator": Population(EVEN, noisy(0, 0.5)),
    "1 to 5, lenient evaluator": Population(EVEN, noisy(1, 0.6)),
    "1 to 5, exact but for 8% given a 5": Population(EVEN, rarely_wild),
    "1 to 5, useless evaluator": Population(EVEN, useless(1, 5)),
    "1 to 5, evaluator always gives 5": Population(EVEN, useless(5, 5)),
    "Skewed, close evaluator": Population(SKEWED, noisy(0, 0.5)),
    "Skewed, lenient evaluator": Population(SKEWED, noisy(1, 0.6)),
    "Skewed, useless evaluator": Population(SKEWED, useless(1, 5)),
    "Yes/no at 50%, close evaluator": Population({0: 0.5, 1: 0.5}, erring(0.05, 0.05)),
    "Yes/no at 70%, lenient evaluator": Population({0: 0.3, 1: 0.7}, erring(0.4, 0.02)),
    "Yes/no at 90%, lenient evaluator": Population({0: 0.1, 1: 0.9}, erring(0.4, 0.02)),
    "Yes/no at 97%, close evaluator": Population({0: 0.03, 1: 0.97}, erring(0.05, 0.05)),
    "Yes/no at 80%, useless evaluator": Population({0: 0.2, 1: 0.8}, useless(0, 1)),
}


def simulate(population: Population, labels: int, trials: int) -> tuple[float, float]:
    """Coverage, and the mean width as a share of that from the labels alone."""
    rng, scale = np.random.default_rng(labels), population.scale
    levels, shares = list(population.shares), list(population.shares.values())
    truth, covered, widths, widths_alone = fmean(levels, shares), 0, 0.0, 0.0
    for _ in range(trials):
        human = rng.choice(levels, ROWS, p=shares)
        verdicts = np.clip(population.judge(human, rng).astype(int), *scale).tolist()
        labelled = list(zip(human[:labels].tolist(), verdicts, strict=False))
        _, low, high = corrected_mean(labelled, Counter(verdicts), scale)
        alone = bounded_mean([(level,) for level, _ in labelled], scale)
        covered += low <= truth <= high
        widths += high - low
        widths_alone += alone.high - alone.low
    return covered / trials, widths / widths_alone


def main(trials: int) -> None:
    print(f"| Labels and evaluator | {' | '.join(f'{size} labels' for size in SIZES)} |\n|---|--:|--:|--:|")
    for name, population in POPULATIONS.items():
        figures = (simulate(population, size, trials) for size in SIZES)
        print(f"| {name} | {' | '.join(f'{cover:.1%} ({width:.2f})' for cover, width in figures)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 4000)
