"""One case in several runs, as a row of a comparison's or a leaderboard's page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from harness.core.result import Result
from harness.plan.plan import Plan
from harness.report.render.embedded import Thumbnails
from harness.report.render.records import Keeper, side_of
from harness.report.row import Row
from harness.report.text import printable
from harness.report.words import Words

Repeats = Sequence[Result]


@dataclass(frozen=True)
class SideBySide:
    sides: Sequence[Row]
    """The repeat of each run that it opens on."""
    repeats: Sequence[Repeats]
    change: str
    is_urgent: bool
    given: dict[str, Any] = field(default_factory=dict)

    def add_to(self, records: Keeper, pictures: Thumbnails | None = None) -> None:
        """In `repeats`, the one that stands in `sides` is null. The others' transcripts follow theirs."""
        others = [
            [None if result is row.result else Row(result, row.plan, row.words) for result in repeats]
            for row, repeats in zip(self.sides, self.repeats, strict=True)
        ]
        given = {"name": printable(self.sides[0].id), "change": self.change, **self.given}
        if rows := [row for repeats in others for row in repeats if row]:
            given["repeats"] = [[row and side_of(row, is_compared=True) for row in each] for each in others]
        records.add(self.sides, rows, is_urgent=self.is_urgent, **given)
        if pictures is not None:
            for row in self.sides:
                pictures.add(row.result.case, is_urgent=self.is_urgent)


def telling_rows(runs: Sequence[Repeats], plan: Plan, words: Words, ahead: int | None = None) -> list[Row]:
    """The repeat of each run that shows how they differ: the best of one that is ahead, else the worst."""
    measured = [[result for result in repeats if result.is_measured] or repeats for repeats in runs]
    means = [_mean_rank(repeats) for repeats in measured]
    if ahead is None and len(set(means)) == 1:
        chosen = _alike(measured)
    else:
        is_ahead = [mean == max(means) if ahead is None else n == ahead for n, mean in enumerate(means)]
        chosen = [(max if up else min)(each, key=_rank) for each, up in zip(measured, is_ahead, strict=True)]
    return [Row(result, plan, words) for result in chosen]


def _alike(runs: Sequence[Repeats]) -> list[Result]:
    """Of runs that did equally well: each one's median repeat, or its equal that says something else."""
    shared = set.intersection(*({_said(result) for result in repeats} for repeats in runs))
    medians = [sorted(map(_rank, repeats))[len(repeats) // 2] for repeats in runs]
    return [
        min((r for r in repeats if _rank(r) == median), key=lambda r: _said(r) in shared)
        for repeats, median in zip(runs, medians, strict=True)
    ]


def sameness(runs: Sequence[Repeats]) -> str:
    answers = {frozenset(_said(result) for result in repeats if result.answer) for repeats in runs}
    return "different" if len(answers - {frozenset()}) > 1 else "same"


def _said(result: Result) -> str:
    return repr(result.answer and (result.answer.text, result.answer.calls))


def _rank(result: Result) -> tuple[bool, float]:
    return result.status == "passed", result.score or 0


def _mean_rank(repeats: Repeats) -> tuple[float, ...]:
    return tuple(round(fmean(column), 9) for column in zip(*map(_rank, repeats), strict=True))
