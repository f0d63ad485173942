"""results.xlsx"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.plan.plan import Plan
from harness.report import tables
from harness.report.files import put_in_place
from harness.report.model import Report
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
from harness.report.render.row_sheets import Entries, Listing
from harness.report.row import Row
from harness.report.tables import TONES, Cell, Table
from harness.report.words import MOST_IDS, load_words

ROWS_TO_SETTLE = 100


class WorkbookWriter:
    """Once the columns seem settled, rows are written as they come. A later column means writing anew."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self._folder, self._words = folder, load_words(plan.language)
        identity = 1 + (plan.settings.repeats > 1)
        self._entries = Entries(plan, self._words)
        self._rows = Listing(folder, self._words("sheet.rows"), frozen_columns=identity + 1)
        self._items = Listing(folder, self._words("sheet.items"), frozen_columns=identity + 2)
        self._draft: Draft | None = None

    def add(self, row: Row) -> None:
        self._rows.add(self._entries.of_row(row))
        for item in self._entries.of_items(row):
            self._items.add(item)
        if len(self._rows) == ROWS_TO_SETTLE:
            self._begin()

    def finish(self, report: Report) -> str:
        """Gives the file's name, which is another where the usual file is locked."""
        draft = self._draft if self._draft and self._rows.is_written else self._begin()
        self._rows.finish()
        self._items.write_into(draft)
        self._items.finish()
        write_summary(draft.summary, draft.pen, report)
        if report.tags:
            write_tags(draft.book, draft.pen, report)
        return put_in_place(draft.saved(), self._folder / report.workbook).name

    def close(self) -> None:
        if self._draft:
            self._draft.remove()

    def _begin(self) -> Draft:
        self.close()
        self._draft = Draft(self._folder, self._words)
        self._rows.write_into(self._draft)
        return self._draft


_WIDTHS = (30, 14, 14, 14, 28, 12, 12, 10, 46)
_FURTHER_WIDTH = 12
_REMARK: Style = {"font_color": "#59636E"}
_MOST_LINES = 26  # a row is at most 409 points high


def write_summary(sheet: Any, pen: Pen, report: Report) -> None:
    words, summary = report.words, report.summary
    page = _Page(sheet, pen, report)
    page.text(report.plan.title, {"bold": True, "font_size": 16}, line_height=26)
    outcome = words("labelled", label=words(f"outcome.{summary.outcome}"), text=report.headline)
    page.text(
        outcome, {"bold": True, "font_size": 12, "valign": "vcenter"} | toned(TONES[summary.outcome]), 24
    )
    page.sentences("goal", filter(None, [report.plan.goal]))
    page.sentences("execution", [*report.execution, *summary.notes])
    page.table(words("heading.metrics"), tables.metrics(report))
    for standing in report.standings:
        page.text(standing, {})
    for remark in report.metric_remarks:
        page.text(remark, _REMARK)
    page.table(words("heading.errors"), tables.errors(report))
    patterns = ([p.text, words("pattern_rows", ids=words.listed(p.ids, MOST_IDS))] for p in summary.patterns)
    page.sentences("patterns", map(words.sentences, patterns))
    _write_explanation(page, report)
    page.table(words("heading.labels"), tables.labels(report))
    page.table(words("heading.hits"), tables.hits(report))
    page.table(words("heading.failures_by_tag"), tables.failures_by_tag(report))
    for matrix in report.confusions:
        title = words("labelled", label=words("heading.confusion"), text=matrix.name)
        page.table(title, tables.confusion(matrix, words))
    for position, spread in enumerate(report.distributions):
        page.table("" if position else words("heading.distributions"), tables.distribution(spread, words))
    page.table(words("heading.provenance"), Table.of([], report.provenance))


def _write_explanation(page: "_Page", report: Report) -> None:
    if not report.explained:
        return
    words = report.words
    page.sentences("explanation", [report.explained.caveat])
    for heading, claims in report.explained.groups:
        page.text(heading, {"bold": True})
        for claim in claims:
            page.text(words.sentences([claim.text, claim.cited]), {})
            for label, text in claim.passages:
                page.text(words("labelled", label=label, text=text), _REMARK | {"indent": 3})


def write_tags(book: Any, pen: Pen, report: Report) -> None:
    table = tables.metrics_of_tags(report)
    sheet = book.add_worksheet(report.words("sheet.tags"))
    for column, width in enumerate((24, 30, 12, 12, 12, 26, 12, 12)):
        sheet.set_column(column, column, width)
        pen.write(sheet, (0, column), table.header[column], HEADER | RULED)
    for number, row in enumerate(table.rows, 1):
        for column, cell in enumerate(row):
            pen.write_cell(sheet, (number, column), cell)
    sheet.freeze_panes(1, 2)
    sheet.autofilter(0, 0, len(table.rows), len(table.header) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


class _Page:
    def __init__(self, sheet: Any, pen: Pen, report: Report) -> None:
        self._sheet, self._pen, self._words = sheet, pen, report.words
        self._row = 0
        for column, width in enumerate(_WIDTHS):
            sheet.set_column(column, column, width)
        sheet.set_column(len(_WIDTHS), 30, _FURTHER_WIDTH)
        sheet.hide_gridlines(2)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def text(self, text: str, style: Style, line_height: int = LINE_HEIGHT) -> None:
        value = plain(text, self._words, "report.md")
        room = sum(_WIDTHS) * 11 / style.get("font_size", 11)
        self._sheet.set_row(
            self._row, min(lines_of(value, room) * line_height, _MOST_LINES * LINE_HEIGHT) + 2
        )
        self._span(0, style)
        self._pen.write(self._sheet, (self._row, 0), value, style)
        self._row += 1

    def sentences(self, heading: str, sentences: Iterable[str]) -> None:
        for position, sentence in enumerate(sentences):
            if not position:
                self._heading(self._words(f"heading.{heading}"))
            self.text(sentence, {})

    def table(self, heading: str, table: Table) -> None:
        if not table.rows:
            return
        self._heading(heading)
        last = len(table.rows[0]) - 1
        # A last column of text takes the rest of the page.
        spans = not table.is_figures(last) and last < len(_WIDTHS) - 1
        if table.header:
            self._start_line([Cell(title) for title in table.header], spans, HEADER | RULED)
            for column, title in enumerate(table.header):
                style = HEADER | RULED | (FIGURE if table.is_figures(column) else {})
                self._pen.write(self._sheet, (self._row, column), plain(title, self._words), style)
            self._row += 1
        for row in table.rows:
            self._start_line(list(row), spans, RULED)
            for column, cell in enumerate(row):
                self._pen.write_cell(self._sheet, (self._row, column), cell)
            self._row += 1

    def _heading(self, text: str) -> None:
        self._row += 1
        if text:
            self.text(text, {"bold": True, "font_size": 13}, line_height=20)

    def _start_line(self, cells: list[Cell], spans: bool, style: Style) -> None:
        widths = [*_WIDTHS, *[_FURTHER_WIDTH] * len(cells)]
        if spans:
            widths[len(cells) - 1] = sum(_WIDTHS[len(cells) - 1 :])
            self._span(len(cells) - 1, style)
        lines = max(lines_of(cell.text, width) for cell, width in zip(cells, widths, strict=False))
        self._sheet.set_row(self._row, LINE_HEIGHT * min(lines, _MOST_LINES) + 2)

    def _span(self, column: int, style: Style) -> None:
        self._sheet.merge_range(self._row, column, self._row, len(_WIDTHS) - 1, "", self._pen.format(style))
