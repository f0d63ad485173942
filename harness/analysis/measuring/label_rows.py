"""A file of labels, in any of a dataset's formats, as rows of named cells."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from harness.core.errors import BadInput, Faults
from harness.core.strict_json import as_text
from harness.core.text import fold
from harness.dataset.draft import question_object
from harness.dataset.files import SourceFile, kind_of, text_lines
from harness.dataset.names import ID_KEYS, known_name, tidy
from harness.dataset.sheet import Unreadable
from harness.dataset.table import read_table
from harness.dataset.values import cell_text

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
        raise BadInput.at(table.sheet, f"there is no column of labels. Name one {' or '.join(expected)}.")
    for row in table.rows():
        cells = {}
        for column, key in read.items():
            cell, where = row.cell(column), table.sheet.at_cell(row.number, column)
            if isinstance(cell, Unreadable):
                faults.error(where, f"this cell {cell.problem}")
            elif text := tidy(cell_text(cell)):
                cells[key] = Typed(text, where)
        yield LabelRow(table.sheet.at_row(row.number), cells)


def _lines(file: SourceFile, faults: Faults) -> Iterator[LabelRow]:
    for number, line in enumerate(text_lines(file), 1):
        where = f"{file.label}:{number}"
        try:
            members = question_object(line, where, "the line") if line.strip() else {}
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
