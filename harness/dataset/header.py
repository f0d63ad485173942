"""Finds a table's header among a sheet's first rows, and reads one of several rows as a person does."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from harness.core.errors import BadInput, Faults
from harness.core.language import msg
from harness.core.text import fold
from harness.core.values import Keys, distinct
from harness.dataset.columns import ID_KEYS, QUESTION, known_name, loosely, reserved_path, tidy
from harness.dataset.sheet import Cell, Merge, Row, Sheet, Unreadable, cell_text, is_blank, number_in

_MOST_ROWS = 4
_LONGEST_NAME = 200
_STATEMENT = re.compile(r"^[^(（]{1,10}：\s*\S")


class Evidence(IntEnum):
    """Why a row is taken for the header."""

    POSITION = 0
    ID = 1
    NAME = 2
    QUESTION = 3
    """system.question, with JSON under it."""


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    row: Row
    above: Sequence[Row]
    below: Sequence[Row]
    """The first few only."""
    evidence: Evidence
    clues: int
    named: int
    """How many of the columns that the caller expects it has."""
    rows: Sequence[Row]
    """As the sheet has them. Of several, `row` holds the names that they come to, and ends where they do."""
    paths: dict[int, Keys]
    """By column: its texts from the top, such as a group's and its own."""

    @property
    def width(self) -> int:
        return len(self.row.filled())


def find_header(sheet: Sheet, rows: Sequence[Row], names: Collection[str]) -> Header:
    """`rows` are the sheet's first, one at least. `names` are columns that the caller expects."""
    folded = {loosely(name) for name in names}
    clues = [{c: e for c in row.filled() if (e := _clue(row.cells[c], folded))} for row in rows]
    ranks = [(_evidence(rows, clues, i), len(clues[i]), len(row.filled())) for i, row in enumerate(rows)]
    index = ranks.index(max(ranks))
    evidence = ranks[index][0]
    if evidence == Evidence.POSITION:
        index = _by_position(rows)
    top, bottom = _extent(sheet, rows, index, clues)
    own = [row for row in rows if top <= row.number <= bottom]
    paths = _paths(own, sheet.merges)
    return Header(
        sheet,
        rows[index] if top == bottom else Row(bottom, _names(paths, max(len(row.cells) for row in own))),
        above=[row for row in rows if row.number < top],
        below=[row for row in rows if row.number > bottom],
        evidence=evidence,
        clues=sum(len(found) for row, found in zip(rows, clues, strict=True) if top <= row.number <= bottom),
        named=sum(any(loosely(text) in folded for text in path) for path in paths.values()),
        rows=own,
        paths=paths,
    )


def _clue(cell: Cell, names: Collection[str]) -> Evidence | None:
    if not isinstance(cell, str) or len(cell) > _LONGEST_NAME:
        return None
    if (known := known_name(cell)) == QUESTION:
        return Evidence.QUESTION
    path = reserved_path(cell)
    if known == "ground_truth" or len(path) > 1 or loosely(cell) in names:
        return Evidence.NAME
    return Evidence.ID if known in ID_KEYS else None


def _evidence(rows: Sequence[Row], clues: Sequence[dict[int, Evidence]], index: int) -> Evidence:
    if not clues[index]:
        return Evidence.POSITION
    row, below = rows[index], rows[index + 1 :]
    column, best = max(clues[index].items(), key=lambda clue: clue[1])
    if best == Evidence.QUESTION and any(_holds_json(lower.cell(column)) for lower in below):
        return best
    filled = row.filled()
    if len(clues[index]) == 1:
        names_down = {rows[i].cell(column) for i, found in enumerate(clues) if list(found) == [column]}
        is_glossary = len(names_down) > 1 and len(filled) > 1
        is_title = len(filled) == 1 and any(
            found and len(lower.filled()) > 1 for lower, found in zip(below, clues[index + 1 :], strict=True)
        )
        # A name is also a value: "id" is the code for Indonesian, and "metadata.json" a file.
        is_value = any(
            clues[upper] or (best == Evidence.ID and column != filled[0]) for upper in _rivals(rows, index)
        )
        if is_glossary or is_title or is_value:
            return Evidence.POSITION
    return min(best, Evidence.NAME)


def _rivals(rows: Sequence[Row], index: int) -> list[int]:
    """The rows further up that could be the header of a table that holds this row."""
    columns = set(rows[index].filled())
    return [
        upper
        for upper, row in enumerate(rows[:index])
        if columns <= set(row.filled())
        and not _is_note(row)
        and not any(_is_value(row.cells[column]) for column in row.filled())
    ]


def _is_value(cell: Cell) -> bool:
    return not isinstance(cell, str) or _holds_json(cell) or number_in(cell) is not None


def _by_position(rows: Sequence[Row]) -> int:
    """The first row of several cells that starts a table, or else the very first."""
    widths = [len(row.filled()) for row in rows]
    for index, row in enumerate(rows[:-1]):
        below = widths[index + 1 :]
        is_set_apart = rows[index + 1].number > row.number + 1 and widths[index] < below[0]
        if widths[index] > 1 and not _is_note(row) and not is_set_apart:
            is_table = sum(width > 1 for width in below) * 2 >= len(below)
            return index if is_table or widths[0] > 1 else 0
    return 0


def _is_note(row: Row) -> bool:
    """As in `Exported: | Monday`, `制表：运营 | 日期：3月` or `# made by hand, on Monday`."""
    first = str(row.cells[row.filled()[0]]).strip()
    if all(_STATEMENT.search(str(row.cells[column])) for column in row.filled()):
        return True
    return first.startswith("# ") or (len(row.filled()) <= 2 and first.endswith((":", "：")))


def _holds_json(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith(("{", "｛"))


def _extent(
    sheet: Sheet, rows: Sequence[Row], index: int, clues: Sequence[dict[int, Evidence]]
) -> tuple[int, int]:
    """The numbers of the header's first and last row."""
    row = rows[index]
    downwards = [m for m in sheet.merges if m.top <= row.number <= m.bottom and m.top < m.bottom]
    if downwards:
        top, bottom = min(m.top for m in downwards), max(m.bottom for m in downwards)
        if bottom - top < _MOST_ROWS and all(_is_names(r) for r in rows if top <= r.number <= bottom):
            return top, bottom
    elif Evidence.QUESTION not in clues[index].values():
        for at, (upper, lower) in enumerate(pairwise(rows[: index + 2])):
            is_near = at >= index - 1 and lower.number == upper.number + 1
            if is_near and _is_names(upper) and _is_names(lower):
                is_above = lower is row
                if _has_groups(upper, lower, sheet.merges, may_guess=not is_above or bool(clues[at])) or (
                    is_above and _groups_truth(upper, lower)
                ):
                    return upper.number, lower.number
    return row.number, row.number


def _is_names(row: Row) -> bool:
    cells = [row.cells[column] for column in row.filled()]
    return all(isinstance(c, str) and len(c) <= _LONGEST_NAME and not _holds_json(c) for c in cells)


def _has_groups(upper: Row, lower: Row, merges: Sequence[Merge], *, may_guess: bool) -> bool:
    """Whether a cell of the upper row heads several of the lower. A CSV shows that only by its blanks."""
    heads, below = upper.filled(), lower.filled()
    if heads == below[:1] or _is_note(upper) or any(_is_value(lower.cells[column]) for column in below):
        return False
    groups = [
        column
        for column in heads
        if {column, column + 1} <= {*below}
        and (is_blank(upper.cell(column + 1)) or upper.cell(column + 1) == upper.cell(column))
    ]
    if any(merge.top == upper.number and merge.left in groups for merge in merges):
        return True
    starts_alone = heads[0] not in below or lower.cell(heads[0]) == upper.cell(heads[0])
    return may_guess and len(groups) >= (1 if starts_alone else 2)


def _groups_truth(upper: Row, lower: Row) -> bool:
    """Columns under "ground_truth" would otherwise be read as input, and reach the agent."""
    return any(
        known_name(str(upper.cells[column])) == "ground_truth" and not reserved_path(str(lower.cell(column)))
        for column in upper.filled()
    )


def _paths(rows: Sequence[Row], merges: Sequence[Merge]) -> dict[int, Keys]:
    texts: dict[int, list[str]] = {}
    for row in rows:
        spans = {merge.left: merge.right for merge in merges if merge.top == row.number}
        filled, group, end = row.filled(), "", -1
        for column in sorted({*filled, *rows[-1].filled()}):
            if column in filled and not isinstance(cell := row.cells[column], Unreadable):
                # A group that is not merged goes on until the next.
                group, end = (
                    tidy(cell_text(cell)),
                    spans.get(column, len(rows[-1].cells)),
                )
            if group and column <= end:
                texts.setdefault(column, []).append(group)
    return {column: distinct(path) for column, path in sorted(texts.items())}


def _names(paths: dict[int, Keys], width: int) -> list[Cell]:
    """A column goes by its own text, unless its group gives that a meaning or tells it from another's."""
    times = Counter(fold(path[-1]) for path in paths.values())
    names: list[Cell] = [""] * width
    for column, path in paths.items():
        is_part = known_name(path[0]) in ("ground_truth", "metadata") and not reserved_path(path[-1])
        names[column] = ".".join(path) if is_part or times[fold(path[-1])] > 1 else path[-1]
    return names


def check_header(header: Header, faults: Faults) -> None:
    """Refuses a header that would lose or misread rows, and tells of one that is a guess."""
    sheet, number = header.sheet, header.row.number
    if header.evidence == Evidence.POSITION:
        _check_guess(header)
    for row in header.above:
        for column in row.filled():
            _check_above(header, row, column)
    if len(header.rows) > 1 and not any(header.rows[0].number == merge.top for merge in sheet.merges):
        faults.warn(sheet.at_row(number), "this row and the one above it are read as one header.")
    if header.evidence == Evidence.QUESTION or not header.above:
        return
    rivals = _rivals([*header.above, header.row], len(header.above))
    if rivals and header.clues == 1 and header.above[-1].number == number - 1:
        raise _in_doubt(sheet, header.above[rivals[0]].number, number)
    if header.evidence == Evidence.POSITION or any(len(r.filled()) >= header.width for r in header.above):
        message = msg("this row is taken for the header, and the rows above it are not read as cases.")
        faults.warn(sheet.at_row(number), message)


def _check_guess(header: Header) -> None:
    sheet, row = header.sheet, header.row
    for column in row.filled():
        cell = row.cells[column]
        if isinstance(cell, Unreadable):
            raise BadInput.at(sheet.at_cell(row.number, column), "this cell {problem}", cell.problem)
        if _is_value(cell):
            raise BadInput.at(
                sheet.at_cell(row.number, column),
                "the header row seems to be missing: this cell holds a value, not a name. "
                "Put a row of column names, such as {column} or id, above the cases.",
                QUESTION,
            )
    numbers = [lower.number for lower in header.below[:2]]
    if header.width == 1 and len(numbers) == 2 and row.number + 1 < numbers[0] == numbers[1] - 1:
        raise _in_doubt(sheet, row.number, numbers[0])


def _in_doubt(sheet: Sheet, upper: int, lower: int) -> BadInput:
    return BadInput.at(
        sheet.at_row(upper),
        "either this row or row {lower} could be the header. Delete the rows above the header, "
        "or if this row is the header, add a column named id.",
        lower,
    )


def _check_above(header: Header, row: Row, column: int) -> None:
    cell, where = row.cells[column], header.sheet.at_cell(row.number, column)
    if _holds_json(cell) and known_name(str(header.row.cell(column))) == QUESTION:
        raise BadInput.at(
            where, "this case is above the header in row {number}. Move it below.", header.row.number
        )
