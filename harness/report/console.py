"""Drawing in the terminal. Users' text is never markup."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from harness.report.tables import Table, Tone
from harness.report.text import printable

STYLES: dict[Tone | None, str] = {None: "", "good": "green", "bad": "red", "warn": "yellow", "bar": "blue"}


def print_heading(console: Console, title: str) -> None:
    console.print()
    console.print(plain(title, "bold"))


def print_table(console: Console, table: Table) -> None:
    if not table.rows:
        return
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column, title in enumerate(table.header):
        drawn.add_column(
            plain(title), justify="right" if table.is_figures(column) else "left", overflow="fold"
        )
    for row in table.rows:
        drawn.add_row(*(plain(cell.text, STYLES[cell.tone]) for cell in row))
    console.print()
    console.print(drawn)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
