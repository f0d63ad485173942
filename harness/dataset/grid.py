"""Records as the rows of a sheet, flat or packed, spelt so that they are read back the same."""

import datetime
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from rich.cells import cell_len

from harness.core.errors import Faults
from harness.core.labels import typed_number
from harness.core.language import msg
from harness.core.strict_json import as_text, to_json
from harness.core.text import fold, shorten
from harness.core.values import as_boolean
from harness.dataset.columns import (
    BESIDE,
    QUESTION,
    Heading,
    Route,
    Router,
    is_id,
    known_name,
    reserved_path,
    tidy,
)
from harness.dataset.records import Record, Slot, Verbatim, bare
from harness.dataset.rows import says_total
from harness.dataset.sheet import (
    ABSENT,
    EXACT,
    EXACT_DIGITS,
    FRAGILE,
    cell_value,
    escaped,
    exactly,
    json_text,
    number_in,
)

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
        if isinstance(value, str) and self._first_text is None and typed_number(value) is None:
            self._first_text = where, shorten(value, 40)
        self.width = max(self.width, cell_len(as_text(value)[:100]))
        if self.route.part == "ground_truth" and len(self._values) <= MOST_CLASSES:
            spelling = to_json(value)
            self._counts[spelling] += 1
            self._values[spelling] = value

    def warn_of_stray_text(self, faults: Faults) -> None:
        """A label typed as `about 70` or `yes` would make every answer wrong."""
        for kind, count in (
            (msg("numbers"), self.types[int] + self.types[float]),
            (msg("TRUE or FALSE"), self.types[bool]),
        ):
            if self.role == "label" and self._first_text and count > self.types[str]:
                where, text = self._first_text
                name = ".".join(self.slot.keys)
                faults.warn(
                    where,
                    '{name} is the text "{text}", but most cases have {kind}. Check the column.',
                    name,
                    text,
                    kind,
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


Written = str | bool | int | float | datetime.date | datetime.time

# In a CSV, a spreadsheet takes these for formulas, errors, numbers, dates or times.
_CONVERTED = re.compile(
    r"\s*(?:[-=+@'].*|#[A-Z/0]+[!?]?|[($€£¥]?[.,]?\d[\d\s.,:/%()+\-ET年月日]*(?:[AP]M)?\s*"
    r"|\d*[-\s]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-\s\d,]*\d)",
    re.I | re.S,
)
_RICH_TEXT = "<r>"  # XlsxWriter may take such text for its own markup
_SHOWN_WHOLE_BELOW = 10**11


def spelt(value: Any, *, is_label: bool, all_text: bool) -> Written:
    """The plain value where a cell can hold it. `all_text` is for a CSV."""
    if isinstance(value, Verbatim):
        if isinstance(value.cell, str) and not FRAGILE.search(value.cell):
            return value.cell
        if not (isinstance(value.cell, str) or all_text):
            return value.cell
        value = value.value
    if isinstance(value, dict | list):
        return json_text(value)
    if isinstance(value, str):
        is_plain = _is_plain_text(value, all_text) and not (is_label and _is_tidied_as_label(value))
    else:
        is_plain = isinstance(value, bool) or (value is not None and _is_plain_number(value, all_text))
    return value if is_plain else exactly(value)


def _is_plain_number(number: float, all_text: bool) -> bool:
    if isinstance(number, int):
        return abs(number) < (_SHOWN_WHOLE_BELOW if all_text else 10**EXACT_DIGITS)
    return not number.is_integer() and number_in(repr(number)) == number


def _is_plain_text(text: str, all_text: bool) -> bool:
    if text.isspace() or text.startswith((EXACT, ABSENT, _RICH_TEXT)) or FRAGILE.search(text):
        return False
    if as_boolean(text) is not None or (all_text and _CONVERTED.fullmatch(text)):
        return False
    if len(text) <= 200 and _is_like_a_header_or_total(text):
        return False
    try:
        return isinstance(cell_value(text, all_text=all_text), str)
    except ValueError:
        return False


def _is_like_a_header_or_total(text: str) -> bool:
    return bool(known_name(text) or reserved_path(text)) or says_total(text)


def _is_tidied_as_label(text: str) -> bool:
    return text != text.strip() or text.startswith(("{", "[", "｛"))


def headers(slots: Iterable[Slot], *, is_flat: bool) -> list[str]:
    """No two are the same to the reader, which ignores letter case and width."""
    taken: dict[str, str] = {}
    for slot in slots:
        mark = BESIDE if slot.beside and is_flat else ""
        plain = ".".join(slot.keys)
        spellings = [plain] if _is_plain_header(plain, slot) else []
        spellings += [exactly(slot.keys), EXACT + _caseless_json(slot)]
        header = next(mark + each for each in spellings if fold(mark + each) not in taken)
        taken[fold(header)] = header
    return list(taken.values())


def _is_plain_header(header: str, slot: Slot) -> bool:
    if not header or header != tidy(header) or header.startswith((EXACT, BESIDE, _RICH_TEXT, *"=+-@#{｛")):
        return False
    if FRAGILE.search(header) or _CONVERTED.fullmatch(header) or as_boolean(header) is not None:
        return False
    return known_name(header) != QUESTION and Heading.parse(header, beside=slot.beside).keys == slot.keys


def _caseless_json(slot: Slot) -> str:
    return re.sub(r"\\u....|\\.|([A-Za-z])", lambda m: escaped(m) if m[1] else m[0], json.dumps(slot.keys))


_QUESTION_WIDTH = 100


@dataclass(frozen=True)
class Grid:
    headers: list[str]
    columns: list[Column]
    rows: Iterator[tuple[Record, list[Written]]]


def flat_grid(records: Iterable[Record], columns: list[Column], *, all_text: bool) -> Grid:
    content = [
        index
        for index, column in enumerate(columns)
        if column.route.part != "metadata" and not is_id(column.slot.keys[0])
    ]

    def row(record: Record) -> list[Written]:
        cells = [_cell(record, column, all_text) for column in columns]
        if all(cells[index] == "" for index in content):  # it would be read as a row left empty
            for index in content[:1]:
                cells[index] = exactly("") if columns[index].slot in record.values else ABSENT
        return cells

    names = headers((column.slot for column in columns), is_flat=True)
    return Grid(names, columns, ((record, row(record)) for record in records))


def packed_grid(records: Iterable[Record], beside: list[Column], *, all_text: bool) -> Grid:
    def row(record: Record) -> list[Written]:
        return [json_text(record.question()), *(_cell(record, column, all_text) for column in beside)]

    question = Column(Slot((QUESTION,)), Route("input", ()), skips_blank=False, width=_QUESTION_WIDTH)
    names = [QUESTION, *headers((column.slot for column in beside), is_flat=False)]
    return Grid(names, [question, *beside], ((record, row(record)) for record in records))


def _cell(record: Record, column: Column, all_text: bool) -> Written:
    if column.slot not in record.values:
        return "" if column.skips_blank else ABSENT
    value = record.values[column.slot]
    if value == "":
        return exactly("") if column.skips_blank else ""
    return spelt(value, is_label=column.route.part in ("ground_truth", "turns"), all_text=all_text)
