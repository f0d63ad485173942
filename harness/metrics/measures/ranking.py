"""How well a score tells the true cases from the false, whatever the cut-off."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from harness.core.labels import as_truth
from harness.core.language import msg
from harness.core.result import Pair
from harness.core.values import as_number
from harness.metrics.intervals import Estimate, Z, effective_cases, pooled, solve
from harness.metrics.measures import Array, Measure, Statistic, by_group, dot
from harness.metrics.metric import Cluster, Metric, Observation, Signature, of_values

Scored = tuple[float, bool]
"""A score, and its truth."""


class Cutoff(NamedTuple):
    """What comes of flagging every score of `least` or more."""

    least: float
    true_positives: int
    false_positives: int


class Ranking:
    def __init__(self, units: Sequence[Scored]) -> None:
        self.positives = sorted(score for score, truth in units if truth)
        self.negatives = sorted(score for score, truth in units if not truth)

    @property
    def pairs(self) -> int:
        return len(self.positives) * len(self.negatives)

    def misordered(self, score: float, truth: bool) -> float:
        """How many of the other class are on the wrong side of it. A tie is half."""
        if truth:
            return len(self.negatives) - _rank(self.negatives, score)
        return _rank(self.positives, score)

    def cutoffs(self) -> list[Cutoff]:
        """From the strictest."""
        sides = self.positives, self.negatives
        return [
            Cutoff(least, *(len(side) - bisect_left(side, least) for side in sides))
            for least in sorted({*self.positives, *self.negatives}, reverse=True)
        ]


class AreaUnderCurve(Measure):
    name = "auc"
    description = (
        "The area under the ROC curve of a score against a true-or-false truth: "
        "the chance that a true case scores above a false one. With `higher=false`, below."
    )
    signature = Signature.comparing("score", optional=("higher",))
    scale = (0, 1)

    @classmethod
    def parse(cls, arguments: Mapping[str, str]) -> dict[str, Any]:
        if as_truth(arguments.get("higher", True)) is None:
            raise ValueError(msg("write higher=false where a higher score means false, or leave it out."))
        return {}

    def of_pairs(self, pairs: Sequence[Pair]) -> Observation:
        sign = -1 if is_reversed(self.metric) else 1
        both = [(as_number(pair.actual), as_truth(pair.expected)) for pair in pairs if not pair.is_extra]
        return of_values([None if x is None or truth is None else (sign * x, truth) for x, truth in both])

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        """Newcombe's score interval, which is not a point at 1. It widens to DeLong's variance."""
        ranking = Ranking(pooled(clusters))
        if not ranking.pairs:
            return Estimate()
        area = 1 - math.fsum(ranking.misordered(score, True) for score in ranking.positives) / ranking.pairs
        m, n = _class_sizes(clusters)

        def variance(at: float) -> float:
            return at * (1 - at) * (1 + ((m + n) / 2 - 1) * ((1 - at) / (2 - at) + at / (1 + at))) / (m * n)

        widening = max(1, _delong(ranking, clusters, area) / variance(area)) if 0 < area < 1 else 1

        def errors_off(at: float) -> float:
            return (at - area) / math.sqrt(widening * variance(at))

        low = solve(errors_off, -Z, 0, area) if area > 0 else 0.0
        return Estimate(area, low, solve(errors_off, Z, area, 1) if area < 1 else 1.0)

    def statistic(self, units: Sequence[Any]) -> Statistic:
        import numpy as np

        scores, truths = np.array(units, dtype=float).T
        distinct, levels = np.unique(scores, return_inverse=True)

        def areas(counts: Array) -> Any:
            true, false = (by_group(counts * side, levels, len(distinct)) for side in (truths, 1 - truths))
            return dot(true, false.cumsum(1) - false / 2) / (true.sum(1) * false.sum(1))

        return areas

    def rescaling(self, units: Iterable[Any]) -> Callable[[Any], Any]:
        scores = sorted(score for score, _ in units)
        return lambda unit: (_rank(scores, unit[0]) / len(scores), unit[1])

    def leverage(self, runs: Sequence[Sequence[Cluster]]) -> float:
        """A case of the rarer class that gets a random score."""
        return max(sum(sizes) / min(sizes) for sizes in map(_class_sizes, runs)) / 2

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        ranking = Ranking(pooled(clusters))
        return [sum(ranking.misordered(*unit) for unit in cluster) for cluster in clusters]


def is_reversed(metric: Metric) -> bool:
    """Its scores are then kept negated, so that the higher is always the true."""
    return not as_truth(dict(metric.arguments).get("higher", True))


def _rank(ordered: Sequence[float], score: float) -> float:
    return (bisect_left(ordered, score) + bisect_right(ordered, score)) / 2


def _class_sizes(clusters: Sequence[Cluster]) -> list[float]:
    sides = (
        [tuple(unit for unit in each if unit[1] is truth) for each in clusters] for truth in (True, False)
    )
    return [effective_cases(side) for side in sides]


def _delong(ranking: Ranking, clusters: Sequence[Cluster], area: float) -> float:
    """With a case's units taken together, as Obuchowski does."""
    usual = {True: (1 - area) * len(ranking.negatives), False: (1 - area) * len(ranking.positives)}
    pulls = (sum(ranking.misordered(*unit) - usual[unit[1]] for unit in cluster) for cluster in clusters)
    return math.fsum(pull * pull for pull in pulls) / ranking.pairs**2
