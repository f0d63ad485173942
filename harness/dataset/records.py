"""A dataset's rows as they are written, before a plan makes Cases of them."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from harness.core.errors import BadInput, Faults
from harness.core.values import Keys
from harness.dataset.cases import DatasetSource, merge
from harness.dataset.columns import Heading, Route, Router
from harness.dataset.files import kind_of
from harness.dataset.rows import TableRows, jsonl_rows
from harness.dataset.sheet import Cell, Unreadable, is_exact, json_text
from harness.dataset.table import read_table

_NESTING = ("ground_truth", "metadata")
_MOST_KEYS = 4


class Slot(NamedTuple):
    """A place for a value: in the case's JSON object, or a column beside it."""

    keys: Keys
    beside: bool = False

    def route(self, router: Router) -> Route:
        return router.route_of(self.keys, beside=self.beside)


@dataclass(frozen=True)
class Verbatim:
    """A cell that is more than its value: a date, or JSON text that may be a recorded answer."""

    cell: str | datetime.date | datetime.time
    value: Any


def bare(value: Any) -> Any:
    return value.value if isinstance(value, Verbatim) else value


class Record:
    def __init__(self, _: Router, number: int, where: str) -> None:
        self.number, self.where = number, where
        self.values: dict[Slot, Any] = {}
        self.has_lost_error = False

    def add_object(self, members: dict[str, Any], *, beside: bool = False) -> None:
        for key, value in members.items():
            self._spread(Slot((key,), beside), value)

    def _spread(self, slot: Slot, value: Any) -> None:
        nests = slot.keys[0] in _NESTING and not slot.beside and len(slot.keys) < _MOST_KEYS
        if nests and isinstance(members := bare(value), dict) and members:
            for key, inner in members.items():
                self._spread(Slot((*slot.keys, key)), inner)
        elif self.values.get(slot) in (None, "", value):
            self.values[slot] = value
        else:
            raise ValueError(f"{'.'.join(slot.keys)} is given in two columns. Keep one")

    def add_cell(self, heading: Heading, route: Route, value: Any, cell: Cell) -> None:
        slot = _slot(heading, route)
        if isinstance(cell, Unreadable):
            # As text, an error in a recorded column would pass for an answer.
            self.has_lost_error, value = True, ""
        elif isinstance(cell, datetime.date | datetime.time) or _is_json_text(cell, value):
            value = Verbatim(cell, value)  # type: ignore[arg-type]
        elif slot.beside and isinstance(cell, str) and cell == f"{value}.0":
            value = float(value)
        self._spread(slot, value)

    def question(self) -> dict[str, Any]:
        """The object for system.question. Raises BadInput."""
        members: dict[str, Any] = {}
        for (keys, beside), held in self.values.items():
            value = bare(held)
            for key in reversed(keys[1:]):
                value = {key: value}
            try:
                if not beside:
                    merge(members, keys[0], value, keys[0])
            except ValueError as error:
                raise BadInput.at(self.where, f"{error}.") from None
        return members

    def columns(self) -> dict[str, Any]:
        """What stands beside system.question. JSON that is spelt in its own way stays text."""
        return {".".join(slot.keys): _as_member(held) for slot, held in self.values.items() if slot.beside}


def _as_member(held: Any) -> Any:
    is_text = isinstance(held, Verbatim) and isinstance(held.cell, str) and held.cell != json_text(held.value)
    return held.cell if is_text else bare(held)


def _is_json_text(cell: Cell, value: Any) -> bool:
    if not isinstance(cell, str) or is_exact(cell):
        return False
    return isinstance(value, dict | list) or (value == cell and cell.lstrip().startswith(("{", "[")))


def _slot(heading: Heading, route: Route) -> Slot:
    return Slot((heading.name,), True) if route.part == "recorded" else Slot(heading.keys, heading.beside)


class Records:
    """Raises BadInput for a file that cannot be read. `faults` has those of the rows once they are read."""

    def __init__(self, source: DatasetSource, faults: Faults) -> None:
        self.router = source.router()
        self.sheet_name: str | None = None
        self.declared: list[Slot] = []
        """Every column but system.question, so that one with no values yet is kept."""
        self._source, self._faults = source, faults
        if kind_of(source) == "jsonl":
            self._rows = jsonl_rows(source, self.router, Record)
            return
        table = read_table(source, faults, source.expected_columns)
        rows = TableRows(table, self.router, faults, Record)
        self._rows, self.sheet_name = iter(rows), table.sheet.name
        self.declared = [_slot(h, self.router.route(h.name, beside=h.beside)) for h in rows.headings.values()]

    def __iter__(self) -> Iterator[Record]:
        is_empty = True
        for row in self._rows:
            if isinstance(row, BadInput):
                self._faults.add(row)
                continue
            if row.has_lost_error:
                self._faults.warn(row.where, "a cell of this row holds an error, and is written as blank.")
            is_empty = False
            yield row
        if is_empty and not self._faults.errors:
            self._faults.error(self._source.label, "there are no cases. Add one on each row.")
