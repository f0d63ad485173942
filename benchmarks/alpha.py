"""How often the interval of Krippendorff's alpha holds the true value: python -m benchmarks.alpha [TRIALS]"""

import sys

import numpy as np

from benchmarks.corrected import EVEN, SIZES, SKEWED, Population, erring, noisy, useless
from harness.metrics.agreement import krippendorff_alpha

POPULATIONS = {
    "1 to 5, close reviewers": Population(EVEN, noisy(0, 0.4)),
    "1 to 5, loose reviewers": Population(EVEN, noisy(0, 1)),
    "1 to 5, at random": Population(EVEN, useless(1, 5)),
    "Skewed, close reviewers": Population(SKEWED, noisy(0, 0.4)),
    "Yes/no at 50%, 5% slips": Population({0: 0.5, 1: 0.5}, erring(0.05, 0.05)),
    "Yes/no at 50%, 20% slips": Population({0: 0.5, 1: 0.5}, erring(0.2, 0.2)),
    "Yes/no at 90%, 3% slips": Population({0: 0.1, 1: 0.9}, erring(0.03, 0.03)),
}


def coverage(population: Population, rows: int, trials: int) -> float:
    """With two reviewers, over the trials that have an interval."""
    rng = np.random.default_rng(rows)

    def labels(n: int) -> np.ndarray:
        truth = rng.choice(list(population.shares), n, p=list(population.shares.values()))
        return np.clip([population.judge(truth, rng).astype(int) for _ in range(2)], *population.scale)

    first, second = labels(1_000_000)
    true = 1 - np.mean((first - second) ** 2) / (2 * np.var([first, second]))
    found = (krippendorff_alpha([[row] for row in labels(rows).T.tolist()]) for _ in range(trials))
    return float(np.mean([low <= true <= high for _, low, high in found if low is not None]))


def main(trials: int) -> None:
    print(f"| Labels | {' | '.join(f'{size} rows' for size in SIZES)} |\n|---|--:|--:|--:|")
    for name, population in POPULATIONS.items():
        print(f"| {name} | {' | '.join(f'{coverage(population, size, trials):.1%}' for size in SIZES)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
