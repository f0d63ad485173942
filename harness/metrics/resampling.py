"""Swaps cases between two runs, or leaves them out of both, and measures again."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from harness.metrics.method import Method
from harness.metrics.observation import Both
from harness.metrics.weighted import Array, by_group, statistic

SEED = 0
JACKKNIFE_GROUPS = 200
_MOST_ENUMERATED = 12
_NUMBERS_AT_ONCE = 2**17


class Swaps:
    """Rows of bits that say which of `cases` change runs. The first row swaps none: it is what was seen."""

    def __init__(self, cases: Array) -> None:
        self.cases = cases
        if len(cases) <= _MOST_ENUMERATED:
            self._bits = np.arange(2 ** len(cases), dtype="<u2")[:, None].view(np.uint8)
        else:
            shape = 4000 if len(cases) <= 2000 else 1000, len(cases) // 8 + 1
            self._bits = np.random.default_rng(SEED).integers(256, size=shape, dtype=np.uint8)
            self._bits[0] = 0

    def __len__(self) -> int:
        return len(self._bits)

    def __getitem__(self, rows: slice) -> Array:
        return np.unpackbits(self._bits[rows], axis=1, bitorder="little")


class Resampler:
    """Holds an entry for each distinct unit of each case, with how often each run has it."""

    def __init__(self, method: Method, cases: Sequence[Both]) -> None:
        codes: dict[Any, int] = {}
        entries = []
        for case, (a, b) in enumerate(cases):
            in_a, in_b = Counter(a), Counter(b)
            entries += [(case, codes.setdefault(u, len(codes)), in_a[u], in_b[u]) for u in in_a | in_b]
        self._case, self._unit, self._in_a, self._in_b = np.array(entries).T
        self._a, self._b = (np.bincount(self._unit, times) for times in (self._in_a, self._in_b))
        self._statistic = statistic(method, list(codes))
        self._differs = self._in_a != self._in_b
        self.differing = np.unique(self._case[self._differs])

    def swapped(self, swaps: Swaps) -> Array:
        """The change under each row of swaps; 0 where either run is left without a value."""
        columns = np.searchsorted(swaps.cases, self._case[self._differs])
        units, gains = self._unit[self._differs], (self._in_b - self._in_a)[self._differs].astype(float)

        def counts(rows: slice) -> tuple[Array, Array]:
            moved = by_group(swaps[rows].take(columns, 1) * gains, units, len(self._a))
            return self._a + moved, self._b - moved

        return np.nan_to_num(self._deltas(counts, len(swaps), len(swaps.cases) + len(units)))

    def jackknife_variance(self) -> float:
        """Of the change, leaving out one case at a time, or one of 200 groups. NaN if it hangs on one."""
        cases, place = np.unique(self._case, return_inverse=True)
        size = min(len(cases), JACKKNIFE_GROUPS)
        group = np.random.default_rng(SEED).permutation(len(cases))[place] % size

        def counts(rows: slice) -> tuple[Array, Array]:
            kept = group != np.arange(size)[rows, None]
            a, b = (by_group(kept * times, self._unit, len(self._a)) for times in (self._in_a, self._in_b))
            return a, b

        return float(self._deltas(counts, size, len(group)).var() * (size - 1))

    def _deltas(self, counts: Callable[[slice], tuple[Array, Array]], rows: int, width: int) -> Array:
        step = max(1, _NUMBERS_AT_ONCE // max(width, len(self._a)))
        batches = (counts(slice(start, start + step)) for start in range(0, rows, step))
        with np.errstate(all="ignore"):
            return np.concatenate([self._statistic(b) - self._statistic(a) for a, b in batches])
