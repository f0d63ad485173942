"""A leaderboard's cases as its page lists them, and the counts that lead to them."""

from collections.abc import Iterable, Iterator, Sequence

from harness.core.result import Result
from harness.features.compare.compare import paired_tally
from harness.features.compare.side_by_side import SideBySide, sameness, telling_rows
from harness.features.experiments.leaderboard import Leaderboard
from harness.metrics.measures import measure_of
from harness.plan.matrix import ranking_metric
from harness.plan.plan import Plan
from harness.report.blocks import Block, Cell, Table, Text, count_cell
from harness.report.filters import Filter, Link, Places
from harness.report.words import Words

Case = Sequence[Sequence[Result]]
"""Each variant's repeats of it, in the leaderboard's order."""

_OUTCOMES = {1: "better", 0: "alike", -1: "worse"}
_COUNTS = (*_OUTCOMES.values(), "unmeasured")


class RankedRows:
    def __init__(self, plan: Plan, board: Leaderboard, words: Words) -> None:
        self._plan, self._variants, self._words = plan, board.variants, words
        self._measure = measure_of(ranking_metric(plan, board.rank_by))
        self._places, self._counted, self._split = Places(), Places(), list[str]()

    def of(self, cases: Iterable[Case]) -> Iterator[SideBySide]:
        leader = self._variants[0]
        tallies = [paired_tally((), leader.stopped_early, each.stopped_early) for each in self._variants]
        ran = (case for case in cases if any(r.status != "pending" for repeats in case for r in repeats))
        for place, case in enumerate(ran):
            for rank, (repeats, tally) in enumerate(zip(case, tallies, strict=True), 1):
                if (outcome := tally.outcome(case[0], repeats)) is not None:
                    self._places.add(f"{rank}.{_OUTCOMES[outcome]}", place)
                elif not any(result.is_measured for result in repeats):
                    self._places.add(f"{rank}.unmeasured", place)
                for _ in range(max(self._measure.observe(result).n for result in repeats)):
                    self._counted.add(str(rank), place)
            sides = telling_rows(case, self._plan, self._words)
            if is_split := len({row.result.status for row in sides if row.result.is_measured}) > 1:
                self._split.append(sides[0].id)
            yield SideBySide(sides, case, "split" if is_split else sameness(case), is_split)

    def filters(self) -> list[Filter]:
        labels = {
            f"{rank}.{count}": self._words.labelled(each.name, self._words(f"board.cases.{count}"))
            for rank, each in enumerate(self._variants, 1)
            for count in _COUNTS
        }
        names = {str(rank): each.name for rank, each in enumerate(self._variants, 1)}
        return [
            Filter("variant", self._words("board.variant"), self._places, labels=labels),
            Filter("counted", self._words("board.cases.counted"), self._counted, labels=names, counts="n"),
        ]

    def behind_n(self, rank: int) -> Link | None:
        """None where the runs share no case, and each is ranked on cases that the page lacks."""
        return {"counted": str(rank)} if str(rank) in self._counted else None

    def blocks(self) -> Iterator[Block]:
        """Once the rows have passed."""
        words = self._words
        if not self._places:
            return

        def cell(rank: int, count: str) -> Cell:
            if rank == 1 and count != "unmeasured":
                return Cell(is_figure=True)
            value = f"{rank}.{count}"
            return count_cell(len(self._places.get(value, ())), {"variant": value})

        rows: list[list[Cell | str]] = [
            [f"{rank}. {each.name}", *(cell(rank, count) for count in _COUNTS)]
            for rank, each in enumerate(self._variants, 1)
        ]
        yield Table([words("board.variant"), *(words(f"board.cases.{count}") for count in _COUNTS)], rows)
        if split := self._split:
            yield Text(words("board.cases.split", n=len(split)), rows={"change": "split"}, ids=split)
