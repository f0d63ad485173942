"""Records as the rows of a sheet, flat or packed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.authoring.datasets.columns import Column
from harness.authoring.datasets.records import Record, Slot
from harness.authoring.datasets.spelling import Written, headers, spelt
from harness.dataset.marks import ABSENT, exactly, json_text
from harness.dataset.names import ID_KEYS, QUESTION, known_name
from harness.dataset.routes import Route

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
        if column.route.part != "metadata" and known_name(column.slot.keys[0]) not in ID_KEYS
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
