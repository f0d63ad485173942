"""Paired yes/no rows, of which only those that differ are evidence."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from harness.metrics.distributions import Z, sign_test
from harness.metrics.observation import Both

FEWEST_CASES = 6
"""With fewer, even a change in every case has a two-sided p above 5%."""
ERRORS_TO_DETECT = Z + 0.8416
"""The standard errors by which a change is found four times in five."""


class Discordance(NamedTuple):
    wins: int
    losses: int
    n: int

    @classmethod
    def of(cls, cases: Sequence[Both]) -> "Discordance | None":
        """None unless each case that has units has just one in each run."""
        rows = [(a, b) for a, b in cases if a or b]
        if any(len(a) != 1 or len(b) != 1 for a, b in rows):
            return None
        return cls(sum(b > a for a, b in rows), sum(b < a for a, b in rows), len(rows))

    @property
    def p(self) -> float:
        return sign_test(self.wins, self.losses)

    @property
    def bounds(self) -> tuple[float, float]:
        """Bonett and Price: Wald's interval, with one more win and one more loss."""
        n = self.n + 2
        centre = (self.wins - self.losses) / n
        reach = Z * math.sqrt(((self.wins + self.losses + 2) / n - centre**2) / n)
        return max(-1.0, centre - reach), min(1.0, centre + reach)

    @property
    def detectable(self) -> float | None:
        if self.n < FEWEST_CASES:
            return None
        return min(1.0, detectable_in_steps(2 * min(self.wins, self.losses) / self.n**2, 1 / self.n))


def detectable_in_steps(variance: float, step: float) -> float:
    """For a measure that moves by whole rows, where a change brings a variance of its own: change × step."""
    half = ERRORS_TO_DETECT**2 * step / 2
    return half + math.sqrt(half * half + ERRORS_TO_DETECT**2 * variance)
