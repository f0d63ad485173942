"""Surveys the XML of an .xlsx worksheet. Tags are matched by local name, which covers strict OOXML."""

import posixpath
import re
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from harness.dataset.sheet import Unreadable, column_number
from harness.dataset.survey import Survey, is_loadable

_FORMULA_OR_ERROR = (b"<f>", b"<f ", b"<f/", b":f>", b":f ", b":f/", b'="e"', b"='e'")
_COLUMN = re.compile(rb' r="([A-Z]+)')
_ROW = re.compile(rb' r="[A-Z]*([0-9]{5,})"')
_ADDRESS = re.compile(r"([A-Za-z]+)([0-9]+)")


def survey_xlsx(archive: ZipFile, sheet_index: int) -> Survey:
    workbook_part = next(
        target for kind, target in _relations(archive, "").values() if kind.endswith("/officeDocument")
    )
    workbook = ElementTree.fromstring(archive.read(workbook_part))
    sheet = workbook.findall("{*}sheets/{*}sheet")[sheet_index]
    relation = next(value for key, value in sheet.items() if key.endswith("}id"))
    _, part = _relations(archive, workbook_part)[relation]
    if _is_plain(archive, part):
        return Survey()
    stale = any(mode.get("fullCalcOnLoad") in ("1", "true") for mode in workbook.findall("{*}calcPr"))
    return _Reader(zero_is_placeholder=stale).read(archive, part)


def _relations(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The type and the target of each relation of a part, by id."""
    folder, name = posixpath.split(part)
    members = {member.replace("\\", "/").lower(): member for member in archive.namelist()}

    def member(path: str) -> str:
        return members.get(posixpath.normpath(posixpath.join(folder, path)).lstrip("/").lower(), path)

    relations = ElementTree.fromstring(archive.read(member(f"_rels/{name}.rels")))
    return {r.get("Id", ""): (r.get("Type", ""), member(r.get("Target", ""))) for r in relations}


def _is_plain(archive: ZipFile, part: str) -> bool:
    """Whether the bytes alone show that there is no formula, no error and no far-away cell."""
    letters: set[bytes] = set()
    cells, last_row, tail = 0, 9999, b""
    with archive.open(part) as stream:
        while fresh := stream.read(1 << 20):
            chunk, tail = tail + fresh, fresh[-20:]
            if any(mark in chunk for mark in _FORMULA_OR_ERROR):
                return False
            letters.update(_COLUMN.findall(chunk))
            last_row = max(last_row, max(map(int, _ROW.findall(chunk)), default=0))
            cells += chunk.count(b"v>") // 2 + chunk.count(b"is>") // 2
    columns = [column_number(found.decode()) + 1 for found in letters]
    return bool(columns) and is_loadable(last_row, max(columns), cells)


class _Reader:
    def __init__(self, *, zero_is_placeholder: bool) -> None:
        self._zero_is_placeholder = zero_is_placeholder
        self._survey = Survey()
        self._row, self._column = 0, -1
        self._type = ""
        self._parts: dict[str, str] = {}
        self._open: str | None = None

    def read(self, archive: ZipFile, part: str) -> Survey:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        with archive.open(part) as stream:
            parser.ParseFile(stream)
        return self._survey

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._column += 1
            if place := _ADDRESS.fullmatch(attributes.get("r", "")):
                self._row, self._column = int(place[2]), column_number(place[1])
            self._type, self._parts = attributes.get("t", "n"), {}
        elif tag in ("v", "f", "is"):
            self._open, self._parts[tag] = tag, ""
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), -1

    def _text(self, text: str) -> None:
        if self._open and not self._parts[self._open]:
            self._parts[self._open] = text

    def _end(self, tag: str) -> None:
        self._open = None
        if self._parts and tag.rpartition(":")[2] == "c":
            self._survey.note_values(self._row, self._column)
            if self._type == "e":
                self._note(Unreadable.error(self._parts.get("v") or "#N/A"))
            elif "f" in self._parts and not self._is_calculated():
                self._note(Unreadable.uncalculated(self._parts["f"]))

    def _is_calculated(self) -> bool:
        value = self._parts.get("v", self._parts.get("is"))
        if self._type in ("str", "inlineStr"):
            return value is not None
        # XlsxWriter stores 0 for every formula, and asks Excel to calculate them on opening.
        return bool(value) and not (value == "0" and self._type == "n" and self._zero_is_placeholder)

    def _note(self, cell: Unreadable) -> None:
        self._survey.correct(self._row, self._column, cell)
