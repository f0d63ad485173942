"""Tries every condition on every error, and keeps what a min-p permutation test lets stand."""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.core.values import Keys, label
from harness.features.patterns.search import (
    ANSWER_ROOTS,
    COMPARED,
    FEWEST,
    Feature,
    Features,
    Pattern,
    Quantity,
    Source,
    literal,
)

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_MOST_CUTS = 32
_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Condition:
    path: Keys
    text: str
    holds: Callable[[Rows], Mask]
    complexity: float = 0
    """Of two conditions that pick the same rows, the simpler is shown."""
    is_threshold: bool = False

    @property
    def kind(self) -> int:
        """The plainest first: a category, then a category's negation or a code, then a threshold."""
        return 2 if self.is_threshold else self.complexity > 0


def conditions_of(path: Keys, feature: Feature, row_count: int) -> Iterator[Condition]:
    name = ".".join(path)
    present = partial(_are_among, feature.present)
    if len(feature.present) <= row_count - FEWEST:
        yield Condition(path, f"{name} == null", lambda rows: ~present(rows), 2)
    for signs, rows_by_label in ((("{0} == {1}", "{0} != {1}"), feature.labels), (_MEMBER, feature.members)):
        for value, rows in rows_by_label.items():
            if len(rows) >= FEWEST:
                has = partial(_are_among, rows)
                yield Condition(path, signs[0].format(name, literal(value)), has)
                yield Condition(path, signs[1].format(name, literal(value)), partial(_lacks, present, has), 3)
    yield from _thresholds(path, name, feature.numbers, row_count)
    if not _is_category(feature):
        yield from _thresholds(path, f"len({name})", feature.lengths, row_count)


_MEMBER = ("{1} in {0}", "{1} not in {0}")


def _is_category(feature: Feature) -> bool:
    """The length of a category's name means nothing."""
    labelled = sum(map(len, feature.labels.values()))
    return len(feature.labels) <= _MOST_CATEGORIES and labelled == len(feature.lengths.rows)


def _are_among(ordered: "array[int]", rows: Rows) -> Mask:
    """A mask of all rows for each label would outweigh the rows themselves."""
    known = np.asarray(ordered)
    found: Mask = known.take(known.searchsorted(rows.astype(known.dtype)), mode="clip") == rows
    return found


def _lacks(present: Callable[[Rows], Mask], has: Callable[[Rows], Mask], rows: Rows) -> Mask:
    return present(rows) & ~has(rows)


def _thresholds(path: Keys, name: str, quantity: Quantity, row_count: int) -> Iterator[Condition]:
    if len(quantity.rows) < FEWEST:
        return
    values = np.full(row_count, np.nan)
    values[np.asarray(quantity.rows)] = quantity.values
    steps = _steps(np.sort(quantity.values).tolist())

    def condition(sign: str, test: Any, limit: float, complexity: float) -> Condition:
        text = f"{name} {sign} {label(limit)}"
        return Condition(path, text, lambda rows: test(values[rows], limit), complexity, len(steps) > 2)

    for low, high in pairwise(steps):
        cut, step = _roundest(low, high)
        complexity = 1 - math.atan(step) / 2 + (name != ".".join(path))
        yield condition("<", np.less, cut, complexity)
        yield condition(">=", np.greater_equal, cut, complexity)
    # A few whole numbers may be codes, whose order means nothing.
    if len(steps) <= _MOST_CATEGORIES / 2 and all(step.is_integer() for step in steps):
        yield from (condition("==", np.equal, step, 2) for step in steps[1:-1])


def _steps(ordered: list[float]) -> list[float]:
    """Every value, or where they are many, some that are evenly spread over the rows."""
    steps = list(dict.fromkeys(ordered))
    if len(steps) <= 2 * _MOST_CUTS:
        return steps
    places = (i * (len(ordered) - 1) // _MOST_CUTS for i in range(_MOST_CUTS + 1))
    return list(dict.fromkeys(ordered[place] for place in places))


def _roundest(low: float, high: float) -> tuple[float, float]:
    """The roundest number above `low` and up to `high`, and the step of which it is a multiple."""
    power = math.floor(math.log10(max(high - low, 1e-100)))
    for exponent in (power + 2, power + 1, power):
        for step in (10.0**exponent, 10.0**exponent / 2):
            cut = float(round(math.floor(high / step + 1e-9) * step, 1 - exponent))
            if low < cut <= high:
                return cut, step
    return high, 0


_PROXY_CORRELATION = 0.94
"""The correlation from which two conditions are one: at 55 rows, they differ in one row at most."""
_SHORTEST_TAIL = 0.2
"""Two quantities that merely go together often share their few most extreme rows."""


def may_be_offered(source: Source, conditions: Sequence[Condition], held: Mask) -> Mask:
    """`held` has a line for each condition and a column for each row."""
    paths = {condition.path for condition in conditions}
    defining = {path for path in paths if any(_overlap(path, read) for read in source.reads)}
    barred = defining | {path for path in paths if path[0] == COMPARED}
    if source.is_about_the_case_only:
        barred |= {path for path in paths if _is_of_the_answer(path)}
    # An input that decides the answer is a cause. Only another part of the answer can be a proxy for it.
    for side in (True, False):
        paths_of_side = {path for path in paths if _is_of_the_answer(path) == side}
        barred |= _proxies(defining & paths_of_side, paths_of_side - barred, conditions, held)
    return np.array([condition.path not in barred for condition in conditions], dtype=bool)


def _overlap(a: Keys, b: Keys) -> bool:
    return a[: len(b)] == b[: len(a)]


def _is_of_the_answer(path: Keys) -> bool:
    return path[0] in (*ANSWER_ROOTS, COMPARED)


def _proxies(
    originals: set[Keys], others: set[Keys], conditions: Sequence[Condition], held: Mask
) -> set[Keys]:
    rows, counts = held.shape[1], held.sum(axis=1)
    smaller_side = np.minimum(counts, rows - counts)
    varied = [(i, condition) for i, condition in enumerate(conditions) if smaller_side[i] >= FEWEST]
    others_at = [i for i, condition in varied if condition.path in others]
    originals_at = [
        i
        for i, condition in varied
        if condition.path in originals
        and not (condition.is_threshold and smaller_side[i] < _SHORTEST_TAIL * rows)
    ]
    if not others_at or not originals_at:
        return set()
    both = held[others_at].astype(np.float32) @ held[originals_at].astype(np.float32).T
    shares = counts / rows
    spreads = np.sqrt(shares * (1 - shares))
    covariance = both / rows - np.outer(shares[others_at], shares[originals_at])
    likeness = np.abs(covariance / np.outer(spreads[others_at], spreads[originals_at])).max(axis=1)
    return {
        conditions[i].path
        for i, alike in zip(others_at, likeness, strict=True)
        if alike >= _PROXY_CORRELATION
    }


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

    def mixed_classes(self) -> list[int]:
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


_MOST_CASES_A_SIDE = 1000
"""Past this many failing or passing cases, a sample is tested. Counts are always of all rows."""
_MOST_CELLS_A_SIDE = 1_000_000
"""Cases times conditions. A very wide sheet gets a smaller sample."""
_MOST_ROWS_A_CASE = 5
_CLASS_PENALTY = 2
"""Taken from G where one class is searched alone: those many searches should not blunt the main one."""
_CASES_A_CLASS = 8
_MOST_CLASSES_APART = 4
_SAME_FAILURES = 0.9
_SAME_ROWS = 0.75
"""Two conditions cover the same rows where these shares of what either picks are picked by both."""
_MOST_OTHERS = 3
_STILL_STRONG = 7.9
"""G for a one-sided p of 0.0025: what a condition must keep once a stronger one's cases are set aside."""


@dataclass(frozen=True)
class Candidate:
    strength: float
    condition: Condition
    truth: int | None
    """The one class that was searched."""
    others: tuple[Condition, ...]
    """On other fields, and covering the same rows."""


class ErrorTest:
    """One error of one source, against every condition that may be offered for it."""

    def __init__(
        self,
        source: Source,
        code: str,
        conditions: Sequence[Condition],
        row_cases: Rows,
        random: np.random.Generator,
    ) -> None:
        self._source, self._code = source, code
        self._rows = np.asarray(source.rows, dtype=np.intp)
        self._row_cases = row_cases[self._rows]
        self._failed = np.zeros(len(self._rows), dtype=bool)
        self._failed[np.searchsorted(self._rows, source.failures[code])] = True
        self._classes = np.asarray(source.row_classes, dtype=np.intp)
        if len(source.classes) > max(2, np.count_nonzero(np.bincount(self._row_cases)) / _CASES_A_CLASS):
            self._classes = np.zeros_like(self._classes)
        sample = self._sample(min(_MOST_CASES_A_SIDE, _MOST_CELLS_A_SIDE // len(conditions)), random)
        held = np.array([condition.holds(self._rows[sample]) for condition in conditions])
        offered = _distinct(held, may_be_offered(source, conditions, held))
        self._conditions = [[conditions[i] for i in twins] for twins in offered]
        cases = self._by_case(sample, held[[twins[0] for twins in offered]])
        self._cases = cases.only(np.isin(cases.classes, cases.mixed_classes()))

    def _sample(self, cases_a_side: int, random: np.random.Generator) -> Rows:
        """Places among the source's rows, with the rows of a case side by side."""
        rows, failures = np.bincount(self._row_cases), np.bincount(self._row_cases, self._failed)
        chosen = np.zeros(len(rows), dtype=bool)
        for side in (failures > 0, (rows > 0) & (failures == 0)):
            chosen[random.permutation(np.flatnonzero(side))[:cases_a_side]] = True
        places = np.flatnonzero(chosen[self._row_cases])
        places = places[np.argsort(self._row_cases[places], kind="stable")]
        cases = self._row_cases[places]
        sample: Rows = places[np.arange(len(places)) - np.searchsorted(cases, cases) < _MOST_ROWS_A_CASE]
        return sample

    def _by_case(self, sample: Rows, held: Mask) -> Cases:
        starts = np.flatnonzero(np.diff(self._row_cases[sample], prepend=-1))
        repeats = np.diff(starts, append=len(sample)).astype(np.float32)

        def shares(flags: Mask) -> Shares:
            sums = np.add.reduceat(flags.astype(np.float32), starts, axis=-1)
            return np.asarray(sums / repeats, dtype=np.float32)

        return Cases(shares(held), shares(self._failed[sample]), self._classes[sample[starts]])

    def _scopes(self) -> Iterator[tuple[int | None, Mask]]:
        """All classes together, and each apart: what makes a wrong yes seldom makes a wrong no."""
        classes = self._cases.mixed_classes() if self._conditions else []
        if len(classes) > 1:
            yield None, np.ones(len(self._cases.failed), dtype=bool)
        if len(classes) <= _MOST_CLASSES_APART:
            for truth in classes:
                yield truth if np.ptp(self._classes) else None, self._cases.classes == truth

    def by_chance(self, times: int, random: np.random.Generator) -> Shares:
        """The greatest strength that the search finds, in each shuffle of the error."""
        shuffled, best = self._cases.shuffled(times, random), np.zeros(times, dtype=np.float32)
        for _, scope in self._scopes():
            found = self._cases.only(scope).best_strengths(shuffled[scope])
            best = np.maximum(best, found - _penalty(scope))
        return best

    def candidates(self, least: float) -> Iterator[Candidate]:
        """Strongest first. Each holds even among the cases that those before it leave unexplained."""
        scopes = dict(self._scopes())
        strengths = {
            truth: self._cases.only(scope).strengths() - _penalty(scope) for truth, scope in scopes.items()
        }
        unexplained = np.ones(len(self._cases.failed), dtype=bool)
        while strengths:
            best = max(strengths, key=lambda truth: strengths[truth].max())
            if strengths[best].max() <= least:
                return
            alike = self._alike(strengths[best], scopes[best], least)
            yield (candidate := self._plainest(alike, strengths[best], best))
            unexplained &= ~(scopes[best] & (self._cases.held[alike[0]] > 0))
            named = [each for i in alike for each in self._conditions[i]]
            paths = {each.path for each in named if each.is_threshold}
            # A second threshold on one quantity only says the first again.
            is_redundant = np.array(
                [first.is_threshold and first.path in paths for first, *_ in self._conditions]
            )
            is_redundant[alike] = True
            for truth, scope in scopes.items():
                rest = self._cases.only(scope & unexplained)
                strengths[truth] *= rest.strengths() >= _STILL_STRONG
                if candidate.truth is None or truth in (None, candidate.truth):
                    strengths[truth][is_redundant] = 0

    def _alike(self, strengths: Shares, scope: Mask, least: float) -> list[int]:
        """The strongest condition, and after it those that beat chance too and cover the same rows."""
        strong = np.flatnonzero(strengths > least)
        strong = strong[np.argsort(-strengths[strong], kind="stable")]
        held, failed = self._cases.held[strong][:, scope], self._cases.failed[scope]
        both, either = np.minimum(held, held[0]), np.maximum(held, held[0])
        is_alike = (both @ failed >= _SAME_FAILURES * (either @ failed)) & (
            both.sum(1) >= _SAME_ROWS * either.sum(1)
        )
        alike: list[int] = strong[is_alike].tolist()
        return alike

    def _plainest(self, alike: list[int], strengths: Shares, truth: int | None) -> Candidate:
        rivals = [(condition, float(strengths[i])) for i in alike for condition in self._conditions[i]]
        by_path: dict[Keys, tuple[Condition, float]] = {}
        for rival in sorted(rivals, key=lambda rival: rival[0].kind):
            by_path.setdefault(rival[0].path, rival)
        (plainest, strength), *others = by_path.values()
        return Candidate(strength, plainest, truth, tuple(other for other, _ in others[:_MOST_OTHERS]))

    def pattern(self, candidate: Candidate, ids: Sequence[str], p: float) -> Pattern:
        condition = candidate.condition
        scope = np.ones_like(self._failed) if candidate.truth is None else self._classes == candidate.truth
        held = condition.holds(self._rows) & scope
        hits = held & self._failed
        return Pattern(
            code=self._code,
            subject=self._source.subject,
            among=None if candidate.truth is None else list(self._source.classes)[candidate.truth] or None,
            condition=condition.text,
            others=tuple(other.text for other in candidate.others),
            ids=tuple(ids[case] for case in dict.fromkeys(self._row_cases[hits].tolist())),
            places=tuple(self._rows[hits].tolist()),
            hits=int(hits.sum()),
            failures=int((self._failed & scope).sum()),
            rows_with=int(held.sum()),
            rows_without=int((scope & ~held).sum()),
            p=p,
        )


def _penalty(scope: Mask) -> int:
    return 0 if scope.all() else _CLASS_PENALTY


def _distinct(held: Mask, allowed: Mask) -> list[list[int]]:
    """Each set of conditions that pick just the same rows."""
    counts = held.sum(axis=1)
    useful = np.flatnonzero(allowed & (counts >= FEWEST) & (counts <= held.shape[1] - FEWEST))
    twins: dict[bytes, list[int]] = {}
    for i in useful.tolist():
        twins.setdefault(held[i].tobytes(), []).append(i)
    return list(twins.values())


_SEED = 0
_SHUFFLES = 499
_LEVEL = 0.06
_MOST_PATTERNS = 8
_SAME_CASES = 0.8


def strongest_patterns(
    errors: Sequence[tuple[Source, str]], features: Features, row_cases: Sequence[int], ids: Sequence[str]
) -> list[Pattern]:
    conditions = [
        condition
        for path, feature in features.by_path.items()
        for condition in conditions_of(path, feature, len(row_cases))
    ]
    if not conditions:
        return []
    conditions.sort(key=lambda condition: condition.complexity)
    random, cases = np.random.default_rng(_SEED), np.asarray(row_cases, dtype=np.intp)
    tests = [ErrorTest(source, code, conditions, cases, random) for source, code in errors]
    by_chance = np.sort(np.max([test.by_chance(_SHUFFLES, random) for test in tests], axis=0))
    # The margin keeps a tie from passing on the strength of its rounding.
    by_chance = by_chance * 1.0001 + 0.001
    least = float(by_chance[-int(_LEVEL * (_SHUFFLES + 1))])
    candidates = [(candidate, test) for test in tests for candidate in test.candidates(least)]
    patterns: list[Pattern] = []
    for candidate, test in sorted(candidates, key=lambda found: -found[0].strength):
        p = (1 + int((by_chance >= candidate.strength).sum())) / (_SHUFFLES + 1)
        pattern = test.pattern(candidate, ids, p)
        if pattern.rate_with > pattern.rate_without and not any(_repeats(pattern, x) for x in patterns):
            patterns.append(pattern)
    return patterns[:_MOST_PATTERNS]


def _repeats(pattern: Pattern, stronger: Pattern) -> bool:
    shared = len(set(pattern.ids) & set(stronger.ids))
    return pattern.code == stronger.code and shared >= _SAME_CASES * len(pattern.ids)
