"""The parts of an .xlsx file, and a walk over the cells of a sheet, for what calamine does not tell."""

import posixpath
import re
from contextlib import suppress
from pathlib import Path
from typing import Protocol
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile, ZipInfo

from harness.dataset.sheet import column_number

_ADDRESS = re.compile(r"([A-Za-z]+)([0-9]+)")


def is_media(member: ZipInfo) -> bool:
    return not member.is_dir() and ("/media/" in member.filename or member.filename.startswith("Pictures/"))


def has_media(path: Path) -> bool:
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return any(map(is_media, archive.infolist()))
    return False


def sheet_part(archive: ZipFile, sheet_index: int) -> tuple[ElementTree.Element, str]:
    """The workbook's own XML, and the name of the sheet's."""
    workbook_part = next(
        target for kind, target in relations(archive, "").values() if kind.endswith("/officeDocument")
    )
    workbook = ElementTree.fromstring(archive.read(workbook_part))
    sheet = workbook.findall("{*}sheets/{*}sheet")[sheet_index]
    relation = next(value for key, value in sheet.items() if key.endswith("}id"))
    return workbook, relations(archive, workbook_part)[relation][1]


def relations(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The type and the target of each relation of a part, by id."""
    folder, name = posixpath.split(part)
    members = {member.replace("\\", "/").lower(): member for member in archive.namelist()}

    def member(path: str) -> str:
        return members.get(posixpath.normpath(posixpath.join(folder, path)).lstrip("/").lower(), path)

    listing = member(f"_rels/{name}.rels")
    found = list(ElementTree.fromstring(archive.read(listing))) if listing in members.values() else []
    return {r.get("Id", ""): (r.get("Type", ""), member(r.get("Target", ""))) for r in found}


class Scanner(Protocol):
    def start(self, tag: str, attributes: dict[str, str]) -> None: ...

    def text(self, text: str) -> None: ...

    def end(self, tag: str) -> None: ...


def parse_part(archive: ZipFile, part: str, scanner: Scanner) -> None:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = scanner.start
    parser.EndElementHandler = scanner.end
    parser.CharacterDataHandler = scanner.text
    with archive.open(part) as stream:
        parser.ParseFile(stream)


class CellScanner:
    """Walks the cells of an .xlsx sheet. Tags are matched by local name, which covers strict OOXML."""

    def __init__(self) -> None:
        self.row, self.column = 0, -1
        self._attributes: dict[str, str] = {}
        self._parts: dict[str, str] = {}
        self._open: str | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self.column += 1
            if place := _ADDRESS.fullmatch(attributes.get("r", "")):
                self.row, self.column = int(place[2]), column_number(place[1])
            self._attributes, self._parts = attributes, {}
        elif tag in ("v", "f", "is"):
            self._open, self._parts[tag] = tag, ""
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), -1

    def text(self, text: str) -> None:
        if self._open and not self._parts[self._open]:
            self._parts[self._open] = text

    def end(self, tag: str) -> None:
        self._open = None
        if self._parts and tag.rpartition(":")[2] == "c":
            self.cell(self._attributes, self._parts)

    def cell(self, attributes: dict[str, str], parts: dict[str, str]) -> None:
        """`parts` holds the start of its value and its formula, by tag."""
        raise NotImplementedError
