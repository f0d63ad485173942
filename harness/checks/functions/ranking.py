"""Holds a ranked list, such as the passages that were retrieved, against the relevant ones."""

from collections.abc import Iterable
from math import log2
from typing import Any

from harness.checks.functions import function
from harness.checks.functions.text import as_words
from harness.core.strict_json import as_text
from harness.core.values import as_number, label


@function(
    "`recall_at(expected, got, k)`: the share of the expected ids among the first `k` of the list `got`. "
    "Without `k`, among all.",
    only_called=True,
)
def recall_at(expected: Any, got: Any, k: Any = None) -> float:
    gains = gains_of(expected)
    return sum(map(bool, _ranked_gains(gains, got)[: _depth(k)])) / len(gains)


@function(
    "`reciprocal_rank(expected, got)`: 1 over the rank of the first expected id, or 0. Its mean is the MRR.",
    only_called=True,
)
def reciprocal_rank(expected: Any, got: Any) -> float:
    ranked = _ranked_gains(gains_of(expected), got)
    return next((1 / rank for rank, gain in enumerate(ranked, 1) if gain), 0.0)


@function(
    "`ndcg(expected, got, k)`: the discounted gain of the first `k`, as a share of the best possible. "
    '`expected` lists ids, or gives each its gain: `{"a": 3, "b": 1}`. An id that comes again gains nothing.',
    only_called=True,
)
def ndcg(expected: Any, got: Any, k: Any = None) -> float:
    gains, depth = gains_of(expected), _depth(k)
    best = sorted(gains.values(), reverse=True)
    return _discounted(_ranked_gains(gains, got)[:depth]) / _discounted(best[:depth])


def gains_of(expected: Any) -> dict[str, float]:
    """By id, of those that are relevant."""
    given = expected if isinstance(expected, dict) else dict.fromkeys(_ids(expected), 1)
    gains: dict[str, float] = {}
    for name, written in given.items():
        if (gain := as_number(written)) is None or gain < 0:
            raise ValueError(f"the gain of {name} must be a number, 0 or more")
        gains |= {label(name): gain} if gain else {}
    if not gains:
        raise ValueError("no id is expected")
    return gains


def _ranked_gains(gains: dict[str, float], got: Any) -> list[float]:
    if isinstance(got, set):
        raise TypeError("a set has no order")
    unseen = dict(gains)
    return [unseen.pop(name, 0) for name in _ids(got)]


def _ids(given: Any) -> list[str]:
    """As labels, so that a sheet's 7 is an answer's "7"."""
    listed = as_words(given)
    for each in listed:
        if each is None or isinstance(each, dict | list):
            raise TypeError(f"{as_text(each)[:40]} is no id")
    return list(map(label, listed))


def _depth(k: Any) -> int | None:
    if k is None:
        return None
    if (number := as_number(k)) is None or number < 1 or number % 1:
        raise ValueError("k must be a whole number, 1 or more")
    return int(number)


def _discounted(gains: Iterable[float]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains, 1))
