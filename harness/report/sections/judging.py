"""How rows were judged: the items that failed, how far the judges agree, and where values are weighted."""

import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from harness.core.result import Verdict
from harness.core.text import shorten
from harness.metrics.agreement import weighted_kappa
from harness.metrics.metric import Metric
from harness.plan.rules import Rule
from harness.report.blocks import (
    EVERYWHERE,
    FILES,
    PAGE,
    TERMINAL,
    Block,
    Cell,
    Group,
    Table,
    Text,
    columns,
    count_cell,
    row_cell,
    share_cell,
)
from harness.report.filters import Filter, Places
from harness.report.row import Row
from harness.report.section import Report, Section
from harness.report.summary import JudgesOnPart, JudgingSummary, MemberFigures, Weighting
from harness.report.text import number, percent
from harness.store.store import RunFacts
from harness.verdicts.judgement import by_member

_MOST_ITEMS_KEPT, _MOST_ITEMS, _MOST_IDS = 2_000, 15, 8
_LONGEST_ITEM = 160
_MOST_SPLITS, _MOST_SPLITS_SHOWN = 100, 10


class FailedItems(Section):
    """Of the rows that pass too."""

    part = "problems"

    def start(self) -> None:
        self._rows = {checklist.name: Places(_MOST_ITEMS_KEPT) for checklist in self.plan.prompt.checklists}
        self._ids: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._total = Counter[str]()

    def add(self, row: Row) -> None:
        for name, rows in self._rows.items():
            grade = row.result.grades.get(name)
            for item in dict.fromkeys(shorten(each, _LONGEST_ITEM) for each in grade.hits) if grade else ():
                self._total[name] += 1
                rows.add(item, row.place)
                if item in rows and len(ids := self._ids[name, item]) <= _MOST_IDS:
                    ids[row.id] = None

    def filters(self) -> Iterator[Filter]:
        for name, rows in self._rows.items():
            yield Filter(f"item.{name}", name, rows.only(dict(rows.counts.most_common(_MOST_ITEMS))))

    def blocks(self, report: Report) -> Iterator[Block]:
        words = self.words
        for name, rows in self._rows.items():
            commonest = rows.counts.most_common(_MOST_ITEMS)
            lines = [
                (item, count_cell(n, {f"item.{name}": item}), self._listed(list(self._ids[name, item])))
                for item, n in commonest
            ]
            more = report.more("items", self._total[name] - sum(n for _, n in commonest))
            table = Table(columns(words, "item", "rows", "cases"), lines)
            yield Group(words.labelled(words("heading.failed_items"), name), [table, Text(more, "remark")])

    def _listed(self, ids: list[str]) -> Cell:
        text = self.words.listed(ids[:_MOST_IDS]) + " …" * (len(ids) > _MOST_IDS)
        return Cell(text, ids=ids if len(ids) <= _MOST_IDS else ())


class _Votes:
    """On one rule, rubric or checklist."""

    def __init__(self, name: str, least: float | None) -> None:
        self.name, self._least = name, least
        self._sums: dict[str, float] = defaultdict(float)
        self._passes = Counter[str]()
        self._pairs = Counter[tuple[float, float]]()
        self.n = self.unanimous = 0
        self.split_at = array("I")
        self._splits: list[tuple[tuple[bool, float, int], str, dict[str, float]]] = []

    def add(self, row: Row, verdicts: dict[str, Verdict]) -> None:
        stated = {judge: level for judge, v in verdicts.items() if (level := v.stated(self.name)) is not None}
        if len(stated) < len(verdicts):
            return
        self.n += 1
        passing = {judge for judge, level in stated.items() if level >= (self._least or 0) - 1e-9}
        self._passes.update(passing)
        for judge, verdict in verdicts.items():
            self._sums[judge] += verdict.expected.get(self.name, stated[judge])
        self._pairs.update(combinations(stated.values(), 2))
        first, *others = (verdict.fields[self.name] for verdict in verdicts.values())
        if all(other == first for other in others):
            self.unanimous += 1
            return
        self.split_at.append(row.place)
        rank = (0 < len(passing) < len(stated), max(stated.values()) - min(stated.values()), -self.n)
        keep = heapq.heappush if len(self._splits) < _MOST_SPLITS else heapq.heappushpop
        keep(self._splits, (rank, row.id, stated))

    @property
    def splits(self) -> list[tuple[str, dict[str, float]]]:
        """First where the judges differ on passing, then the furthest apart."""
        return [(case_id, stated) for _, case_id, stated in sorted(self._splits, reverse=True)]

    @property
    def figures(self) -> JudgesOnPart:
        members = {
            judge: MemberFigures(
                mean=total / self.n, passing=None if self._least is None else self._passes[judge] / self.n
            )
            for judge, total in self._sums.items()
        }
        return JudgesOnPart(
            n=self.n,
            members=members,
            unanimous=self.unanimous,
            kappa=weighted_kappa(list(self._pairs.elements())) if self._pairs else None,
            split=tuple(dict.fromkeys(case_id for case_id, _ in self.splits)),
        )


class Judges(Section):
    part = "judges"
    shown_in = EVERYWHERE

    def start(self) -> None:
        prompt, evaluator = self.plan.prompt, self.plan.settings.evaluator
        least: dict[str, float | None] = {rule.name: 1 for rule in prompt.judged_rules}
        least |= {rubric.name: rubric.pass_level for rubric in prompt.rubrics}
        least |= {checklist.name: checklist.pass_share for checklist in prompt.checklists}
        self._votes = [_Votes(*each) for each in least.items()] if len(self.plan.judges) > 1 else []
        weighted = [part.name for part in prompt.parts if not isinstance(part, Rule)]
        self._is_weighted = {name: Counter[bool]() for name in weighted if evaluator.scores == "expected"}

    def add(self, row: Row) -> None:
        if not (verdict := row.result.verdict):
            return
        for name, rows in self._is_weighted.items():
            if verdict.stated(name) is not None:
                rows[name in verdict.expected] += 1
        if self._votes and (verdicts := row.result.verdicts):
            has_members = len(self.plan.settings.evaluator.panel) > 1
            voters = by_member(verdicts, self.plan.judges) if has_members else verdicts
            for votes in self._votes:
                votes.add(row, voters)

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        expected = {
            name: Weighting(weighted=n[True], stated=n[False]) for name, n in self._is_weighted.items()
        }
        judges = {votes.name: votes.figures for votes in self._votes}
        return {"judging": JudgingSummary(judges=judges, expected=expected)} if judges or expected else {}

    def notes(self, facts: RunFacts) -> Iterator[str]:
        words, counts = self.words, self._is_weighted
        if not any(rows[False] for rows in counts.values()):
            return
        if not any(rows[True] for rows in counts.values()):
            yield words("note.no_probabilities")
            return
        mixed = (
            words("judges.mixed", name=name, n=n[False], total=n.total())
            for name, n in counts.items()
            if n[False]
        )
        yield words("note.some_probabilities", parts=words.listed(mixed))

    def remarks(self, metric: Metric | None) -> Iterator[str]:
        rows = (
            self._is_weighted.get(metric.subject or "") if metric and not metric.signature.is_rate else None
        )
        if rows and rows[True]:
            yield self.words("judges.weighted", n=rows[True], total=rows.total())

    def filters(self) -> Iterator[Filter]:
        splits = {votes.name: votes.split_at for votes in self._votes if votes.split_at}
        yield Filter("split", self.words("page.judges_split"), splits, menu="more")

    def blocks(self, report: Report) -> Iterator[Block]:
        cards = [Group(votes.name, list(self._card(votes)), "wide") for votes in self._votes if votes.n]
        yield Group(self.words("heading.judges"), cards, shown_in=FILES)
        for card in cards:
            title = self.words.labelled(self.words("heading.judges"), card.title)
            yield Group(title, card.blocks, shown_in=TERMINAL)

    def _card(self, votes: _Votes) -> Iterator[Block]:
        words, figures = self.words, votes.figures
        is_level = any(rubric.name == votes.name for rubric in self.plan.prompt.rubrics)

        def cell(value: float | None, is_level: bool = is_level) -> Cell:
            text = words("no_data") if value is None else number(value, 2) if is_level else percent(value)
            return Cell(text, value, is_figure=True)

        rows = [
            (name, cell(own.mean), cell(own.passing, False), votes.n) for name, own in figures.members.items()
        ]
        yield Table(columns(words, "judge", "mean", "passing", "n"), rows)
        kappa = words("no_data") if figures.kappa is None else number(figures.kappa, 2)
        share = share_cell(votes.unanimous, votes.n, words).text
        yield Text(
            words("judges.agreement", n=votes.unanimous, total=votes.n, share=share, kappa=kappa), "remark"
        )
        splits: list[tuple[Cell | str, ...]] = [
            (row_cell(case_id), *map(cell, stated.values()))
            for case_id, stated in votes.splits[:_MOST_SPLITS_SHOWN]
        ]
        yield Table([words("judges.split"), *figures.members], splits, shown_in=FILES)
        if (more := votes.n - votes.unanimous - len(splits)) > 0:
            yield Text(words("judges.more", n=more), "remark", shown_in=FILES & ~PAGE)
        if n := len(votes.split_at):
            yield Text(words("page.show_splits", n=n), "remark", rows={"split": votes.name}, shown_in=PAGE)
