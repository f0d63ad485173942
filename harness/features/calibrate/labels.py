"""People's labels, read from a file in any of a dataset's formats, and checked."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from harness.core.errors import BadInput, Faults, suggestion
from harness.core.language import joined, msg
from harness.core.result import Result
from harness.core.strict_json import as_text
from harness.core.text import fold, shorten
from harness.core.values import as_number
from harness.dataset.columns import ID_KEYS, known_name, tidy
from harness.dataset.files import SourceFile, kind_of, text_lines
from harness.dataset.rows import question_object
from harness.dataset.sheet import Unreadable, cell_text
from harness.dataset.table import read_table
from harness.features.calibrate.reviews import LEAST_SHARE, Label, answer_hash
from harness.plan.plan import Plan
from harness.store.results import Results
from harness.store.store import Store
from harness.verdicts.judgement import levels_of


def changes(earlier: Iterable[Label], labels: Iterable[Label]) -> list[str]:
    """Of each label that would replace another for the same answer. 67% is no change from 2/3."""
    by_row = {label[:3]: label for label in earlier}
    return [
        msg(
            '{name} of case "{id}" from {old:g} to {new:g}',
            new.name,
            new.id,
            round(old.level, 2),
            round(new.level, 2),
        )
        for new in labels
        if (old := by_row.get(new[:3]))
        and old.answer_hash == new.answer_hash
        and abs(old.level - new.level) >= LEAST_SHARE
    ]


NOT_ASKED = "n/a"
"""In the cell of a part whose When does not hold for the row."""
HUMAN = "human."
REPEAT = "repeat"
ANSWER_HASH = "answer_hash"

_HUMAN = re.compile(r"human\s*[.。]\s*")


class Typed(NamedTuple):
    text: str
    where: str


@dataclass(frozen=True)
class LabelRow:
    where: str
    cells: dict[str, Typed]
    """Those that are filled, by `column_key`."""


def column_key(name: str) -> str:
    folded = fold(tidy(name))
    return known_name(name) or (HUMAN + folded[m.end() :] if (m := _HUMAN.match(folded)) else folded)


def label_rows(file: SourceFile, names: Collection[str], faults: Faults) -> Iterator[LabelRow]:
    return _lines(file, faults) if kind_of(file) == "jsonl" else _rows(file, names, faults)


def _rows(file: SourceFile, names: Collection[str], faults: Faults) -> Iterator[LabelRow]:
    expected = [HUMAN + name for name in names]
    table = read_table(file, faults, expected)
    keys = {column: column_key(name) for column, name in table.columns.items()}
    read = {c: k for c, k in keys.items() if k in (*ID_KEYS, REPEAT, ANSWER_HASH) or k.startswith(HUMAN)}
    if not any(key in ID_KEYS for key in read.values()):
        raise BadInput.at(table.sheet, "there is no column named id. Add one that holds each case's id.")
    if not any(key.startswith(HUMAN) for key in read.values()):
        raise BadInput.at(
            table.sheet, "there is no column of labels. Name one {expected}.", joined(msg(" or "), expected)
        )
    for row in table.rows():
        cells = {}
        for column, key in read.items():
            cell, where = row.cell(column), table.sheet.at_cell(row.number, column)
            if isinstance(cell, Unreadable):
                faults.error(where, "this cell {problem}", cell.problem)
            elif text := tidy(cell_text(cell)):
                cells[key] = Typed(text, where)
        yield LabelRow(table.sheet.at_row(row.number), cells)


def _lines(file: SourceFile, faults: Faults) -> Iterator[LabelRow]:
    for number, line in enumerate(text_lines(file), 1):
        where = f"{file.label}:{number}"
        try:
            members = question_object(line, where, msg("the line")) if line.strip() else {}
        except BadInput as bad:
            faults.add(bad)
            continue
        if isinstance(nested := members.get("human"), dict):
            members |= {HUMAN + name: value for name, value in nested.items()}
        texts = {
            key: tidy(cell_text(value) if isinstance(value, float) else as_text(value))
            for key, value in members.items()
            if value is not None
        }
        yield LabelRow(where, {column_key(key): Typed(text, where) for key, text in texts.items() if text})


_KEPT = ("yes", "y", "true", "pass", "是", "对", "通过", "符合")
_BROKEN = ("no", "n", "false", "fail", "否", "错", "不通过", "不符合")


def read_labels(file: SourceFile, store: Store, plan: Plan, faults: Faults) -> list[Label]:
    """Raises BadInput with every fault in the file."""
    reader = _Reader(store, plan, faults)
    found: dict[tuple[str, int, str], tuple[Label, str]] = {}
    try:
        for row in label_rows(file, plan.prompt.judged_names, faults):
            for label, where in reader.labels(row):
                first, first_at = found.setdefault(label[:3], (label, where))
                if first != label:
                    faults.error(
                        where, 'case "{id}" has another label in {first_at}. Keep one.', label.id, first_at
                    )
    except BadInput as bad:
        faults.add(bad)
    if not found and not faults.errors:
        columns = joined(msg(" or "), (HUMAN + name for name in plan.prompt.judged_names))
        faults.error(file.label, "no row is labelled. Fill in {columns}, and save the file.", columns)
    faults.raise_errors()
    return [label for label, _ in found.values()]


class _Reader:
    def __init__(self, store: Store, plan: Plan, faults: Faults) -> None:
        self._store, self._faults = store, faults
        self._results, self._scales = Results(store, plan), plan.prompt.scales
        self._names = {HUMAN + fold(name): name for name in self._scales}
        self._rules = {rule.name for rule in plan.prompt.judged_rules}
        self._checklists = {checklist.name for checklist in plan.prompt.checklists}
        self._reported: set[str] = set()

    def labels(self, row: LabelRow) -> Iterator[tuple[Label, str]]:
        typed = {key: cell for key, cell in row.cells.items() if key.startswith(HUMAN)}
        named = [(name, cell) for key, cell in typed.items() if (name := self._name(key, cell))]
        levels = [
            (name, self._level(name, cell), cell.where) for name, cell in named if cell.text != NOT_ASKED
        ]
        if not typed or not (result := self._result(row)):
            return
        if not levels_of(result.verdict, self._scales):
            self._faults.warn(row.where, "this row has no verdict, so its label does not count yet.")
        for name, level, where in levels:
            if name in result.skipped:
                self._faults.warn(
                    where, "the When of {name} does not hold here, so this label does not count.", name
                )
            if level is not None:
                yield Label(result.case.id, result.repeat, name, level, answer_hash(result)), where

    def _name(self, key: str, cell: Typed) -> str | None:
        if key not in self._names and key not in self._reported:
            self._reported.add(key)
            name = key.removeprefix(HUMAN)
            hint = suggestion(name, self._scales)
            self._faults.error(
                cell.where, 'the evaluator judges no rule or rubric "{name}".{advice}', name, hint
            )
        return self._names.get(key)

    def _level(self, name: str, cell: Typed) -> float | None:
        (low, high), text = self._scales[name], fold(cell.text)
        if name in self._checklists:
            if (share := _share(text)) is None:
                problem = msg('"{text}" is no share of the items of {name}', shorten(cell.text, 40), name)
                self._faults.error(
                    cell.where, "{problem}. Give one such as 67% or 2/3, or leave it blank.", problem
                )
            return share
        if name in self._rules and text in (*_KEPT, *_BROKEN):
            return int(text in _KEPT)
        if (level := _whole_number(cell, low, high)) is not None:
            return level
        scale = (
            msg("yes or no") if name in self._rules else msg("a whole number from {low} to {high}", low, high)
        )
        problem = msg('"{text}" is not on the scale of {name}', shorten(cell.text, 40), name)
        self._faults.error(cell.where, "{problem}. Give {scale}, or leave it blank.", problem, scale)
        return None

    def _result(self, row: LabelRow) -> Result | None:
        if not (case_id := row.cells.get("id") or row.cells.get("sample_id")):
            self._faults.error(row.where, "this row has a label but no id. Give it its case's id.")
        elif not (stored := self._store.case(case_id.text)):
            message = msg(
                'the run has no case "{text}". Use the ids in its results.xlsx.', shorten(case_id.text, 60)
            )
            self._faults.error(case_id.where, message)
        elif result := self._repeat(row, self._results.of(stored)):
            if not (given := row.cells.get(ANSWER_HASH)) or fold(given.text) == answer_hash(result):
                return result
            problem = msg(
                'this label is for another answer than this run gave to case "{id}"', result.case.id
            )
            self._faults.error(given.where, "{problem}. Draw this run's own rows with --sample.", problem)
        return None

    def _repeat(self, row: LabelRow, results: list[Result]) -> Result | None:
        if not (cell := row.cells.get(REPEAT)):
            if len(results) > 1 and REPEAT not in self._reported:
                self._reported.add(REPEAT)
                self._faults.warn(row.where, "a label without a `repeat` is taken to be for repeat 0.")
            return results[0]
        if (repeat := _whole_number(cell, 0, len(results) - 1)) is not None:
            return results[repeat]
        problem = msg('there is no repeat "{text}"', shorten(cell.text, 40))
        self._faults.error(
            cell.where, "{problem}. This run's are numbered 0 to {last}.", problem, len(results) - 1
        )
        return None


def _whole_number(cell: Typed, low: int, high: int) -> int | None:
    number = as_number(fold(cell.text).removesuffix("分"))
    return int(number) if number is not None and number % 1 == 0 and low <= number <= high else None


def _share(text: str) -> float | None:
    part, slash, whole = text.replace("%", "/100").partition("/")
    above, below = as_number(part.strip()), as_number(whole.strip() if slash else 1)
    return above / below if above is not None and below and 0 <= above <= below else None
