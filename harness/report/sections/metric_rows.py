"""The rows behind each metric: those that it counts, those that lack its value, and those that hurt it."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property

from harness.metrics.measures import measure_of
from harness.metrics.metric import Cluster, Metric, Observation
from harness.report.filters import Filter
from harness.report.words import Words

_MOST_SHARED = 1_000
_ROUNDING = 1e-12


class MetricRows:
    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        self.counted, self.missing, self._places = array("I"), array("I"), array("I")
        self._units: list[Cluster] = []
        self._shared: dict[Cluster, Cluster] = {}
        self._is_yes_no = True

    def add(self, seen: Observation, place: int) -> None:
        if seen.missing:
            self.missing.extend([place] * seen.missing)
        if units := seen.units:
            # Most rows look alike to a metric, and so cost no memory of their own.
            share = self._shared.setdefault if len(self._shared) < _MOST_SHARED else self._shared.get
            self._units.append(share(units, units))
            self._places.append(place)
            self.counted.extend([place] * seen.n)
            self._is_yes_no &= seen.is_yes_no

    @property
    def has_several_a_row(self) -> bool:
        return len(self.counted) > len(self._places)

    @cached_property
    def against(self) -> list[int]:
        """By the rule that names its worst cases, and the worst first."""
        if not self._units:
            return []
        losses = measure_of(self.metric, self._is_yes_no).losses(self._units)
        hurting = [index for index, loss in enumerate(losses) if loss > _ROUNDING]
        return [self._places[index] for index in sorted(hurting, key=losses.__getitem__, reverse=True)]


def metric_filters(metrics: Sequence[MetricRows], words: Words) -> Iterator[Filter]:
    by_name = {each.metric.name: each for each in metrics}
    against = {name: each.against for name, each in by_name.items() if each.against}
    yield Filter("against", words("page.against"), against, menu="main", is_ranked=True)
    counted = {name: each.counted for name, each in by_name.items()}
    yield Filter("counted", words("page.counted_in"), counted, counts="n")
    missing = {name: each.missing for name, each in by_name.items()}
    yield Filter("missing", words("page.missing_from"), missing, counts="n")
