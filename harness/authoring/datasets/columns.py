"""The columns of a sheet that is to be written, learnt from its rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from rich.cells import cell_len

from harness.authoring.datasets.records import Record, Slot, bare
from harness.core.errors import Faults
from harness.core.strict_json import as_text, to_json
from harness.core.text import shorten
from harness.dataset.routes import Route, Router

Role = Literal["input", "label", "evidence", "unconfirmed", "other"]
EVIDENCE = Route("metadata", ("evidence",))
UNCONFIRMED = Route("metadata", ("model_labelled",))

MOST_CLASSES = 50
_MOST_GRADES = 10
_LONGEST_CLASS = 60
_ORDER: tuple[Role, ...] = ("input", "label", "evidence", "unconfirmed", "other")


@dataclass
class Column:
    slot: Slot
    route: Route
    skips_blank: bool
    width: int = 0
    types: Counter[type] = field(default_factory=Counter)
    _first_text: tuple[str, str] | None = None
    _counts: Counter[str] = field(default_factory=Counter)
    _values: dict[str, Any] = field(default_factory=dict)

    @property
    def role(self) -> Role:
        part, path = self.route
        if part == "metadata":
            notes: dict[Route, Role] = {EVIDENCE: "evidence", UNCONFIRMED: "unconfirmed"}
            return notes.get(Route(part, path[:1]), "other")
        return "label" if part == "ground_truth" else "other" if part == "recorded" else "input"

    def note(self, value: Any, where: str) -> None:
        if value is None:
            return
        self.types[type(value)] += 1
        if isinstance(value, str) and self._first_text is None:
            self._first_text = where, shorten(value, 40)
        self.width = max(self.width, cell_len(as_text(value)[:100]))
        if self.route.part == "ground_truth" and len(self._values) <= MOST_CLASSES:
            spelling = to_json(value)
            self._counts[spelling] += 1
            self._values[spelling] = value

    def warn_of_stray_text(self, faults: Faults) -> None:
        """A label typed as `about 70` or `yes` would make every answer wrong."""
        for kind, count in (
            ("numbers", self.types[int] + self.types[float]),
            ("TRUE or FALSE", self.types[bool]),
        ):
            if self.role == "label" and self._first_text and count > self.types[str]:
                where, text = self._first_text
                name = ".".join(self.slot.keys)
                faults.warn(
                    where, f'{name} is the text "{text}", but most cases have {kind}. Check the column.'
                )

    @property
    def classes(self) -> list[Any]:
        """Empty for a label that is a quantity or free text."""
        if self.role != "label" or not self.types.keys() <= {bool, str, int}:
            return []
        if self.types.keys() == {bool}:
            return [True, False]
        most = _MOST_GRADES if self.types.keys() == {int} else MOST_CLASSES
        is_few = self._counts.total() <= _MOST_GRADES and self.types.keys() == {str}
        repeats = is_few or len(self._values) < self._counts.total()
        if len(self._values) > most or self.width > _LONGEST_CLASS or not repeats:
            return []
        return sorted(self._values.values(), key=lambda value: (type(value).__name__, value))


class Columns:
    def __init__(self, router: Router, declared: Iterable[Slot]) -> None:
        self._router = router
        self._columns: dict[Slot, Column] = {}
        self._order: list[Slot] = []
        self._declared = list(declared)

    def add(self, record: Record) -> None:
        self._place(record.values)
        for slot, value in record.values.items():
            self._columns[slot].note(bare(value), record.where)

    def _place(self, slots: Iterable[Slot]) -> None:
        """A new key follows the one that it follows in its own row, as a model agent sees their order."""
        before = None
        for slot in slots:
            if slot not in self._columns:
                route = slot.route(self._router)
                self._columns[slot] = Column(slot, route, self._router.skips_blank(route, slot.keys[0]))
                self._order.insert(self._order.index(before) + 1 if before else 0, slot)
            before = slot

    def beside(self) -> list[Column]:
        return [column for column in self.all() if column.slot.beside]

    def to_label(self) -> list[Column]:
        """Inputs, then labels with a place for their evidence, then the rest."""
        columns = self.all()
        noted = {column.route.path[1:] for column in columns if column.role == "evidence"}
        labelled = [(".".join(column.route.path),) for column in columns if column.role == "label"]
        is_by_field = bool(noted) and () not in noted
        wanted = [name for name in labelled if name[0]] if is_by_field else [()]
        self._place(Slot(("metadata", "evidence", *name)) for name in wanted if name not in noted)
        return sorted(self.all(), key=lambda column: _ORDER.index(column.role))

    def all(self) -> list[Column]:
        self._place(self._declared)
        position = {slot: index for index, slot in enumerate(self._declared)}
        return [self._columns[slot] for slot in sorted(self._order, key=lambda slot: position.get(slot, -1))]
