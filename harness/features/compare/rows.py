"""A comparison's cases as its page lists them, and the filters by which its counts lead to them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from harness.core.result import Result
from harness.core.text import shorten, well_formed
from harness.features.compare.comparison import Comparison, RegressedCase, RowPair
from harness.features.compare.lists import case_lists
from harness.features.compare.preference import PICKS, picks_by_case
from harness.features.compare.side_by_side import SideBySide, sameness, telling_rows
from harness.metrics.measures import measure_of
from harness.plan.plan import Plan
from harness.report.filters import Filter, Places
from harness.report.render.records import case_of
from harness.report.row import Row, keyed_lines
from harness.report.text import number
from harness.report.words import Words, load_words

_OUTCOMES = {1: "wins", 0: "ties", -1: "losses"}
_AHEAD = {"regressed": 0, "fixed": 1, "improved": 1}
_LONGEST_TEXT = 250


class ComparedRows:
    def __init__(self, plan: Plan, found: Comparison, words: Words) -> None:
        self._plan, self._found, self._words = plan, found, words
        self._cases, self._picks, self._counted = Places(), Places(), Places()

    def of(self, pairs: Iterable[RowPair]) -> Iterator[SideBySide]:
        lists = {name: set(ids) for name, ids in case_lists(self._found).items() if ids}
        picks = picks_by_case(self._found.judge, self._words, self._plan.settings.repeats > 1)
        measures = [measure_of(metric) for metric in self._plan.metrics]
        for place, pair in enumerate(pairs):
            names = [name for name, ids in lists.items() if pair.id in ids]
            names += ["left_out"] if pair.outcome is None else ["compared", _OUTCOMES[pair.outcome]]
            for name in names:
                self._cases.add(name, place)
            for measure in measures if pair.is_tallied else ():
                if all(any(measure.observe(r).is_observed for r in repeats) for repeats in (pair.a, pair.b)):
                    self._counted.add(measure.metric.name, place)
            given = {"pick": picks[pair.id]} if pair.id in picks else {}
            if given:
                self._picks.add(picks[pair.id]["status"], place)
            yield self._side_by_side(pair, names, given)

    def _side_by_side(self, pair: RowPair, names: Sequence[str], given: dict[str, Any]) -> SideBySide:
        case = (pair.b or pair.a)[0].case
        runs = [repeats or [Result(case, 0, "pending")] for repeats in (pair.a, pair.b)]
        sides = telling_rows(runs, self._plan, self._words, _AHEAD.get(pair.move))
        change: str = pair.move
        if change == "same":
            change = "unmeasured" if {"unmeasured_a", "unmeasured_b"} & set(names) else sameness(runs)
        elif change == "changed":
            given["earlier"] = case_of(sides[0])
        is_urgent = pair.move in _AHEAD or any(name.startswith("critical") for name in names)
        return SideBySide(sides, runs, change, is_urgent, given)

    def filters(self) -> list[Filter]:
        """Once the rows have passed."""
        words = self._words
        of_cases = {name: words(f"compare.list.{name}") for name in self._cases}
        of_picks = {name: words(f"page.pick.{name}") for name in PICKS}
        return [
            Filter("cases", words("compare.cases"), self._cases, labels=of_cases),
            Filter("counted", words("compare.counted"), self._counted),
            Filter("pick", words("page.pick.heading"), self._picks, labels=of_picks, menu="main"),
        ]


def regressed_case(pair: RowPair, plan: Plan) -> RegressedCase:
    words = load_words(plan.language)
    a, b = telling_rows((pair.a, pair.b), plan, words, _AHEAD["regressed"])
    case = b.result.case
    scores = " → ".join(number(row.result.score or 0, 2) for row in (a, b))
    texts = {
        "input": b.gist or b.input,
        "expected": ""
        if case.ground_truth is None
        else keyed_lines(case.ground_truth, plan.names.of_label).replace("\n", words("pause")),
        "a": _answer(a),
        "b": _answer(b),
        "why": words.sentences(b.reasons) or words.labelled(words("column.score"), scores),
    }
    cut = {name: well_formed(shorten(text, _LONGEST_TEXT)) for name, text in texts.items()}
    return RegressedCase(id=pair.id, **cut)


def _answer(row: Row) -> str:
    return "\n".join(filter(None, [row.calls, row.answer]))
