"""What a Measure is. Each subclass with a `name`, in any file of this folder, can be written in a plan.

Every plan loads these files, so they import numpy only inside the functions that need it.
"""

import math
import pkgutil
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from harness.core.result import Pair, Result
from harness.core.values import as_number
from harness.metrics.intervals import Estimate, rate
from harness.metrics.metric import (
    LACKING,
    LEFT_OUT,
    Cluster,
    Metric,
    Observation,
    Scale,
    Signature,
    of_values,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
Statistic = Callable[[Array], Array]
"""Given a row for each resample, which counts each distinct unit, it gives each row's value or NaN."""


class Measure(ABC):
    """Turns rows into units, and the units of all cases into a value with its interval.

    A new one needs a name, a description, a signature and `interval`. The rest has defaults that suit a
    number held against its truth.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    """Its line in `harness reference`."""
    signature: ClassVar[Signature]
    is_higher_better: ClassVar[bool | None] = True
    """None leaves it to the metric's target and subject."""
    is_best_at_zero: ClassVar[bool] = False
    """Then a change between two runs is for the better if it is towards 0, whatever the target."""
    scale: ClassVar[Scale | None] = None
    """None leaves it to the metric's subject."""
    is_smooth: ClassVar[bool] = True
    """False where the value is one case's, as a percentile is. The jackknife fails on such a measure."""
    fewest_cases: ClassVar[int] = 0
    """With fewer, one run's interval is marked as unreliable."""

    def __init__(self, metric: Metric, is_yes_no: bool = False) -> None:
        """Only its values tell whether a Check or a verdict's field is yes or no."""
        self.metric, self.is_yes_no = metric, is_yes_no

    @classmethod
    def parse(cls, arguments: Mapping[str, str]) -> dict[str, Any]:
        """The fields of the Metric that its own arguments give. Raises ValueError."""
        return {}

    @property
    def is_rate(self) -> bool:
        """Whether the value is the plain share of its units that are true. Two runs get McNemar's test."""
        return False

    @property
    def is_approximate(self) -> bool:
        """Whether its interval can cover less than it claims."""
        return False

    @property
    def value_range(self) -> Scale | None:
        return (0, 1) if self.is_rate else self.metric.scale

    def observe(self, result: Result) -> Observation:
        return LEFT_OUT if result.status in ("agent_error", "pending") else self.of_row(result)

    def of_row(self, result: Result) -> Observation:
        field, truth = self.metric.field, self.metric.truth
        pairs = result.pairs.get((field, truth)) if field and truth else None
        return LACKING if pairs is None else self.of_pairs(pairs)

    def of_pairs(self, pairs: Sequence[Pair]) -> Observation:
        numbers = [(as_number(pair.actual), as_number(pair.expected)) for pair in pairs if not pair.is_extra]
        return of_values([None if a is None or e is None else self.unit(a, e) for a, e in numbers])

    def unit(self, actual: float, expected: float) -> Any:
        """What is kept of a number and its truth."""
        return float(abs(actual - expected))

    def estimate(self, clusters: Sequence[Cluster]) -> Estimate:
        clusters = [cluster for cluster in clusters if cluster]
        return self.interval(clusters) if clusters else Estimate()

    @abstractmethod
    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        """The value and its 95% interval. There is a cluster for each case, and none is empty."""

    def statistic(self, units: Sequence[Any]) -> Statistic:
        """For the permutation test. This one measures each resample anew: override it to be quick."""
        import numpy as np

        clusters = [(unit,) for unit in units]

        def value(counts: Array) -> float | None:
            drawn = chain.from_iterable(map(repeat, clusters, counts.astype(int).tolist()))
            return self.estimate(list(drawn)).value

        return lambda resamples: np.array([value(counts) for counts in resamples], dtype=float)

    def rescaling(self, units: Iterable[Any]) -> Callable[[Any], Any] | None:
        """What puts a run's units on a scale that another run shares, so that cases can be swapped."""
        return None

    def leverage(self, runs: Sequence[Sequence[Cluster]]) -> float:
        """How far one case can move the value, times the number of cases. 0 where nothing bounds it."""
        least, most = self.value_range or (0, 0)
        return most - least

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        """How much each case hurts the value. This one is for units that are errors."""
        return [math.fsum(cluster) for cluster in clusters]

    def faultless_units(self, best: float, classes: Counter[str]) -> Counter[Any]:
        """In their proportions. Empty where the number of cases does not decide the interval."""
        return Counter()


class Average(Measure):
    """The mean of its units, or a rising function of that. Unless it says otherwise, they are booleans."""

    @staticmethod
    def of_mean(mean: Any) -> Any:
        """Takes a number or an array."""
        return mean

    @property
    def is_rate(self) -> bool:
        return self.signature.is_rate

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        return rate(clusters).through(self.of_mean)

    def statistic(self, units: Sequence[Any]) -> Statistic:
        import numpy as np

        values = np.array(units, dtype=float)
        return lambda counts: self.of_mean(weighted_mean(values, counts))

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        """How far its units fall short of the best on the scale, else of a missed target or the value."""
        is_higher_better, target, scale = self.metric.is_higher_better, self.metric.target, self.value_range
        if scale and is_higher_better is not None:
            best = scale[is_higher_better]
        else:
            best = self.interval(clusters).value or 0
            if target and not target.is_met_by(best):
                is_higher_better, best = best < target.limit or target.sign == ">", target.limit
        if is_higher_better is None:
            return [0.0] * len(clusters)
        worse = -1 if is_higher_better else 1
        return [worse * math.fsum(unit - best for unit in cluster) for cluster in clusters]

    def faultless_units(self, best: float, classes: Counter[str]) -> Counter[Any]:
        return Counter([best] if self.value_range else [])


@cache
def measures() -> dict[str, type[Measure]]:
    """By name, level by level."""
    files = [import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
    classes = [each for file in files for each in vars(file).values() if isinstance(each, type)]
    named = [each for each in classes if issubclass(each, Measure) and "name" in vars(each)]
    return {each.name: each for each in sorted(named, key=lambda each: each.signature.level)}


def measure_of(metric: Metric, is_yes_no: bool = False) -> Measure:
    return measures()[metric.measure](metric, is_yes_no)


def counted(units: Sequence[Any]) -> tuple[list[Any], Array]:
    """The distinct units, and the sample itself as the only resample."""
    import numpy as np

    times = Counter(units)
    return list(times), np.array([list(times.values())], dtype=float)


def by_group(weights: Array, groups: Array, size: int) -> Array:
    """Each row's sum in each of `size` groups."""
    import numpy as np

    places = groups + size * np.arange(len(weights))[:, None]
    return np.bincount(places.ravel(), weights.ravel(), size * len(weights)).reshape(len(weights), size)


def dot(a: Array, b: Array) -> Any:
    import numpy as np

    return np.einsum("...i,...i->...", a, b)


def weighted_mean(values: Array, counts: Array) -> Any:
    return dot(counts, values) / counts.sum(1)
