"""results.xlsx"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from harness.plan.plan import Plan
from harness.report.blocks import WORKBOOK, Banner, Block, Cell, Group, Items, Quote, Sheet, Table, Text
from harness.report.files import put_in_place
from harness.report.render.cells import (
    FIGURE,
    HEADER,
    LINE_HEIGHT,
    RULED,
    Draft,
    Pen,
    Style,
    lines_of,
    plain,
    toned,
)
from harness.report.render.review_sheet import ReviewSheet
from harness.report.render.row_sheets import Entries, Listing
from harness.report.row import Row
from harness.report.section import Report
from harness.report.words import Words, load_words

ROWS_TO_SETTLE = 100


class WorkbookWriter:
    """Once the columns seem settled, rows are written as they come. A later column means writing anew."""

    def __init__(self, folder: Path, plan: Plan, image: Callable[[str], bytes] | None = None) -> None:
        self._folder, self._words = folder, load_words(plan.language)
        identity = 1 + (plan.settings.repeats > 1)
        self._entries = Entries(plan, self._words)
        self._rows = Listing(folder, self._words("sheet.rows"), frozen_columns=identity + 1)
        self._items = Listing(folder, self._words("sheet.items"), frozen_columns=identity + 2)
        self._review = ReviewSheet(folder, plan, self._words, image)
        self._draft: Draft | None = None

    def add(self, row: Row) -> None:
        self._rows.add(self._entries.of_row(row))
        for item in self._entries.of_items(row):
            self._items.add(item)
        self._review.add(row)
        if len(self._rows) == ROWS_TO_SETTLE:
            self._begin()

    def finish(self, report: Report) -> str:
        """Gives the file's name, which is another where the usual file is locked."""
        draft = self._draft if self._draft and self._rows.is_written else self._begin()
        self._rows.finish()
        self._items.write_into(draft)
        self._items.finish()
        blocks = report.blocks(WORKBOOK)
        _SummarySheet(draft.summary, draft.pen, self._words).draw(blocks)
        for block in blocks:
            if isinstance(block, Sheet):
                _write_sheet(draft, block)
        self._review.write_into(draft, next(block for block in blocks if isinstance(block, Banner)))
        return put_in_place(draft.saved(), self._folder / report.workbook).name

    def close(self) -> None:
        self._review.close()
        if self._draft:
            self._draft.remove()

    def _begin(self) -> Draft:
        self.close()
        self._draft = Draft(self._folder, self._words)
        self._rows.write_into(self._draft)
        return self._draft


_WIDTHS = (28, 11, 11, 11, 30, 10, 10, 8, 40, 22)
_FURTHER_WIDTH = 12
_REMARK: Style = {"font_color": "#59636E"}
_MOST_LINES = 26  # a row is at most 409 points high


class _SummarySheet:
    def __init__(self, sheet: Any, pen: Pen, words: Words) -> None:
        self._sheet, self._pen, self._words = sheet, pen, words
        self._row = 0
        for column, width in enumerate(_WIDTHS):
            sheet.set_column(column, column, width)
        sheet.set_column(len(_WIDTHS), 30, _FURTHER_WIDTH)
        sheet.hide_gridlines(2)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def _text(self, text: str, style: Style, line_height: int = LINE_HEIGHT) -> None:
        value = plain(text, self._words, "report.md")
        room = sum(_WIDTHS) * 11 / style.get("font_size", 11)
        self._sheet.set_row(
            self._row, min(lines_of(value, room) * line_height, _MOST_LINES * LINE_HEIGHT) + 2
        )
        self._span(0, style)
        self._pen.write(self._sheet, (self._row, 0), value, style)
        self._row += 1

    def draw(self, blocks: Iterable[Block], is_nested: bool = False) -> None:
        words, previous = self._words, None
        for block in blocks:
            match block:
                case Banner():
                    self._text(block.title, {"bold": True, "font_size": 16}, line_height=26)
                    style = {"bold": True, "font_size": 12, "valign": "vcenter"}
                    if ship := block.ship:
                        said = words.sentences([ship.text + words("full_stop"), *ship.details])
                        self._text(said, style | toned(ship.tone), 24)
                    self._text(words.labelled(block.outcome, block.headline), style | toned(block.tone), 24)
                case Group():
                    self._heading(block.title, is_nested)
                    self.draw(block.blocks, is_nested=True)
                case Text():
                    self._text(block.text, _REMARK if block.style == "remark" else {})
                case Quote():
                    self._text(words.labelled(block.label, block.text), _REMARK | {"indent": 3})
                case Table():
                    self._row += isinstance(previous, Table)
                    self._table(block)
                case Items():
                    for item in block.items:
                        self.draw([Text(words.citing(item.text, item.ids)), *item.quotes])
            previous = block

    def _table(self, table: Table) -> None:
        last = len(table.rows[0]) - 1
        # A last column of text takes the rest of the page.
        spans = not table.is_figures(last) and last < len(_WIDTHS) - 1
        if table.header:
            self._start_line([Cell(title) for title in table.header], spans, HEADER | RULED)
            for column, title in enumerate(table.header):
                style = HEADER | RULED | (FIGURE if table.is_figures(column) else {})
                self._pen.write(self._sheet, (self._row, column), plain(title, self._words), style)
            self._row += 1
        for row in table.cells:
            self._start_line(row, spans, RULED)
            for column, cell in enumerate(row):
                self._pen.write_cell(self._sheet, (self._row, column), cell)
            self._row += 1

    def _heading(self, text: str, is_nested: bool) -> None:
        if not is_nested:
            self._row += 1
            self._text(text, {"bold": True, "font_size": 13}, line_height=20)
        elif text:
            self._text(text, {"bold": True})

    def _start_line(self, cells: list[Cell], spans: bool, style: Style) -> None:
        widths = [*_WIDTHS, *[_FURTHER_WIDTH] * len(cells)]
        if spans:
            widths[len(cells) - 1] = sum(_WIDTHS[len(cells) - 1 :])
            self._span(len(cells) - 1, style)
        lines = max(lines_of(cell.text, width) for cell, width in zip(cells, widths, strict=False))
        self._sheet.set_row(self._row, LINE_HEIGHT * min(lines, _MOST_LINES) + 2)

    def _span(self, column: int, style: Style) -> None:
        self._sheet.merge_range(self._row, column, self._row, len(_WIDTHS) - 1, "", self._pen.format(style))


def _write_sheet(draft: Draft, block: Sheet) -> None:
    sheet, table = draft.book.add_worksheet(block.name), block.table
    for column, width in enumerate(block.widths):
        sheet.set_column(column, column, width)
        draft.pen.write(sheet, (0, column), table.header[column], HEADER | RULED)
    for place, row in enumerate(table.cells, 1):
        for column, cell in enumerate(row):
            draft.pen.write_cell(sheet, (place, column), cell)
    sheet.freeze_panes(1, 2)
    sheet.autofilter(0, 0, len(table.rows), len(table.header) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
