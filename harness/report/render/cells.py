"""Writes a value so that Excel shows it as it is, and never computes it."""

import math
import re
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cache
from html import escape
from pathlib import Path
from typing import IO, Any

from rich.cells import cell_len

from harness.core.strict_json import as_text
from harness.report.blocks import Cell, Tone
from harness.report.text import printable
from harness.report.words import Words

Style = dict[str, Any]
Plain = str | bool | float | None

HEADER: Style = {"bold": True, "bg_color": "#E7EBF0", "valign": "vcenter"}
RULED: Style = {"border": 1, "border_color": "#D5DAE0"}
FIGURE: Style = {"align": "right", "indent": 0}
LINE_HEIGHT = 15

_BASE: Style = {"align": "left", "indent": 1, "valign": "top", "text_wrap": True}
_TONES: dict[Tone | None, Style] = {
    "good": {"bg_color": "#DFF2E1", "font_color": "#14592B"},
    "bad": {"bg_color": "#FBE0DE", "font_color": "#9C1C13"},
    "warn": {"bg_color": "#FFF1C9", "font_color": "#6B4E00"},
}
# Without it, LibreOffice shows 1 and 0 wherever a number has the same style.
_BOOLEAN: Style = {"num_format": '"TRUE";"TRUE";"FALSE"'}
_KINDS: dict[str, Style] = {
    "plain": {},
    "boolean": _BOOLEAN,
    "long number": {"num_format": "0"},
    "like a formula": {"quote_prefix": True},  # it stays text even after someone edits the cell
}
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9a-fA-F]{4}_)")
_CELL_LIMIT = 32_767
_EXACT_BELOW = 10**15
_PLAIN_BELOW = 10**11
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def plain(value: Any, words: Words, whole_in: str = "results.jsonl") -> Plain:
    """What a cell can hold of any value."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float) and abs(value) < _EXACT_BELOW:
        return value
    if isinstance(value, str) and len(value) <= _CELL_LIMIT // 2:
        return printable(value)
    text = as_text(value)
    shown = printable(text[: _CELL_LIMIT * 2])
    # Excel counts UTF-16 units, of which an emoji takes two.
    units = shown.encode("utf-16-le")
    if len(units) <= _CELL_LIMIT * 2 and len(text) <= _CELL_LIMIT * 2:
        return shown
    mark = words("sheet.cut", length=len(text), file=whole_in)
    return units[: (_CELL_LIMIT - len(mark)) * 2].decode("utf-16-le", errors="ignore") + mark


def width_of(value: Plain) -> int:
    """Of its longest line, in characters, a Chinese one being two."""
    if not isinstance(value, str):
        return 0 if value is None else len(str(round(value, 4))) + 4 * isinstance(value, bool)
    return max(map(_length, value[:1_000].split("\n")))


def lines_of(value: Plain, width: float) -> int:
    """Excel does not fit merged cells, and would let one long answer fill the screen, so we size rows."""
    if not isinstance(value, str) or (len(value) * 2 <= width - 2 and "\n" not in value):
        return 1
    return sum(max(1, math.ceil(_length(line) / max(1, width - 2))) for line in value[:3_000].split("\n"))


def _length(line: str) -> int:
    return len(line) if line.isascii() else cell_len(line)


def _kind(value: Plain) -> str:
    if isinstance(value, str):
        return "like a formula" if value.startswith(_FORMULA_STARTS) else "plain"
    if isinstance(value, bool):
        return "boolean"
    return "long number" if value and abs(value) >= _PLAIN_BELOW and value == int(value) else "plain"


def _escaped(text: str) -> str:
    """A workbook reads `_x0041_` as A. xlsxwriter's own escaping misses the second of `_x0041_x0042_`."""
    return _LIKE_AN_ESCAPE.sub("_x005F_", text) if "_x" in text else text


@cache
def _letters(column: int) -> str:
    from xlsxwriter.utility import xl_col_to_name

    return str(xl_col_to_name(column))


class Pen:
    def __init__(self, book: Any, words: Words) -> None:
        self._book, self._words = book, words
        self._formats: dict[tuple[Any, ...], Any] = {}
        self._ruled = cache(
            lambda tone, kind: self.format(RULED | toned(tone) | _KINDS[kind])._get_xf_index()
        )

    def format(self, style: Style) -> Any:
        if (key := tuple(style.items())) not in self._formats:
            self._formats[key] = self._book.add_format(_BASE | style)
        return self._formats[key]

    def write(self, sheet: Any, at: tuple[int, int], value: Plain, style: Style) -> None:
        look = self.format(style | _KINDS[_kind(value)])
        if isinstance(value, str) and value:
            sheet.write_string(*at, value, look)
        elif isinstance(value, bool):
            sheet.write_boolean(*at, value, look)
        elif isinstance(value, int | float):
            sheet.write_number(*at, value, look)
        elif style:
            sheet.write_blank(*at, None, look)

    def write_line(self, sheet: Any, row: int, cells: Iterable[tuple[Plain, Tone | None]]) -> None:
        """The next row of a list, as `write` would give it. xlsxwriter takes five times as long a cell."""
        parts = []
        for column, (value, tone) in enumerate(cells):
            start = f'<c r="{_letters(column)}{row + 1}" s="{self._ruled(tone, _kind(value))}"'
            if value is None or value == "":
                parts.append(f"{start}/>")
            elif isinstance(value, str):
                text = escape(_escaped(value), False)
                parts.append(f'{start} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>')
            elif isinstance(value, bool):
                parts.append(f'{start} t="b"><v>{value:d}</v></c>')
            else:
                parts.append(f"{start}><v>{value:.16G}</v></c>")
        sheet.append_row(row, "".join(parts))

    def write_cell(self, sheet: Any, at: tuple[int, int], cell: Cell) -> None:
        style = RULED | toned(cell.tone) | (FIGURE if cell.is_figure else {})
        if cell.number is None:
            self.write(sheet, at, plain(cell.text, self._words), style)
        else:
            self.write(sheet, at, cell.number, style | {"num_format": _number_format(cell.text)})


def toned(tone: Tone | None) -> Style:
    return _TONES.get(tone, {})


def _number_format(text: str) -> str:
    """The cell holds the whole number, and shows the decimals and the unit that its text has."""
    figure, _, unit = text.removeprefix("$").removesuffix("%").partition(" ")
    if "e" in figure:
        return "General"
    decimals = len(figure.partition(".")[2])
    digits = "#,##0" + ("." + "0" * decimals if decimals else "")
    return '"$"' * text.startswith("$") + digits + "%" * text.endswith("%") + (f'" {unit}"' if unit else "")


class Draft:
    """Until it is saved, its rows wait in files without a name, so that a kill leaves nothing behind."""

    def __init__(self, folder: Path, words: Words) -> None:
        from xlsxwriter import Workbook
        from xlsxwriter.worksheet import Worksheet

        class Sheet(Worksheet):  # type: ignore[misc]
            row_data_fh: IO[str]

            def _initialize(self, settings: dict[str, Any]) -> None:
                super()._initialize(settings)
                self.row_data_fh.close()
                Path(self.row_data_filename).unlink()
                self.fh = self.row_data_fh = tempfile.TemporaryFile("w+", encoding="utf-8", dir=folder)  # noqa: SIM115

            def _opt_close(self) -> None:
                """A file without a name could not be opened again."""

            def _escape_control_characters(self, value: object) -> str:
                return _escaped(printable(str(value)))

            def append_row(self, row: int, cells: str) -> None:
                if self.table:  # the header
                    self._write_single_row()
                self._write_row(row, None, self.row_info.get(row))
                self.fh.write(f"{cells}</row>")
                self.previous_row, self.dim_rowmax = row + 1, row

        self._folder, self._scratch = folder, ExitStack()
        self.book = Workbook(options={"constant_memory": True, "use_zip64": True})
        self.book.worksheet_class = Sheet
        self.pen = Pen(self.book, words)
        self.summary = self.book.add_worksheet(words("sheet.summary"))

    def saved(self) -> Path:
        from xlsxwriter.exceptions import FileCreateError

        scratch = tempfile.TemporaryDirectory(
            prefix=".workbook.", dir=self._folder, ignore_cleanup_errors=True
        )
        self.book.tmpdir = self._scratch.enter_context(scratch)
        self.book.filename = path = Path(scratch.name, "draft.xlsx")
        for number, sheet in enumerate(self.book.worksheets()):
            sheet.row_data_filename = path.with_name(str(number))
            sheet.row_data_filename.touch()  # for xlsxwriter to delete
        try:
            self.book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, so that a full disk is reported as one
        return path

    def remove(self) -> None:
        for sheet in self.book.worksheets():
            with suppress(OSError):  # a full disk
                sheet.row_data_fh.close()
        self._scratch.close()
