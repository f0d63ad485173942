"""How closely the evaluator follows people, over (human, evaluator) levels."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from harness.metrics.correlation import correlation
from harness.metrics.intervals import Estimate, rate

Pairs = Sequence[tuple[int, int]]


def exact_agreement(cases: Sequence[Pairs]) -> Estimate:
    return rate([tuple(human == evaluator for human, evaluator in case) for case in cases])


def weighted_kappa(pairs: Pairs) -> float | None:
    """Cohen's, with quadratic weights over the whole scale. None where both always give one same level."""
    humans, evaluators = map(Counter, zip(*pairs, strict=True))
    by_chance: int = sum((e - h) ** 2 * humans[h] * evaluators[e] for h in humans for e in evaluators)
    return 1 - len(pairs) * sum((e - h) ** 2 for h, e in pairs) / by_chance if by_chance else None


def spearman(pairs: Pairs) -> float | None:
    rho = correlation([(pair,) for pair in pairs], "spearman").value
    return rho and round(rho, 14)  # or no correlation would be shown as 1e-17


def mean_bias(pairs: Pairs) -> float:
    return fmean(evaluator - human for human, evaluator in pairs)


def confusion(pairs: Pairs, levels: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    times = Counter(pairs)
    return tuple(tuple(times[human, evaluator] for evaluator in levels) for human in levels)
