"""The pictures of an .xlsx sheet, and where they lie: over cells, or in one as Excel or WPS keeps them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile, ZipInfo

from harness.dataset.xlsx import CellScanner, is_media, parse_part, relations

PIXEL = 9525
"""In a drawing's units."""
_POINT = 12_700
_CHARACTER = 7 * PIXEL  # in the usual font
_MOST_ROWS = 1 << 20
_SIGNATURES = {rb"\x89PNG": "png", rb"\xff\xd8\xff": "jpeg", rb"GIF8": "gif", rb"RIFF....WEBP": "webp"}
PASTED_NAME = re.compile(r"pictures/[0-9a-f]{9,}\.[a-z]+")
_SHOWS = re.compile(r'=?(?:_xlfn\.)?(?:DISPIMG|IMAGE)\(\s*"([^"]+)"\s*[,)]', re.I)


def format_of(content: bytes) -> str | None:
    """Of the formats that a model takes."""
    return next((kind for start, kind in _SIGNATURES.items() if re.match(start, content, re.S)), None)


def media_of(archive: ZipFile) -> Iterator[tuple[str, ZipInfo]]:
    """A name depends on the bytes alone, so it outlasts sorting and saving, and tells the agent nothing."""
    for member in filter(is_media, archive.infolist()):
        with archive.open(member) as stream:
            kind = format_of(stream.read(12)) or "other"
        yield f"pictures/{member.CRC:08x}{member.file_size:x}.{kind}", member


class Axis:
    """The rows or the columns of a sheet, from 0. Hidden ones keep their size."""

    def __init__(self, usual: float, sizes: dict[int, float]) -> None:
        self._usual, self._odd = max(usual, PIXEL), sorted(sizes)
        self._extra = [0, *accumulate(max(sizes[index], PIXEL) - self._usual for index in self._odd)]

    def edge(self, index: int) -> float:
        return index * self._usual + self._extra[bisect_left(self._odd, index)]

    def index_at(self, position: float) -> int:
        return max(0, bisect_right(range(_MOST_ROWS), position, key=self.edge) - 1)

    def position(self, index: int, offset: int) -> float:
        return min(self.edge(index) + offset, self.edge(index + 1) - 1)

    def span(self, index: int) -> "Span":
        return Span(self, self.edge(index), self.edge(index + 1))


class Span(NamedTuple):
    axis: Axis
    start: float
    end: float


@dataclass(frozen=True)
class Picture:
    name: str
    down: Span
    across: Span
    is_in_cell: bool = False
    is_grouped: bool = False


def pictures_of(archive: ZipFile, sheet_part: str) -> list[Picture]:
    package, layout, found = _Package(archive), _Layout(), []
    parse_part(archive, sheet_part, layout)
    rows, columns = Axis(layout.height, layout.heights), Axis(layout.width, layout.widths)
    for (row, column), (value_index, argument) in layout.holders.items():
        if name := package.placed.get(value_index) or package.displayed.get(argument, argument):
            found.append(Picture(name, rows.span(row - 1), columns.span(column), is_in_cell=True))
    for kind, part in relations(archive, sheet_part).values():
        if kind.endswith("/drawing"):
            found += _drawn(package, part, rows, columns)
    return found


class _Layout(CellScanner):
    """The sizes of rows and columns, and the cells that may hold a picture."""

    def __init__(self) -> None:
        super().__init__()
        self.height, self.width = 15.0 * _POINT, 64.0 * PIXEL
        self.heights: dict[int, float] = {}
        self.widths: dict[int, float] = {}
        self.holders: dict[tuple[int, int], tuple[int, str]] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        super().start(tag, attributes)
        match tag.rpartition(":")[2], attributes:
            case "row", {"ht": height}:
                self.heights[self.row - 1] = float(height) * _POINT
            case "col", {"min": first, "max": last, "width": width}:
                spanned = range(int(first) - 1, min(int(last), 1 << 14))
                self.widths |= dict.fromkeys(spanned, float(width) * _CHARACTER)
            case "sheetFormatPr", _:
                self.height = float(attributes.get("defaultRowHeight", 0)) * _POINT or self.height
                self.width = float(attributes.get("defaultColWidth", 0)) * _CHARACTER or self.width

    def cell(self, attributes: dict[str, str], parts: dict[str, str]) -> None:
        shown = _SHOWS.match(parts.get("f") or parts.get("v") or "")
        if shown or "vm" in attributes:
            self.holders[self.row, self.column] = int(attributes.get("vm", 0)), shown[1] if shown else ""


class _Package:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._parts = {name.lower(): name for name in archive.namelist()}
        self._names = {member.filename: name for name, member in media_of(archive)}

    def root(self, part: str) -> Element:
        return fromstring(self._archive.read(part)) if part.lower() in self._parts else Element("")

    def names(self, part: str) -> dict[str, str]:
        """By the relation's id. A picture that is only linked is named by its address."""
        targets = relations(self._archive, part).items()
        return {key: self._names.get(target, target) for key, (_, target) in targets}

    def _part(self, name: str) -> str:
        return self._parts.get(f"xl/{name}.xml".lower(), name)

    @cached_property
    def displayed(self) -> dict[str, str]:
        """By the id that WPS gives to DISPIMG."""
        part = self._part("cellimages")
        names = self.names(part)
        return {
            title.get("name", ""): names[_relation(image)]
            for picture in self.root(part).iterfind(".//{*}pic")
            for title in picture.iterfind(".//{*}cNvPr")
            for image in picture.iterfind(".//{*}blip")
            if _relation(image) in names
        }

    @cached_property
    def placed(self) -> dict[int, str]:
        """Excel leads from a cell to its picture through five lists, each of which indexes the next."""
        metadata = self.root(self._part("metadata"))
        values, structures, links = (
            self.root(self._part(f"richData/{name}"))
            for name in ("rdrichvalue", "rdrichvaluestructure", "richValueRel")
        )
        types = [each.get("name") for each in metadata.iterfind(".//{*}metadataType")]
        blocks = metadata.findall("{*}futureMetadata[@name='XLRICHVALUE']/{*}bk//{*}rvb")
        names, found = self.names(self._part("richData/richValueRel")), {}
        for number, block in enumerate(metadata.iterfind("{*}valueMetadata/{*}bk"), 1):
            for record in (each for each in block if types[int(each.attrib["t"]) - 1] == "XLRICHVALUE"):
                value = values[int(blocks[int(record.attrib["v"])].attrib["i"])]
                keys = (key.get("n") for key in structures[int(value.attrib["s"])])
                fields = dict(zip(keys, value.iterfind("{*}v"), strict=False))
                if (link := fields.get("_rvRel:LocalImageIdentifier")) is not None:
                    found[number] = names[_relation(links[int(link.text or "")])]
        return found


def _relation(element: Element) -> str:
    given = {key.rpartition("}")[2]: value for key, value in element.items()}
    return given.get("embed") or given.get("link") or given.get("id", "")


def _drawn(package: _Package, part: str, rows: Axis, columns: Axis) -> Iterator[Picture]:
    names = package.names(part)
    for anchor in (each for each in package.root(part).iter() if each.tag.endswith("Anchor")):
        held = [names[key] for image in anchor.iterfind(".//{*}blip") if (key := _relation(image)) in names]
        title = anchor.find(".//{*}cNvPr")
        if held and (title is None or title.get("hidden") not in ("1", "true")):
            spans = _span(anchor, rows, "row", "y"), _span(anchor, columns, "col", "x")
            yield from (Picture(name, *spans, is_grouped=len(set(held)) > 1) for name in held)


def _span(anchor: Element, axis: Axis, unit: str, letter: str) -> Span:
    def corner(tag: str) -> float | None:
        index, offset = (anchor.findtext(f"{{*}}{tag}/{{*}}{unit}{end}") for end in ("", "Off"))
        return None if index is None else axis.position(int(index), int(float(offset or 0)))

    def length(tag: str, key: str) -> float:
        return next((float(each.get(key, 0)) for each in anchor.iterfind(f"{{*}}{tag}")), 0)

    start = corner("from") or length("pos", letter)
    return Span(axis, start, corner("to") or start + length("ext", f"c{letter}"))
