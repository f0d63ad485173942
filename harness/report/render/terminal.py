"""Blocks in the terminal. Users' text is never markup."""

from collections.abc import Iterable

from rich import box, table, text
from rich.console import Console, RenderableType
from rich.padding import Padding

from harness.core.language import translated
from harness.report.blocks import TERMINAL, Banner, Block, Group, Items, Quote, Table, Text, Tone, shown_in
from harness.report.text import printable
from harness.report.words import Words

_TONES: dict[Tone | None, str] = {"good": "green", "bad": "red", "warn": "yellow"}
_STYLES = {"remark": "dim", "warning": "yellow", "strong": "bold"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_MOST_DIFF_LINES = 20


class Terminal:
    def __init__(self, console: Console, words: Words) -> None:
        self._console, self._words = console, words

    def draw(self, blocks: Iterable[Block], indent: int = 0) -> None:
        previous = None
        for block in shown_in(TERMINAL, blocks):
            match block:
                case Banner():
                    self._banner(block)
                case Group():
                    self._group(block, indent)
                case Text():
                    is_after_table = isinstance(previous, Table | Group) and not block.is_bullet
                    if block.style == "path" or (previous and block.style == "strong") or is_after_table:
                        self._console.print()
                    self._text(block, indent)
                case Quote():
                    for line in self._quote(block):
                        self._print(line, indent + 2)
                case Table(header=()):
                    self._print(_labelled(block), indent)
                case Table():
                    self._console.print()
                    self._console.print(_table(block))
                case Items():
                    self._items(block, indent)
            previous = block

    def _print(self, drawn: RenderableType, indent: int) -> None:
        self._console.print(Padding.indent(drawn, indent) if indent else drawn)

    def _banner(self, banner: Banner) -> None:
        self._console.print()
        self._console.print(
            _plain(f" {banner.outcome} ", f"bold reverse {_TONES[banner.tone]}"), _plain(banner.title, "bold")
        )
        if lines := "".join(f"{label}: {line}\n" for label, line in banner.lines):
            self._console.print(_plain(lines, "dim"), soft_wrap=True)
        self.draw([Text(banner.headline)])

    def _group(self, group: Group, indent: int) -> None:
        if group.style == "ruled":
            self._console.rule(_plain(group.title, "bold"), align="left")
            self.draw(group.blocks)
            self._console.print()
            return
        if group.title:
            if not indent:
                self._console.print()
            self._print(_plain(group.title, "bold"), indent)
        self.draw(group.blocks, 2)

    def _text(self, block: Text, indent: int) -> None:
        drawn = _plain(block.text, f"{_STYLES.get(block.style, '')} {_TONES.get(block.tone, '')}".strip())
        if block.style in ("path", "strong"):
            self._console.print(drawn, soft_wrap=True)
        else:
            self._print(drawn, indent)

    def _quote(self, quote: Quote) -> list[text.Text]:
        if quote.is_diff:
            lines = quote.text.splitlines()[:_MOST_DIFF_LINES]
            return [_plain(line, _DIFF_STYLES.get(line[:1], "")) for line in lines]
        return [_plain(self._words.labelled(quote.label, ""), "dim") + _plain(quote.text)]

    def _items(self, block: Items, indent: int) -> None:
        grid = table.Table.grid(padding=(0, 1))
        grid.add_column(justify="right")
        grid.add_column(overflow="fold")
        for place, item in enumerate(block.items, 1):
            grid.add_row(
                f"{place}." if block.is_numbered else "-", _plain(self._words.citing(item.text, item.ids))
            )
            for quote in item.quotes:
                grid.add_row("", text.Text("\n").join(self._quote(quote)))
        self._print(grid, indent)


def _table(block: Table) -> table.Table:
    drawn = table.Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column, title in enumerate(block.header):
        drawn.add_column(
            _plain(title), justify="right" if block.is_figures(column) else "left", overflow="fold"
        )
    for row in block.cells:
        drawn.add_row(*(_plain(cell.text, _TONES.get(cell.tone, "")) for cell in row))
    return drawn


def _labelled(block: Table) -> table.Table:
    grid = table.Table.grid(padding=(0, 2))
    grid.add_column(style="bold", overflow="fold", max_width=24)
    grid.add_column(overflow="fold")
    for row in block.cells:
        grid.add_row(*(_plain(cell.text) for cell in row))
    return grid


def _plain(said: str, style: str = "") -> text.Text:
    return text.Text(printable(translated(said)), style)
