"""The few rows, labels and words that a report quotes."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from harness.core.values import distinct
from harness.report.model import HitLine, LabelLine
from harness.report.row import Row

MOST_ROWS = 10
MOST_REPLIES = 50
_MOST_CODES = 50
_MOST_LINES = 20
_MOST_KEYS = 10_000


class _Ranked(NamedTuple):
    score: float
    fewer_reasons: int
    position: int
    row: Row


class Examples:
    def __init__(self) -> None:
        self.unmeasured: list[Row] = []
        self.unreadable: list[tuple[str, str]] = []
        self.unreadable_count = 0
        self._worst: list[_Ranked] = []
        self._worst_by_code: dict[str, _Ranked] = {}
        self._failures = 0

    def add(self, row: Row) -> None:
        result = row.result
        self.unreadable_count += len(result.unreadable)
        room = MOST_REPLIES - len(self.unreadable)
        self.unreadable += [(row.name, reply) for reply in result.unreadable[:room]]
        if result.status == "failed" and not result.case.is_known_failure:
            self._failures += 1
            self._rank(_Ranked(result.score or 0, -len(result.findings), self._failures, row))
        elif result.status in ("agent_error", "evaluator_error") and len(self.unmeasured) < MOST_ROWS:
            self.unmeasured.append(row)

    def _rank(self, ranked: _Ranked) -> None:
        if len(self._worst) < MOST_ROWS or ranked < self._worst[-1]:
            insort(self._worst, ranked)
            self._worst = _one_for_a_case(self._worst)
        for code in ranked.row.result.errors:
            if code in self._worst_by_code or len(self._worst_by_code) < _MOST_CODES:
                self._worst_by_code[code] = min(ranked, self._worst_by_code.get(code, ranked))

    def worst(self, codes: Iterable[str]) -> list[Row]:
        """The worst row of each code comes before a second of any, so that no problem goes unseen."""
        of_codes = [self._worst_by_code[code] for code in codes if code in self._worst_by_code]
        return [ranked.row for ranked in sorted(_one_for_a_case([*of_codes, *self._worst]))]


def _one_for_a_case(rows: Iterable[_Ranked]) -> list[_Ranked]:
    by_case: dict[str, _Ranked] = {}
    for ranked in rows:
        by_case.setdefault(ranked.row.id, ranked)
    return list(by_case.values())[:MOST_ROWS]


class WordCounts:
    """The labels that answers lacked or added, and the listed words that Checks found."""

    def __init__(self) -> None:
        self._missing: Counter[tuple[str, str]] = Counter()
        self._extra: Counter[tuple[str, str]] = Counter()
        self._hits: Counter[tuple[str, str]] = Counter()

    def add(self, row: Row) -> None:
        for field, (missing, extra) in row.wrong_labels.items():
            _count(self._missing, field, missing)
            _count(self._extra, field, extra)
        for rule, hits in row.hits.items():
            _count(self._hits, rule, distinct(hits))

    def labels(self) -> list[LabelLine]:
        commonest = (self._missing + self._extra).most_common(_MOST_LINES)
        return [LabelLine(*key, self._missing[key], self._extra[key]) for key, _ in commonest]

    def hits(self) -> list[HitLine]:
        return [HitLine(*key, rows) for key, rows in self._hits.most_common(_MOST_LINES)]


def _count(counts: Counter[tuple[str, str]], name: str, found: Iterable[str]) -> None:
    for key in ((name, word) for word in found):
        if key in counts or len(counts) < _MOST_KEYS:
            counts[key] += 1
