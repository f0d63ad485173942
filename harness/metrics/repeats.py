"""What repeating each case shows."""

from collections import Counter
from dataclasses import dataclass

from harness.core.result import Result
from harness.metrics.intervals import Estimate, wilson


@dataclass(frozen=True)
class Repeats:
    k: int
    n: int
    """The cases whose k repeats were all measured. Both rates are over these."""
    missing: int
    pass_at_k: Estimate
    """Passed at least once."""
    pass_all_k: Estimate
    """Passed every time: pass^k."""
    flaky: tuple[str, ...]
    """The ids of the cases that both passed and failed."""


class RepeatTally:
    """The repeats of a case must be added one after another."""

    def __init__(self, k: int) -> None:
        self._k = k
        self._cases: Counter[tuple[int, int]] = Counter()
        self._flaky: dict[str, None] = {}
        self._case_id: str | None = None
        self._passes = self._failures = 0

    def add(self, result: Result) -> None:
        if result.case.id == self._case_id:
            self._cases[self._passes, self._failures] -= 1
        else:
            self._case_id, self._passes, self._failures = result.case.id, 0, 0
        self._passes += result.status == "passed"
        self._failures += result.status == "failed"
        self._cases[self._passes, self._failures] += 1
        if self._passes and self._failures:
            self._flaky[result.case.id] = None

    def repeats(self) -> Repeats:
        k = self._k
        n = sum(self._cases[passes, k - passes] for passes in range(k + 1))
        return Repeats(
            k=k,
            n=n,
            missing=self._cases.total() - n,
            pass_at_k=wilson((n - self._cases[0, k]) / n, n) if n else Estimate(),
            pass_all_k=wilson(self._cases[k, 0] / n, n) if n else Estimate(),
            flaky=tuple(self._flaky),
        )
