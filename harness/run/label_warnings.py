"""What a sheet's labels and notes would do to a run in silence: count as wrong, or reach the agent."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.checks.syntax import Check
from harness.core.case import Case, roots_of
from harness.core.errors import Faults
from harness.core.labels import gist_of, meant_field, relabelled, yes_or_no
from harness.core.language import joined, msg
from harness.core.strict_json import to_json
from harness.core.text import fold, typed_list
from harness.core.values import Field, dig, label
from harness.dataset.columns import Route, SheetColumn
from harness.dataset.mapping import LIKE_AN_ANSWER, looks_like
from harness.dataset.sheet import address
from harness.plan.plan import Plan
from harness.scoring.ground_truth import LabelReadings, Pairing

_MOST_LABELS = 1000
_LONGEST_LABEL = 60
_MOST_CELLS = 5


@dataclass
class _Spelling:
    count: int = 0
    places: list[str] = field(default_factory=list)
    is_whole: bool = False
    """Whether it is ever all that a cell holds."""


class LabelWarnings:
    def __init__(self, plan: Plan, faults: Faults, columns: Sequence[SheetColumn]) -> None:
        """`columns` are the sheet's, by the time of `finish`."""
        self._plan, self._faults, self._columns = plan, faults, columns
        self._pairing = Pairing(plan)
        compared = {truth for _, truth in plan.comparisons if truth.root != "verdict"}
        self._spellings: dict[Field, dict[str, _Spelling]] = {
            truth: {} for truth in sorted(compared - self._pairing.numeric_truths, key=Field.name)
        }
        self._tested = {name: where for where, check in plan.prompt.checks for name in _tested_labels(check)}

    def add(self, case: Case) -> None:
        roots = roots_of(case)
        for truth, spellings in self._spellings.items():
            for value in self._pairing.values(truth, roots):
                seen = spellings.get(value) if isinstance(value, str) else None
                if seen and seen.is_whole and len(seen.places) == _MOST_CELLS:  # nearly every cell
                    seen.count += 1
                    continue
                for text, is_whole in _texts(value):
                    if len(text) <= _LONGEST_LABEL and (text in spellings or len(spellings) < _MOST_LABELS):
                        _note(spellings.setdefault(text, _Spelling()), case.where, is_whole)
        for name, where in list(self._tested.items()):
            value = dig(relabelled(roots, self._plan.prompt.meanings), name.split("."))
            if isinstance(value, str) and yes_or_no(value) is False:
                del self._tested[name]
                self._faults.warn(
                    where,
                    '{name} is the text "{value}" at {where}, and any text counts as true here. '
                    "To read it as false, write {name} == true.",
                    name,
                    value,
                    case.where,
                )

    def finish(self, readings: LabelReadings, inputs: Iterable[str]) -> None:
        for truth, spellings in self._spellings.items():
            alike: dict[str, dict[str, _Spelling]] = {}
            for text, spelling in spellings.items():
                is_read = truth in readings.booleans and yes_or_no(text) is not None
                if spelling.is_whole or truth in readings.sets:
                    alike.setdefault(gist_of(text), {})[fold(text) if is_read else text] = spelling
            if clashes := [group for gist, group in alike.items() if gist and len(group) > 1]:
                self._warn_of_spellings(truth, clashes)
        if self._plan.calls_agent:
            self._warn_of_inputs(inputs)

    def _warn_of_spellings(self, truth: Field, clashes: list[dict[str, _Spelling]]) -> None:
        meanings = self._plan.prompt.meanings
        key = next((key for key in meanings if meant_field(key) == truth), truth.name())
        merged, cells = dict(meanings.get(key, {})), []
        for group in clashes:
            usual = max(
                group, key=lambda text: (text == text.rstrip(".。"), group[text].count, text == fold(text))
            )
            for text in [each for each in group if each != usual]:
                merged[text] = usual
                cells += [(self._cell(truth, where), text) for where in group[text].places]
        listed = joined(
            "; ",
            (
                msg('"{text}" at {where}', text, where.rpartition("!")[2])
                for where, text in cells[: 4 * _MOST_CELLS]
            ),
        )
        self._faults.warn(
            cells[0][0],
            "some labels of {key} differ from others only in letter case, width or a final stop, and count "
            "as other classes: {listed}. To join them, add under dataset: values: {{field}: {merged}}",
            key,
            listed,
            to_json(key) if "[" in key else key,
            to_json(merged),
        )

    def _cell(self, truth: Field, where: str) -> str:
        """A flat sheet's case stands at its row."""
        column = next((c for c in self._columns if fold(_name(c.route)) == fold(truth.list_name)), None)
        start, mark, row = where.rpartition("row ")
        return start + address(int(row), column.position) if column and mark and row.isdecimal() else where

    def _warn_of_inputs(self, inputs: Iterable[str]) -> None:
        if not (dataset := self._plan.settings.dataset):
            return
        where = self._plan.front.where("dataset")
        columns = {c.route.path[0]: c for c in self._columns if c.route.part == "input"}
        for key in inputs:
            if key in dataset.input:
                continue
            kind = looks_like(key) if key in columns else None
            if kind == "note":
                self._faults.warn(
                    where,
                    'the column "{header}" looks like a note, and the agent will see it. '
                    "Make it metadata in dataset.columns or, if that is meant, list it in dataset.input.",
                    columns[key].header,
                )
            elif LIKE_AN_ANSWER.search(key):
                self._faults.warn(
                    where,
                    'the input "{key}" looks like an answer, and the agent will see it. '
                    "List it in dataset.ground_truth or, if that is meant, in dataset.input.",
                    key,
                )
            elif kind:
                self._faults.warn(
                    where,
                    'the column "{header}" looks like a label, and the agent will see it. Make it ground '
                    "truth in dataset.columns or, if that is meant, list it in dataset.input.",
                    columns[key].header,
                )


def _name(route: Route) -> str:
    return ".".join((route.part, *route.path))


def _texts(value: Any) -> Iterator[tuple[str, bool]]:
    """A cell as one class, and as the labels of a set."""
    if isinstance(value, list):
        yield from ((label(each), True) for each in value if isinstance(each, str))
    elif isinstance(value, str):
        parts = typed_list(value) if len(value) < 10 * _LONGEST_LABEL else []
        yield label(value), True
        yield from ((label(part), False) for part in parts if len(parts) > 1)


def _note(spelling: _Spelling, where: str, is_whole: bool) -> None:
    spelling.count += 1
    spelling.is_whole |= is_whole
    if len(spelling.places) < _MOST_CELLS:
        spelling.places.append(where)


def _tested_labels(check: Check) -> Iterator[str]:
    """Those that a Check takes for true or false as they stand, as in `not ground_truth.x`."""
    for node in ast.walk(check.tree) if check.reads("ground_truth") else ():
        match node:
            case ast.BoolOp(values=tested):
                pass
            case ast.UnaryOp(ast.Not(), operand) | ast.IfExp(operand):
                tested = [operand]
            case _:
                tested = [check.tree] if node is check.tree else []
        names = (ast.unparse(each) for each in tested if isinstance(each, ast.Attribute))
        yield from (name for name in names if name.startswith("ground_truth."))
