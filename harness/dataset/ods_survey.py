"""Surveys the sheets of an .ods file, all of which calamine loads on opening it."""

from itertools import product
from xml.parsers import expat
from zipfile import ZipFile

from harness.core.errors import BadInput
from harness.core.limits import MAX_CASES, MAX_WORKBOOK_BYTES
from harness.dataset.files import TOO_MANY_CASES, WORKBOOK_TOO_LARGE
from harness.dataset.sheet import Merge, Unreadable
from harness.dataset.survey import Survey

_CELLS = ("table:table-cell", "table:covered-table-cell")


def survey_ods(archive: ZipFile, label: str) -> list[Survey]:
    reader = _Reader(label)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    with archive.open("content.xml") as stream:
        parser.ParseFile(stream)
    return reader.surveys


class _Reader:
    def __init__(self, label: str) -> None:
        self.surveys: list[Survey] = []
        self._label = label
        self._name = ""
        self._row, self._repeats, self._column = 1, 1, 0
        self._cell: dict[str, str] = {}
        self._shown = ""
        self._has_paragraph = False
        self._length = self._unpacked = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELLS:
            self._cell, self._shown, self._length = attributes, "", 0
            self._has_paragraph = False
        elif tag == "text:p":
            self._has_paragraph = True
        elif tag == "table:table-row":
            self._repeats, self._column = int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag == "table:table":
            self.surveys.append(Survey())
            self._name, self._row = attributes.get("table:name", ""), 1

    def text(self, text: str) -> None:
        self._shown = self._shown or text.strip()
        self._length += len(text)

    def end(self, tag: str) -> None:
        if tag in _CELLS:
            repeats = int(self._cell.get("table:number-columns-repeated", 1))
            self._note(
                range(self._row, self._row + self._repeats), range(self._column, self._column + repeats)
            )
            self._column += repeats
        elif tag == "table:table-row":
            self._row += self._repeats

    def _note(self, rows: range, columns: range) -> None:
        survey = self.surveys[-1]
        down, across = (int(self._cell.get(f"table:number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down * across > 1:
            survey.merges.append(Merge(rows[0], columns[0], rows[0] + down - 1, columns[0] + across - 1))
        if "office:value-type" not in self._cell and "table:formula" not in self._cell:
            return
        if len(rows) > MAX_CASES:
            raise BadInput.at(f"{self._label}, {self._name}", TOO_MANY_CASES)
        self._unpacked += self._length * len(rows) * len(columns)
        if self._unpacked > MAX_WORKBOOK_BYTES:
            raise BadInput.at(self._label, WORKBOOK_TOO_LARGE)
        survey.note_values(rows[-1], columns[-1], len(columns))
        survey.require_loadable(self._label, self._name)
        if (cell := self._correction()) is not None:
            for row, column in product(rows, columns):
                survey.correct(row, column, cell)

    def _correction(self) -> Unreadable | bool | None:
        # LibreOffice saves the TRUE of an Excel workbook as a formula whose value is the number 1.
        if self._cell.get("table:formula") in ("of:=TRUE()", "of:=FALSE()"):
            return self._cell["table:formula"] == "of:=TRUE()"
        if self._cell.get("calcext:value-type") == "error":
            return Unreadable.error(self._shown)
        # A formula whose result is "" has no type either, but it has an empty paragraph.
        if "office:value-type" not in self._cell and not self._has_paragraph:
            return Unreadable.uncalculated(self._cell["table:formula"].partition("=")[2])
        return None
