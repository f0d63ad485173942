"""The rows behind each metric: those that it counts, those that lack its value, and those that hurt it."""

from array import array

from harness.metrics.measures import measure_of
from harness.metrics.metric import Cluster, Metric, Observation
from harness.report.summary import MetricSummary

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

    def against(self, figures: MetricSummary) -> list[int]:
        """By the rule that names its worst cases, and the worst first."""
        measure = measure_of(self.metric, self._is_yes_no)
        has_best = self.metric.signature.comparison or measure.value_range
        # Else, as with a latency, about half of all rows would count against any value.
        if figures.value is None or not self._units or not (has_best or figures.met is False):
            return []
        losses = measure.losses(self._units)
        hurting = [index for index, loss in enumerate(losses) if loss > _ROUNDING]
        return [self._places[index] for index in sorted(hurting, key=losses.__getitem__, reverse=True)]
