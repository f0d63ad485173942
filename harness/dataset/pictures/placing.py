"""Which cell a pasted picture belongs to. Where that is not plain to see, the user is told."""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise
from os.path import isfile
from typing import NamedTuple

from harness.core.errors import Faults
from harness.core.language import msg
from harness.core.strict_json import to_json
from harness.core.text import typed_list
from harness.dataset.columns import SheetColumn
from harness.dataset.files import SourceFile
from harness.dataset.pictures.pasted import PIXEL, Picture, Span
from harness.dataset.sheet import ABSENT, Cell, Merge, Row, Sheet, Unreadable, is_blank
from harness.dataset.table import Table

_MOST = 2 / 3
_SNAP = 3 * PIXEL

_UNLISTED = msg(
    "this column's pictures are not read. If they are for the agent, "
    "make the column an input and list its key in dataset.images."
)
_OUTSIDE = msg(
    "this picture is not read, as it lies in no case's row. If it is a case's, move it into its cell."
)
_FLAT = msg("this picture has no size, as after its row was deleted or filtered out, and is not read.")
_COVERS = msg("this cell names a file, which is read in place of the picture over it.")
_ALONE = msg("this row holds only a picture, and is read as a case.")
_OVERFLOWS = msg("this picture reaches into other cells, and is read as this one's. Fit each into its cell.")
_STACKED = msg("pictures lie on top of each other here, and all are read. Delete any that is left over.")
_STRADDLES = Unreadable(
    "", msg("has a picture that lies across two rows. Move it into the row that it is of.")
)
_HOLDS = Unreadable("#VALUE!", msg("holds a picture. List its column in dataset.images."))


class _Owner(NamedTuple):
    first: int
    fits: bool
    """Whether most of the picture lies in it."""
    is_sure: bool


def _owner(span: Span, merged: Callable[[int], range] = lambda index: range(index, index + 1)) -> _Owner:
    """The row or column at whose edge a picture was pasted, or else the one that holds most of it."""
    axis, start, end = span
    first, middle = (merged(axis.index_at(position)) for position in (start, (start + end) / 2))

    def holds_most(unit: range) -> bool:
        return min(end, axis.edge(unit.stop)) - max(start, axis.edge(unit.start)) >= (end - start) * _MOST

    lead, size = start - axis.edge(first.start), axis.edge(first.stop) - axis.edge(first.start)
    if lead <= _SNAP or (lead <= size * (1 - _MOST) and not holds_most(middle)):
        return _Owner(first.start, holds_most(first), is_sure=True)
    return _Owner(middle.start, holds_most(middle), holds_most(middle))


class _Placed(NamedTuple):
    picture: Picture
    fits: bool
    is_sure: bool


class Placing:
    def __init__(
        self, table: Table, columns: Sequence[SheetColumn], file: SourceFile, faults: Faults
    ) -> None:
        self._sheet, self._header, self._file, self._faults = table.sheet, table.header.number, file, faults
        self._is_wide = len(table.columns) > 1
        self._wanted = {
            column.position
            for column in columns
            if (
                column.route.part in ("input", "metadata") and not column.is_id
                if file.images is None
                else column.route.part == "input" and column.route.path[0] in file.images
            )
        }
        self._told: set[tuple[int, str]] = set()
        self._overlays: dict[tuple[int, int], list[str]] = {}
        self._merges = cache(lambda at: sorted(m for m in self._sheet.merges if m.left <= at <= m.right))
        self._cells: dict[int, dict[int, list[_Placed]]] = defaultdict(lambda: defaultdict(list))

    def sheet(self, pictures: Iterable[Picture]) -> Sheet:
        """The table's, with the names of its pictures for the values of their cells."""
        for picture in pictures:
            self._place(picture)
        return replace(self._sheet, rows=self._rows, overlays=self._overlays)

    def _place(self, picture: Picture) -> None:
        down, across = picture.down, picture.across
        column, fits, is_sure = _owner(across)
        if not is_sure and (first := across.axis.index_at(across.start)) in self._wanted:
            column = first

        def merge_at(index: int) -> Merge:
            merges, row = self._merges(column), index + 1
            above = bisect_right(merges, row, key=lambda merge: merge.top)
            is_merged = above and merges[above - 1].bottom >= row
            return merges[above - 1] if is_merged else Merge(row, column, row, column)

        owner = _owner(down, lambda index: range(merge_at(index).top - 1, merge_at(index).bottom))
        row, left = merge_at(owner.first)[:2]
        if min(down.end - down.start, across.end - across.start) < PIXEL:
            self._tell(row, left, _FLAT)
        elif row > self._header:
            is_sure = owner.fits if picture.is_grouped else owner.is_sure
            self._cells[row][left].append(_Placed(picture, owner.fits and (fits or left < column), is_sure))
        elif left in self._wanted and down.end > down.axis.edge(self._header) + _SNAP:  # not a logo, then
            self._tell(row, left, _OUTSIDE)

    def _rows(self) -> Iterator[Row]:
        blank = (Row(number, ()) for number in sorted(self._cells))
        rows, last = heapq.merge(self._sheet.rows(), blank, key=lambda row: row.number), 0
        for number, (row, *_) in groupby(rows, key=lambda row: row.number):
            cells = list(row.cells)
            for column, placed in self._cells.get(number, {}).items():
                if row.cells or number == last + 1:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = self._value(row, column, placed)
                else:
                    self._leave(row, column, placed, _OUTSIDE)
            if row.cells or not all(map(is_blank, cells)):
                last = number
                yield Row(number, cells)

    def _value(self, row: Row, column: int, placed: list[_Placed]) -> Cell:
        cell, pictures = row.cell(column), _in_reading_order([each.picture for each in placed])
        is_in_cell, is_sure = any(p.is_in_cell for p in pictures), all(each.is_sure for each in placed)
        if column not in self._wanted:
            self._leave(row, column, placed, _UNLISTED)
            return _HOLDS if is_in_cell and isinstance(cell, Unreadable) else cell
        has_text = not (is_in_cell or is_blank(cell) or cell == ABSENT)
        # With no plan to say that this is a column of pictures, text is never given up for one.
        if (has_text or not is_sure) if self._file.images is None else has_text and self._names_a_file(cell):
            self._leave(row, column, placed, _COVERS)
            return cell
        if not is_sure:
            return _STRADDLES
        for is_so, doubt in (
            (self._is_wide and not row.cells, _ALONE),
            (not all(each.fits for each in placed), _OVERFLOWS),
            (any(_covers(a, b) for a, b in pairwise(pictures)), _STACKED),
        ):
            if is_so:
                self._tell(row.number, column, doubt)
        names = list(dict.fromkeys(picture.name for picture in pictures))
        return to_json(names) if names[1:] else names[0]

    def _names_a_file(self, cell: Cell) -> bool:
        names = [str(cell).strip(), *typed_list(str(cell))]
        return any(isfile(self._file.path.parent / name.replace("\\", "/")) for name in names)  # noqa: PTH113

    def _leave(self, row: Row, column: int, placed: list[_Placed], why: str) -> None:
        """A packed sheet names its pictures in system.question, and shows them beside it."""
        texts = [cell for cell in row.cells if isinstance(cell, str)]
        if names := [p.picture.name for p in placed if not any(p.picture.name in text for text in texts)]:
            self._overlays[row.number, column] = names if all(p.is_sure for p in placed) else []
            if self._file.images is not None:
                self._tell(row.number, column, why)

    def _tell(self, row: int, column: int, message: str) -> None:
        """What is true of a whole column is said once."""
        if (column, message) not in self._told:
            self._faults.warn(self._sheet.at_cell(row, column), message)
        if message in (_UNLISTED, _COVERS, _OVERFLOWS, _ALONE):
            self._told.add((column, message))


def _in_reading_order(pictures: list[Picture]) -> list[Picture]:
    top = min(each.down.start for each in pictures)
    line = min(each.down.end - each.down.start for each in pictures)
    return sorted(pictures, key=lambda each: (round((each.down.start - top) / line), each.across.start))


def _covers(a: Picture, b: Picture) -> bool:
    def overlap(x: Span, y: Span) -> bool:
        return min(x.end, y.end) - max(x.start, y.start) > min(x.end - x.start, y.end - y.start) / 2

    return a.name != b.name and not a.is_grouped and overlap(a.down, b.down) and overlap(a.across, b.across)
