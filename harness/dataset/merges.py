"""Reads merged cells as a person sees them."""

from collections.abc import Iterable, Iterator

from harness.dataset.sheet import Cell, Merge, Row, Unreadable, address, is_blank


def unmerged(rows: Iterable[Row], merges: Iterable[Merge], columns: list[int]) -> Iterator[Row]:
    """A value merged downwards belongs to each of its rows. One merged across fits only the first column."""
    waiting = sorted(merges, reverse=True)
    active: dict[Merge, Cell] = {}
    for row in rows:
        while waiting and waiting[-1].top <= row.number:
            merge = waiting.pop()
            if merge.top == row.number and not is_blank(row.cell(merge.left)):
                active[merge] = row.cell(merge.left)
        active = {merge: value for merge, value in active.items() if merge.bottom >= row.number}
        yield _filled(row, active, columns) if active else row


def _filled(row: Row, merges: dict[Merge, Cell], columns: list[int]) -> Row:
    cells = [*row.cells, *[""] * (max(columns, default=0) + 1 - len(row.cells))]
    for merge, value in merges.items():
        problem = f"is merged with {address(merge.top, merge.left)}, of another column. Unmerge them."
        for column in columns:
            if merge.left <= column <= merge.right:
                cells[column] = value if column == merge.left else Unreadable("", problem)
    return Row(row.number, cells)
