"""A class, or a set of labels, against its truth."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, harmonic_mean
from typing import Any, ClassVar

from harness.core.language import msg
from harness.core.result import Pair
from harness.core.strict_json import to_json
from harness.core.values import is_label_set, label, labels, same
from harness.metrics.intervals import Estimate, effective_cases, pooled, wilson
from harness.metrics.measures import Array, Average, Measure, Statistic, by_group, counted, dot
from harness.metrics.metric import Cluster, Observation, Signature, of_units

Cell = tuple[str | None, str | None]
"""The class that was given and the class that was right."""


class Accuracy(Average):
    name = "accuracy"
    description = "The share whose class is the truth's. A miss is `WRONG_CHOICE`."
    signature = Signature.comparing("class", is_rate=True)

    def of_pairs(self, pairs: Sequence[Pair]) -> Observation:
        return of_units((_is_right(pair) for pair in pairs if not pair.is_extra), _missing(pairs))


class Kappa(Measure):
    name = "kappa"
    description = "Agreement on the class beyond chance. For classes of very unequal size."
    signature = Signature.comparing("class")
    scale = (-1, 1)

    def of_pairs(self, pairs: Sequence[Pair]) -> Observation:
        return of_units((_cell(pair) for pair in pairs if not pair.is_extra), _missing(pairs))

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        agreement, chance = self._agreement(clusters)
        if chance == 1:
            return Estimate()
        shares = wilson(agreement, effective_cases(clusters))
        return shares.through(lambda share: float(self._beyond(share, chance)))

    def statistic(self, units: Sequence[Any]) -> Statistic:
        table = _Table(units)
        return lambda counts: self._beyond(*table.agreement(counts))

    def leverage(self, runs: Sequence[Sequence[Cluster]]) -> float:
        return 1 / (1 - fmean(self._agreement(run)[1] for run in runs))

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        return _misses(clusters)

    def faultless_units(self, best: float, classes: Counter[str]) -> Counter[Any]:
        return _all_right(classes)

    @staticmethod
    def _agreement(clusters: Sequence[Cluster]) -> tuple[float, float]:
        cells, counts = counted(pooled(clusters))
        seen, by_chance = _Table(cells).agreement(counts)
        return seen.item(), by_chance.item()

    @staticmethod
    def _beyond(agreement: Any, chance: Any) -> Any:
        import numpy as np

        return np.maximum(-1.0, (agreement - chance) / (1 - chance))


class _Retrieval(Average):
    """For one class, a unit is True for a true positive and False for an error that the measure counts.

    For a macro average it is a Cell.
    """

    signature = Signature.comparing("class", optional=("positive", "average"), is_rate=True)
    share_of_given: ClassVar[float]
    """A class's hits are divided by this blend of how often it was given and how often it was right."""

    @classmethod
    def parse(cls, arguments: Mapping[str, str]) -> dict[str, Any]:
        if "average" in arguments and (arguments["average"].lower() != "macro" or "positive" in arguments):
            raise ValueError(msg('give either positive=CLASS or average="macro".'))
        positive = label(arguments["positive"]) if "positive" in arguments else None
        return {"positive": positive, "is_macro": "average" in arguments}

    @property
    def is_rate(self) -> bool:
        return not self.metric.is_macro and self.share_of_given in (0, 1)

    @property
    def is_approximate(self) -> bool:
        return self.metric.is_macro

    def of_pairs(self, pairs: Sequence[Pair]) -> Observation:
        units = (u for pair in pairs if self.share_of_given or not pair.is_extra for u in self._units(pair))
        return of_units(units, _missing(pairs), is_observed=bool(pairs))

    def _units(self, pair: Pair) -> Iterator[Cell | bool]:
        is_set = is_label_set(pair.actual if pair.is_extra else pair.expected)
        cells = _label_cells(pair) if is_set else [_cell(pair)]
        if self.metric.is_macro:
            yield from (cell for cell in cells if cell != (None, None))
            return
        positive = self.metric.positive if is_set or self.metric.positive is not None else "true"
        for cell in cells:
            given, right = (name is not None and positive in (None, name) for name in cell)
            if self._blend(given, right):
                yield given and right

    def _blend(self, given: Any, right: Any) -> Any:
        return self.share_of_given * given + (1 - self.share_of_given) * right

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        if not self.metric.is_macro:
            return super().interval(clusters)
        cells, counts = counted(pooled(clusters))
        value, sizes = self._macro(_Table(cells), counts)
        # Each class weighs the same, so the small ones decide how sure the average is.
        n = sizes.size * harmonic_mean(sizes[0].tolist())
        return wilson(value.item(), n * effective_cases(clusters) / counts.sum().item())

    def statistic(self, units: Sequence[Any]) -> Statistic:
        if not self.metric.is_macro:
            return super().statistic(units)
        table = _Table(units)
        return lambda counts: self._macro(table, counts)[0]

    def _macro(self, table: "_Table", counts: Array) -> tuple[Array, Array]:
        """The average over every class on either side, and what each class's hits were divided by.

        One with nothing to divide by scores 0, as in scikit-learn.
        """
        given, right, hits = table.totals(counts)
        sizes = self._blend(given, right)
        sizes[sizes == 0] = 1
        return (hits / sizes).sum(1) / (given + right > 0).sum(1), sizes

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        return _misses(clusters) if self.metric.is_macro else super().losses(clusters)

    def faultless_units(self, best: float, classes: Counter[str]) -> Counter[Any]:
        return _all_right(classes) if self.metric.is_macro else super().faultless_units(best, classes)


class Precision(_Retrieval):
    name = "precision"
    description = "Of those that the agent flagged, the share that it should have."
    share_of_given = 1.0


class Recall(_Retrieval):
    name = "recall"
    description = "Of those that it should have flagged, the share that it did."
    share_of_given = 0.0


class F1(_Retrieval):
    name = "f1"
    description = "The harmonic mean of precision and recall."
    share_of_given = 0.5

    @staticmethod
    def of_mean(mean: Any) -> Any:
        return 2 * mean / (1 + mean)


class ExactMatch(Accuracy):
    name = "exact_match"
    description = "The share whose value is the truth's. A miss is `WRONG_VALUE`."
    signature = Signature.comparing("exact", is_rate=True)


class _Table:
    """A confusion matrix's margins and diagonal, for each resample."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        import numpy as np

        codes: dict[str | None, int] = {None: 0}
        given, right = np.array([[codes.setdefault(name, len(codes)) for name in cell] for cell in cells]).T
        self._sides = given, right, np.where(given == right, given, 0)
        self._size = len(codes)

    def totals(self, counts: Array) -> list[Array]:
        """How often each class was given, was right, and was both."""
        return [by_group(counts, side, self._size)[:, 1:] for side in self._sides]

    def agreement(self, counts: Array) -> tuple[Array, Array]:
        """As seen, and by chance."""
        given, right, hits = self.totals(counts)
        total = counts.sum(1)
        return hits.sum(1) / total, dot(given, right) / total**2


def _missing(pairs: Sequence[Pair]) -> int:
    return sum(pair.actual is None and not pair.is_extra for pair in pairs)


def _misses(clusters: Sequence[Cluster]) -> list[float]:
    return [sum(given != right for given, right in cluster) for cluster in clusters]


def _all_right(classes: Counter[str]) -> Counter[Cell]:
    return Counter({(name, name): times for name, times in classes.items()})


def _is_right(pair: Pair) -> bool:
    if pair.actual is None:
        return False
    if is_label_set(pair.expected):
        return labels(pair.actual) == labels(pair.expected)
    return same(pair.actual, pair.expected)


def _cell(pair: Pair) -> Cell:
    def name(value: object) -> str | None:
        if value is None:
            return None
        return to_json(sorted(labels(value))) if is_label_set(pair.expected) else label(value)

    return name(pair.expected if _is_right(pair) else pair.actual), name(pair.expected)


def _label_cells(pair: Pair) -> list[Cell]:
    given, right = labels(pair.actual), labels(pair.expected)
    return [
        (name if name in given else None, name if name in right else None) for name in sorted(given | right)
    ]
