# harness/metrics/measures/max_error.py
"""The largest error in a number."""

from collections.abc import Sequence

from harness.metrics.intervals import Estimate, pooled
from harness.metrics.measures import Measure
from harness.metrics.metric import Cluster, Signature


class MaxError(Measure):
    name = "max_error"
    description = "The size of a number's largest error."
    signature = Signature.comparing("number")
    is_higher_better = False
    is_smooth = False  # one case decides the value

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        """A cluster holds one case's absolute errors. More cases could only show a larger one."""
        largest = max(pooled(clusters))
        return Estimate(largest, low=largest, high=None)
