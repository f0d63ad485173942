"""How strongly conditions go with an error, and how strongly the best of them would by chance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.analysis.patterns.conditions import FEWEST, Mask, Rows

Shares = NDArray[np.float32]

_WEAK = 3
"""The chi-square below which a table counts for nothing."""
_SIGNS = np.array([[1], [1], [-1], [-1]], dtype=np.float32)


@dataclass(frozen=True)
class Cases:
    """A case counts once. Where its repeats differ, it has a share of the error or of a condition."""

    held: Shares
    """A line for each condition, a column for each case."""
    failed: Shares
    classes: Rows

    def only(self, kept: Mask) -> "Cases":
        return Cases(self.held[:, kept], self.failed[kept], self.classes[kept])

    def open_classes(self) -> list[int]:
        """A class in which all cases fare alike holds no evidence."""
        return [c for c in sorted(set(self.classes.tolist())) if np.ptp(self.failed[self.classes == c]) > 0]

    def shuffled(self, times: int, random: np.random.Generator) -> Shares:
        """A column for each shuffle. Errors move only between cases of one class."""
        failed = np.empty((len(self.failed), times), dtype=np.float32)
        for c in sorted(set(self.classes.tolist())):
            members = self.classes == c
            failed[members] = random.permuted(np.tile(self.failed[members], (times, 1)), axis=1).T
        return failed

    def strengths(self) -> Shares:
        return self._strengths(self.held @ self.failed)

    def best_strengths(self, shuffled: Shares) -> Shares:
        """The min-p test's statistic, for each shuffle."""
        best: Shares = self._strengths(shuffled.T @ self.held.T).max(axis=1)
        return best

    def _strengths(self, hits: Shares) -> Shares:
        """The likelihood ratio G of each 2x2 table, corrected for continuity.

        It orders tables much as Fisher's one-sided p does (G is about z squared), and unlike that p
        it takes an expectation that allows for the classes.
        """
        cases, failures, sizes = len(self.failed), self.failed.sum(), self.held.sum(axis=1)
        class_rates = np.bincount(self.classes, self.failed) / np.maximum(np.bincount(self.classes), 1)
        expected = self.held @ class_rates[self.classes].astype(np.float32)
        rest = cases - sizes - failures + expected
        table = np.maximum([expected, rest, sizes - expected, failures - expected], 1e-6)
        # Logarithms are dear, and most tables are plainly weak.
        least_excess = np.sqrt(_WEAK / (1 / table).sum(axis=0))
        least_hits = np.maximum(expected + 0.5 + least_excess, FEWEST)
        notable = np.nonzero(hits >= np.where(sizes <= cases - FEWEST, least_hits, np.inf))
        table = table[:, notable[-1]]
        observed = np.maximum(table + _SIGNS * (hits[notable] - table[0] - 0.5), 1e-6)
        g = np.zeros_like(hits)
        g[notable] = 2 * (observed * np.log(observed / table)).sum(axis=0)
        return g
