"""The few distribution functions that the intervals need, so that SciPy is not a dependency."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import count

TAIL = 0.025
Z = 1.959963984540054
_PRECISION = 1e-14


def binomial_at_most(k: int, n: int, chance: float) -> float:
    if k < 0 or k >= n:
        return float(k >= n)
    return _beta_share(1 - chance, n - k, k + 1)


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided. On discordant yes/no rows this is McNemar's test."""
    if abs(wins - losses) <= 1:
        return 1.0
    n, fewer = wins + losses, min(wins, losses)
    if n <= 200:  # in whole numbers, so that 0.25 is not shown as 0.2500000000000002
        return 2 * sum(math.comb(n, k) for k in range(fewer + 1)) / (1 << n)
    return 2 * binomial_at_most(fewer, n, 0.5)


@lru_cache(maxsize=256)
def t_critical(freedom: float) -> float:
    """Student's t with TAIL above it, for one degree of freedom or more."""
    return solve(
        lambda t: 1 - _beta_share(freedom / (freedom + t * t), freedom / 2, 0.5) / 2, 1 - TAIL, 1.9, 13
    )


def gamma_quantile(share: float, shape: float) -> float:
    """At scale 1, for a share that is no further out than TAIL."""
    reach = 3 * math.sqrt(shape) + 3
    return solve(lambda x: _gamma_share(x, shape), share, max(0, shape - reach), shape + reach)


def solve(rising: Callable[[float], float], goal: float, low: float, high: float) -> float:
    for _ in range(42):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < goal else (low, middle)
    return (low + high) / 2


def _gamma_share(x: float, shape: float) -> float:
    term = total = 1.0
    divisor = shape
    while term > total * _PRECISION:
        divisor += 1
        term *= x / divisor
        total += term
    return total * math.exp(shape * math.log(x) - x - math.lgamma(shape + 1))


def _beta_share(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function."""
    if not 0 < x < 1:
        return float(x >= 1)
    return _beta_tail(x, a, b) if x < (a + 1) / (a + b + 2) else 1 - _beta_tail(1 - x, b, a)


def _beta_tail(x: float, a: float, b: float) -> float:
    """By Lentz's continued fraction, which converges quickly below the distribution's middle."""
    fraction, c, d = 1.0, 1.0, 0.0
    for step in count(1):
        m = step // 2
        numerator = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = numerator * x / ((a + step - 1) * (a + step))
        c, d = 1 + term / c, 1 / (1 + term * d)
        fraction *= c * d
        if abs(c * d - 1) < _PRECISION:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
