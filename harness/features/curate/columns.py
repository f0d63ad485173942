"""A first `dataset.columns` for a sheet, from its headers and its cells."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import BaseModel

from harness.core.errors import BadInput, Fault, Faults
from harness.core.labels import as_truth
from harness.core.language import msg
from harness.core.text import shorten
from harness.core.values import Keys, as_number
from harness.dataset.columns import QUESTION, is_id, known_name, loosely, reserved_path
from harness.dataset.files import SourceFile, kind_of
from harness.dataset.mapping import looks_like
from harness.dataset.sheet import Unreadable, cell_text
from harness.dataset.table import Table, read_table

if TYPE_CHECKING:
    from harness.dataset.pictures.pasted import Span

_IDS = ("序号", "编号", "样本编号", "样本id", "用例编号", "用例id", "no", "#", "caseid", "caseno")
_TAGS = ("场景", "测试场景", "用例类型", "scenario")
_PICTURE = re.compile(r"\.(?:png|jpe?g|webp|gif)(?:\?\S*)?$", re.I)
_MOST_CLASSES = 12
_LONGEST_CLASS = 30


@dataclass
class Column:
    header: str
    path: Keys
    filled: int = 0
    texts: dict[str, None] = field(default_factory=dict)
    """The distinct ones: all of an id's, and otherwise the first few."""
    has_pictures: bool = False
    key: str = ""

    @property
    def is_yes_or_no(self) -> bool:
        return bool(self.texts) and None not in map(as_truth, self.texts)

    @property
    def is_number(self) -> bool:
        return bool(self.texts) and None not in map(as_number, self.texts)

    @property
    def has_classes(self) -> bool:
        is_few = len(self.texts) <= _MOST_CLASSES and len(self.texts) < self.filled
        return is_few and all(len(text) <= _LONGEST_CLASS for text in self.texts)

    @property
    def is_input(self) -> bool:
        return not (reserved_path(self.key) or known_name(self.key))

    @property
    def is_image(self) -> bool:
        return self.has_pictures and self.is_input

    @property
    def examples(self) -> list[str]:
        return [
            shorten(text, _LONGEST_CLASS)
            for text in list(self.texts)[: _MOST_CLASSES if self.has_classes else 2]
        ]


def guessed_columns(file: SourceFile, faults: Faults) -> list[Column]:
    """Raises BadInput."""
    if kind_of(file) == "jsonl":
        raise BadInput.at(
            file.label, "a .jsonl file has no columns. `harness check` shows what the agent gets."
        )
    table = read_table(file, faults, (*_IDS, *_TAGS, "标题", "备注"), only_expected=True)
    columns = _filled(table)
    is_packed = any(known_name(column.header) == QUESTION for column in columns)
    taken = {known_name(column.header) or column.header for column in columns}
    for column in columns:
        column.key = _key(column, taken, is_packed)
        taken.add(column.key)
    return columns


def _filled(table: Table) -> list[Column]:
    columns = {at: Column(header, table.paths.get(at, ())) for at, header in table.columns.items()}
    ids = {at for at, column in columns.items() if loosely(column.header) in _IDS}
    for row in table.rows():
        for at in columns.keys() & row.filled():
            column, cell = columns[at], row.cells[at]
            column.filled += 1
            if not isinstance(cell, Unreadable) and (at in ids or len(column.texts) <= _MOST_CLASSES):
                column.texts[cell_text(cell).strip()] = None
    pasted = table.sheet.pictures() if table.sheet.pictures else []
    counts = Counter(_middle(each.across) for each in pasted if _middle(each.down) >= table.header.number)
    for at, column in columns.items():
        is_named = bool(column.texts) and all(map(_PICTURE.search, column.texts))
        column.has_pictures = is_named or 2 * counts[at] > column.filled
    return list(columns.values())


def _middle(span: "Span") -> int:
    return span.axis.index_at((span.start + span.end) / 2)


def _key(column: Column, taken: set[str], is_packed: bool) -> str:
    """In doubt, it keeps a column from the agent."""
    header, word = column.header, loosely(column.header)
    if known_name(header) or reserved_path(header):
        return known_name(header) or ".".join(reserved_path(header))
    # A Check or a template reaches only a plain name with a dot.
    name = re.sub(r"\W+", "_", header).strip("_") or "column"
    while name != header and taken & {name, f"metadata.{name}", f"ground_truth.{name}"}:
        name += "_"
    is_unique = 0 < len(column.texts) == column.filled
    if word in _IDS and is_unique and not (is_packed or any(map(is_id, taken))):
        return "sample_id"
    if word in _TAGS and "tags" not in taken:
        return "tags"
    kind = looks_like(*column.path)
    if column.has_pictures:
        return f"metadata.{name}" if kind else name
    if kind == "label" or (not kind and word not in _IDS and column.is_yes_or_no):
        return f"ground_truth.{name}"
    return f"metadata.{name}" if kind or is_packed or word in (*_IDS, *_TAGS) or not column.filled else name


class Mapped(BaseModel, frozen=True):
    columns: dict[str, str]
    images: tuple[str, ...]
    text: str
    """The lines for a plan's front matter."""
    warnings: tuple[Fault, ...] = ()


def first_mapping(file: SourceFile) -> Mapped:
    faults = Faults()
    columns = guessed_columns(file, faults)
    faults.raise_errors()
    images = [column.key for column in columns if column.is_image]
    keys = {"path": file.label, "sheet": file.sheet, "encoding": file.encoding, "images": images}
    lines = ["dataset:", *(f"  {_pair(key, value)}" for key, value in keys.items() if value), "  columns:"]
    for column in columns:
        use = msg("the agent gets it") if column.is_input or is_id(column.key) else msg("kept from the agent")
        remark = (
            "" if column.key == QUESTION else f"  # {use}: {' | '.join(column.examples[:3])}".rstrip(": ")
        )
        lines.append(f"    {_pair(column.header, column.key)}{remark}")
    return Mapped(
        columns={column.header: column.key for column in columns},
        images=tuple(images),
        text="\n".join(lines),
        warnings=tuple(faults.warnings),
    )


def _pair(key: str, value: Any) -> str:
    """On one line."""
    pair = yaml.safe_dump(
        {" ".join(key.split()): value}, allow_unicode=True, default_flow_style=True, width=1e9
    )
    return str(pair.strip()[1:-1])
