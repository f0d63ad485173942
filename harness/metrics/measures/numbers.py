"""How far a number is from its truth."""

from collections.abc import Sequence
from typing import Any

from harness.core.result import Pair
from harness.core.values import as_number, band
from harness.metrics.intervals import Estimate, mean_error, pooled
from harness.metrics.measures import Average, Measure
from harness.metrics.metric import Cluster, Observation, Signature, of_units


class _MeanError(Average):
    signature = Signature.comparing("number")
    is_higher_better = False
    fewest_cases = 60  # no sample shows an error that it lacks, and 60 cases seldom lack one that strikes 5%

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        return mean_error(clusters).through(self.of_mean)

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        return Measure.losses(self, clusters)


class MeanAbsoluteError(_MeanError):
    name = "mae"
    description = "The mean size of a number's error."

    def leverage(self, runs: Sequence[Sequence[Cluster]]) -> float:
        return float(max(max(pooled(run)) for run in runs))


class RootMeanSquaredError(_MeanError):
    name = "rmse"
    description = "The root of the mean squared error, which weighs large errors more."
    is_approximate = True

    def unit(self, actual: float, expected: float) -> Any:
        error = super().unit(actual, expected)
        return error * error

    @staticmethod
    def of_mean(mean: Any) -> Any:
        return mean**0.5


class BandAgreement(Average):
    name = "band_agreement"
    description = (
        "The share in the truth's band. `edges` is a list, such as `[60, 80]`; "
        "an edge belongs to the band above."
    )
    signature = Signature.comparing("band", "edges", is_rate=True)

    def of_pairs(self, pairs: Sequence[Pair]) -> Observation:
        numbers = [(as_number(pair.actual), as_number(pair.expected)) for pair in pairs if not pair.is_extra]
        agreements = (
            actual is not None and band(actual, self.metric.edges) == band(expected, self.metric.edges)
            for actual, expected in numbers
            if expected is not None
        )
        return of_units(agreements, sum(None in both for both in numbers))
