"""The columns of a sheet that is to be written, learnt from its rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from rich.cells import cell_len

from harness.authoring.datasets.records import Record, Slot, bare
from harness.core.strict_json import as_text, to_json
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
    types: set[type] = field(default_factory=set)
    _counts: Counter[str] = field(default_factory=Counter)
    _values: dict[str, Any] = field(default_factory=dict)

    @property
    def role(self) -> Role:
        part, path = self.route
        if part == "metadata":
            notes: dict[Route, Role] = {EVIDENCE: "evidence", UNCONFIRMED: "unconfirmed"}
            return notes.get(Route(part, path[:1]), "other")
        return "label" if part == "ground_truth" else "other" if part == "recorded" else "input"

    def note(self, value: Any) -> None:
        if value is None:
            return
        self.types.add(type(value))
        self.width = max(self.width, cell_len(as_text(value)[:100]))
        if self.route.part == "ground_truth" and len(self._values) <= MOST_CLASSES:
            spelling = to_json(value)
            self._counts[spelling] += 1
            self._values[spelling] = value

    @property
    def classes(self) -> list[Any]:
        """Empty for a label that is a quantity or free text."""
        if self.role != "label" or not self.types <= {bool, str, int}:
            return []
        if self.types == {bool}:
            return [True, False]
        most = _MOST_GRADES if self.types == {int} else MOST_CLASSES
        is_few = self._counts.total() <= _MOST_GRADES and self.types == {str}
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
            self._columns[slot].note(bare(value))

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
        return [column for column in self._all() if column.slot.beside]

    def to_label(self) -> list[Column]:
        """Inputs, then labels with a place for their evidence, then the rest."""
        columns = self._all()
        noted = {column.route.path[1:] for column in columns if column.role == "evidence"}
        labelled = [(".".join(column.route.path),) for column in columns if column.role == "label"]
        is_by_field = bool(noted) and () not in noted
        wanted = [name for name in labelled if name[0]] if is_by_field else [()]
        self._place(Slot(("metadata", "evidence", *name)) for name in wanted if name not in noted)
        return sorted(self._all(), key=lambda column: _ORDER.index(column.role))

    def _all(self) -> list[Column]:
        self._place(self._declared)
        position = {slot: index for index, slot in enumerate(self._declared)}
        return [self._columns[slot] for slot in sorted(self._order, key=lambda slot: position.get(slot, -1))]
