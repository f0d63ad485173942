"""How closely the evaluator follows people, over (human, evaluator) levels, and what people would score."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import covariance, fmean, variance

from harness.metrics.intervals import TAIL, Estimate, t_critical
from harness.metrics.measures.correlations import Spearman
from harness.metrics.metric import Scale

Pairs = Sequence[tuple[float, float]]


def weighted_kappa(pairs: Pairs) -> float | None:
    """Cohen's, with quadratic weights over the whole scale. None where both always give one same level."""
    humans, evaluators = map(Counter, zip(*pairs, strict=True))
    by_chance: float = sum((e - h) ** 2 * humans[h] * evaluators[e] for h in humans for e in evaluators)
    return 1 - len(pairs) * sum((e - h) ** 2 for h, e in pairs) / by_chance if by_chance else None


def spearman(pairs: Pairs) -> float | None:
    rho = Spearman.of_points(pairs)
    return rho and round(rho, 14)


def mean_bias(pairs: Pairs) -> float:
    return fmean(evaluator - human for human, evaluator in pairs)


def confusion(pairs: Pairs, levels: Sequence[float]) -> tuple[tuple[int, ...], ...]:
    times = Counter(pairs)
    return tuple(tuple(times[human, evaluator] for evaluator in levels) for human in levels)


FEWEST_LABELS = 3


def corrected_mean(
    labelled: Sequence[tuple[float, float]], verdicts: Counter[float], scale: Scale, repeats: int = 1
) -> Estimate:
    """Prediction-powered inference (PPI++, Angelopoulos et al. 2023), in its equivalent regression form.

    It is over the whole run, not its unlabelled part. `labelled` is (human, evaluator) for randomly drawn
    cases, and `verdicts` counts all the run's levels.
    """
    if (n := len(labelled)) < FEWEST_LABELS:
        return Estimate()
    least, most = scale
    run_mean = fmean(verdicts, verdicts.values())
    run_variance = fmean([(level - run_mean) ** 2 for level in verdicts], verdicts.values())
    # Without one more label at each end, twenty labels that happen to agree would prove too much.
    padded = [*labelled, (least, run_mean), (most, run_mean)]
    weight = _weight(padded, run_variance)
    shifted = [human + weight * (run_mean - evaluator) for human, evaluator in padded]
    cases = max(n, verdicts.total() / repeats)
    error = math.sqrt(variance(shifted) / len(shifted) + weight**2 * run_variance / cases)
    centre, margin = fmean(shifted), t_critical(n - 2) * error
    value = min(most, max(least, fmean(shifted[:n])))
    low, high = min(value, centre - margin), max(value, centre + margin)
    if len({human for human, _ in labelled}) == 1:
        unseen = 1 - TAIL ** (1 / n)  # the share of other labels that n draws could all have missed
        low, high = min(low, value - unseen * (value - least)), max(high, value + unseen * (most - value))
    return Estimate(value, max(least, low), min(most, high))


def _weight(pairs: Sequence[tuple[float, float]], run_variance: float) -> float:
    """PPI++'s lambda: how far the verdicts predict the labels. At 0, the labels stand alone."""
    humans, evaluators = zip(*pairs, strict=True)
    return min(1.0, max(0.0, covariance(humans, evaluators) / run_variance)) if run_variance else 0.0
