"""Kappa and macro averages, over (given, right) class names."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, harmonic_mean

from harness.metrics.intervals import Estimate, effective_cases, pooled, wilson
from harness.metrics.observation import Cluster

SHARE_OF_GIVEN = {"precision": 1.0, "recall": 0.0, "f1": 0.5}
"""A class's hits are divided by this blend of how often it was given and how often it was right."""


class _Counts:
    def __init__(self, clusters: Sequence[Cluster]) -> None:
        cells = pooled(clusters)
        self.total = len(cells)
        self.given = Counter(given for given, _ in cells if given is not None)
        self.right = Counter(right for _, right in cells if right is not None)
        self.hits = Counter(given for given, right in cells if given == right)

    @property
    def chance(self) -> float:
        return sum(times * self.right[name] for name, times in self.given.items()) / self.total**2


def chance_agreement(clusters: Sequence[Cluster]) -> float:
    return _Counts(clusters).chance


def kappa(clusters: Sequence[Cluster]) -> Estimate:
    counts = _Counts(clusters)
    chance = counts.chance
    if chance == 1:
        return Estimate()
    agreement = wilson(counts.hits.total() / counts.total, effective_cases(clusters))
    return agreement.through(lambda share: max(-1.0, (share - chance) / (1 - chance)))


def macro(clusters: Sequence[Cluster], measure: str) -> Estimate:
    """Over every class on either side. One with nothing to divide by scores 0, as in scikit-learn."""
    counts = _Counts(clusters)
    share = SHARE_OF_GIVEN[measure]
    sizes = {
        name: share * counts.given[name] + (1 - share) * counts.right[name] or 1
        for name in counts.given | counts.right
    }
    value = fmean(counts.hits[name] / size for name, size in sizes.items())
    # Each class weighs the same, so the small ones decide how sure the average is.
    n = len(sizes) * harmonic_mean(list(sizes.values()))
    return wilson(value, n * effective_cases(clusters) / counts.total)
