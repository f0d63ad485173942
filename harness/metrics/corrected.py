"""What people would have scored on average: prediction-powered inference (PPI++, Angelopoulos et al. 2023).

It is written here in its equivalent regression form, over the whole run and not its unlabelled part.
"""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import covariance, fmean, variance

from harness.metrics.distributions import TAIL, t_critical
from harness.metrics.intervals import Estimate, Scale

FEWEST_LABELS = 3

Pairs = Sequence[tuple[float, float]]


def corrected_mean(labelled: Pairs, verdicts: Counter[int], scale: Scale, repeats: int = 1) -> Estimate:
    """`labelled` is (human, evaluator) for randomly drawn cases. `verdicts` counts all the run's levels."""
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
    centre, reach = fmean(shifted), t_critical(n - 2) * error
    value = min(most, max(least, fmean(shifted[:n])))
    low, high = min(value, centre - reach), max(value, centre + reach)
    if len({human for human, _ in labelled}) == 1:
        unseen = 1 - TAIL ** (1 / n)  # the share of other labels that n draws could all have missed
        low, high = min(low, value - unseen * (value - least)), max(high, value + unseen * (most - value))
    return Estimate(value, max(least, low), min(most, high))


def _weight(pairs: Pairs, run_variance: float) -> float:
    """PPI++'s lambda: how far the verdicts predict the labels. At 0, the labels stand alone."""
    humans, evaluators = zip(*pairs, strict=True)
    return min(1.0, max(0.0, covariance(humans, evaluators) / run_variance)) if run_variance else 0.0
