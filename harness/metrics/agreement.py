"""How closely the evaluator follows people, over (human, evaluator) levels, and they one another."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import covariance, fmean, pvariance, variance

from harness.metrics.intervals import TAIL, Estimate, gamma_bounds, t_critical
from harness.metrics.measures.correlations import Spearman
from harness.metrics.metric import Scale

Pairs = Sequence[tuple[float, float]]


def weighted_kappa(pairs: Pairs, weights: Sequence[float] | None = None) -> float | None:
    """Cohen's, with quadratic weights over the whole scale. None where both always give one same level."""
    times, humans, evaluators = (
        _times(pairs, weights),
        defaultdict[float, float](int),
        defaultdict[float, float](int),
    )
    for (human, evaluator), n in times.items():
        humans[human] += n
        evaluators[evaluator] += n
    by_chance: float = sum((e - h) ** 2 * humans[h] * evaluators[e] for h in humans for e in evaluators)
    seen: float = sum((e - h) ** 2 * n for (h, e), n in times.items())
    return 1 - sum(times.values()) * seen / by_chance if by_chance else None


def _times(pairs: Pairs, weights: Sequence[float] | None) -> dict[tuple[float, float], float]:
    times = defaultdict[tuple[float, float], float](int)
    for pair, weight in zip(pairs, weights or [1] * len(pairs), strict=True):
        times[pair] += weight
    return times


def spearman(pairs: Pairs) -> float | None:
    rho = Spearman.of_points(pairs)
    return rho and round(rho, 14)


def mean_bias(pairs: Pairs) -> float:
    return fmean(evaluator - human for human, evaluator in pairs)


def confusion(
    pairs: Pairs, levels: Sequence[float], weights: Sequence[float] | None = None
) -> tuple[tuple[float, ...], ...]:
    times = _times(pairs, weights)
    return tuple(tuple(round(times[human, evaluator], 9) for evaluator in levels) for human in levels)


FEWEST_LABELS = 3


def krippendorff_alpha(cases: Sequence[Sequence[Sequence[float]]], step: float = 1) -> Estimate:
    """With the interval metric, over each case's rows, of which each has the labels of two people or more.

    1 - alpha is a mean of losses, so it takes a gamma interval, with the jackknife's variance over the cases.
    Its lower end allows for one more disagreement, as wide as the widest or else one `step`, and its upper
    end for one more agreement on the outermost label. Twenty rows prove neither 1 nor, of a rare label, 0.
    There is no value where all labels are equal.
    """
    sums = [[math.fsum(column) for column in zip(*map(_sums, rows), strict=True)] for rows in cases]
    whole = [math.fsum(column) for column in zip(*sums, strict=True)]
    if not cases or (loss := _loss(*whole)) is None:
        return Estimate()
    if len(cases) < FEWEST_LABELS:
        return Estimate(1 - loss)
    # Where one case holds all the variety, the others are no evidence of agreement beyond chance.
    without = [_loss(*(total - own for total, own in zip(whole, each, strict=True))) for each in sums]
    spread = pvariance([1 if each is None else each for each in without]) * (len(cases) - 1)
    widest = max(step, *(max(row) - min(row) for rows in cases for row in rows))
    labels, total, squares, within = whole
    outermost = max(
        (each for rows in cases for row in rows for each in row), key=lambda x: abs(x - total / labels)
    )
    gain = loss - (_loss(labels + 2, total + 2 * outermost, squares + 2 * outermost**2, within) or 0)
    least, _ = gamma_bounds(loss, spread + gain**2, 1)
    _, most = gamma_bounds(loss, spread, _loss(labels, total, squares, widest**2) or 0)
    return Estimate(1 - loss, max(-1, 1 - most), 1 - least)


def _sums(row: Sequence[float]) -> tuple[float, float, float, float]:
    within = math.fsum((a - b) ** 2 for a, b in combinations(row, 2)) / (len(row) - 1)
    return len(row), math.fsum(row), math.fsum(level * level for level in row), within


def _loss(labels: float, total: float, squares: float, within: float) -> float | None:
    """The disagreement within rows, over that which chance would give."""
    between = labels * squares - total * total
    return (labels - 1) * max(0, within) / between if between > 1e-6 else None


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
