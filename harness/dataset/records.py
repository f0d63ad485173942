"""A dataset's rows as they are written, before a plan makes Cases of them."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from harness.core.case import Case
from harness.core.errors import Faults
from harness.core.language import msg
from harness.core.values import Keys
from harness.dataset.cases import CaseBuilder, DatasetSource, put_value
from harness.dataset.columns import Route, Router, SheetColumn, is_id
from harness.dataset.rows import Rows, faults_at
from harness.dataset.sheet import Cell, Unreadable, is_exact, json_text

_NESTING = ("ground_truth", "metadata")
_MOST_KEYS = 4


class Slot(NamedTuple):
    """A place for a value: in the case's JSON object, or a column beside it."""

    keys: Keys
    beside: bool = False

    @classmethod
    def of(cls, column: SheetColumn) -> "Slot":
        heading = column.heading
        return (
            cls((heading.name,), True)
            if column.route.part == "recorded"
            else cls(heading.keys, heading.beside)
        )

    @property
    def is_id(self) -> bool:
        return len(self.keys) == 1 and is_id(self.keys[0])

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
    def __init__(self, number: int, where: str) -> None:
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
            raise ValueError(msg("{key} is given in two columns. Keep one", ".".join(slot.keys)))

    def add_cell(self, column: SheetColumn, value: Any, cell: Cell) -> None:
        slot = Slot.of(column)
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
        with faults_at(self.where):
            for slot, held in self.values.items():
                if not slot.beside:
                    put_value(members, slot.keys, bare(held))
        return members

    def case(self, router: Router) -> Case:
        """What a plan will read here. Raises BadInput."""
        builder = CaseBuilder(router, self.number, self.where)
        with faults_at(self.where):
            for slot, held in self.values.items():
                builder.add(".".join(slot.keys), slot.route(router), bare(held), beside=slot.beside)
        return builder.finish()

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


class Records:
    """Raises BadInput for a file that cannot be read. `faults` has those of the rows once they are read."""

    def __init__(self, source: DatasetSource, faults: Faults) -> None:
        self.source, self.router, self._faults = source, source.router(), faults
        self._rows = Rows(source, self.router, faults, Record)
        self.table = self._rows.table
        self.last_row = 0
        """The number of the last that was read."""
        self.declared = {column.position: Slot.of(column) for column in self._rows.columns}
        """Every column but system.question, so that one with no values yet is kept."""

    def own_headers(self) -> dict[Slot, str]:
        """Those under which dataset.columns finds each column again."""
        mapping = self.router.mapping
        names = mapping.in_table(self.table) if mapping and self.table else {}
        return {Slot.of(c): names.get(c.position, c.header) for c in self._rows.columns} if names else {}

    def __iter__(self) -> Iterator[Record]:
        for record in self._rows:
            if record.has_lost_error:
                self._faults.warn(record.where, "a cell of this row holds an error, and is written as blank.")
            self.last_row = record.number
            yield record
