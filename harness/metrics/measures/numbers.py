"""How far a number is from its truth."""

from collections.abc import Sequence
from typing import Any, ClassVar

from harness.core.result import Pair
from harness.core.values import as_number, band
from harness.metrics.intervals import Estimate, mean_error, pooled, unbounded_mean
from harness.metrics.measures import Average, Measure
from harness.metrics.metric import Cluster, Observation, Signature, of_units


class _MeanError(Average):
    signature = Signature.comparing("number")
    is_higher_better: ClassVar[bool | None] = False
    fewest_cases = 60  # no sample shows an error that it lacks, and 60 cases seldom lack one that strikes 5%

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        return mean_error(clusters).through(self.of_mean)

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        return Measure.losses(self, clusters)


class MeanAbsoluteError(_MeanError):
    name = "mae"
    description = "The mean size of a number's error."

    def leverage(self, runs: Sequence[Sequence[Cluster]]) -> float:
        return _largest(runs)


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


class Bias(_MeanError):
    name = "bias"
    description = "The mean of a number less its truth: above 0 where answers run high. A target may be `±2`."
    is_higher_better = None
    is_best_at_zero = True
    is_approximate = True

    def unit(self, actual: float, expected: float) -> Any:
        return float(actual - expected)

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        return unbounded_mean(clusters)

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        """The errors that lean the way that the bias does."""
        totals = super().losses(clusters)
        return totals if sum(totals) >= 0 else [-total for total in totals]

    def leverage(self, runs: Sequence[Sequence[Cluster]]) -> float:
        return _largest(runs)


def _largest(runs: Sequence[Sequence[Cluster]]) -> float:
    return float(max(abs(error) for run in runs for error in pooled(run)))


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
