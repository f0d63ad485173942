"""What calamine does not tell about a worksheet, and must be known before it is asked to load one."""

from dataclasses import dataclass, field

from harness.core.errors import BadInput
from harness.dataset.sheet import Cell, Merge, address

# calamine allocates the whole rectangle around a sheet's values, at 32 bytes a cell.
_HARMLESS_AREA = 4_000_000
_LARGEST_AREA = 100_000_000
_MOST_AREA_PER_VALUE = 50


def is_loadable(rows: int, columns: int, values: int) -> bool:
    return rows * columns <= min(_LARGEST_AREA, max(_HARMLESS_AREA, values * _MOST_AREA_PER_VALUE))


@dataclass
class Survey:
    corrections: dict[int, dict[int, Cell]] = field(default_factory=dict)
    """By row, then column. calamine reads these cells as blank, or as 0 or 1."""
    merges: list[Merge] = field(default_factory=list)
    values: int = 0
    lowest: tuple[int, int] = (0, 0)
    rightmost: tuple[int, int] = (0, 0)

    def note_values(self, row: int, column: int, count: int = 1) -> None:
        self.values += count
        if row >= self.lowest[0]:
            self.lowest = (row, column)
        if column >= self.rightmost[1]:
            self.rightmost = (row, column)

    def correct(self, row: int, column: int, cell: Cell) -> None:
        self.corrections.setdefault(row, {})[column] = cell

    def require_loadable(self, label: str, name: str) -> None:
        if not is_loadable(self.lowest[0], self.rightmost[1] + 1, self.values):
            cells = " and ".join(dict.fromkeys([address(*self.lowest), address(*self.rightmost)]))
            raise BadInput.at(
                f"{label}, {name}",
                f"the sheet has values as far out as {cells}, which is past the limit of what can be "
                "loaded. Delete the stray cells, or copy the table to a new workbook.",
            )
