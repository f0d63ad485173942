"""Sections and tables of a Markdown file as people type it, with their lines."""

import html
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from markdown_it import MarkdownIt

from harness.core.errors import Faults, suggestion
from harness.core.language import msg
from harness.core.text import fold

_HEADING = re.compile(r" {0,3}([#＃]{1,6})(?![#＃])\s*(.*?)(?:\s+#+)?\s*")
_NUMBERING = re.compile(r"^(?:\d+(?:\.\d+)*[.、)）]?|[一二三四五六七八九十]+[、.])\s*")
_CELL_PART = re.compile(r"(?P<ticks>`+).+?(?P=ticks)|\\\||(?P<pipe>[|｜])|.")
_RULER = re.compile(r"[-:：—–－\s]*")
_COMMENT = re.compile(r"<!--.*?-->", re.S)
_EDITORS_ESCAPE = re.compile(r"\\(?=[_<>=])|&(?:gt|lt|ge|le|nbsp);")

Place = Callable[[int], str]
"""`file:line` for the number of a line."""


@dataclass(frozen=True, order=True)
class Line:
    number: int
    text: str
    is_code: bool


@dataclass(frozen=True)
class Section:
    title: str
    level: int
    number: int
    lines: tuple[Line, ...]
    """Down to the next heading of its own level or above."""

    @property
    def name(self) -> str:
        """The title without its numbering."""
        return plain(_NUMBERING.sub("", self.title))

    def is_called(self, *names: str) -> bool:
        """Ignores a remark in brackets, as in `Metrics (L2)`."""
        return squeezed(re.sub(r"[(（].*[)）][\s*:：]*$", "", self.name)) in names

    @property
    def prose(self) -> list[Line]:
        return [line for line in self.lines if not line.is_code]


@dataclass(frozen=True)
class Row:
    number: int
    cells: dict[str, str]


def squeezed(text: str) -> str:
    return re.sub(r"[\s*_`:\\]", "", fold(text))


def plain(cell: str) -> str:
    """A cell without the code or bold marks around all of it, or the escapes that an editor adds."""
    match = re.fullmatch(r"(`+|\*\*)(.*)\1", cell.strip())
    if match and match[1] not in match[2]:
        return plain(match[2]) if match[1] == "**" else match[2].strip()
    return _EDITORS_ESCAPE.sub(lambda escape: html.unescape(escape[0].lstrip("\\")), cell).strip()


def read_sections(body: str) -> list[Section]:
    fences = [t.map for t in MarkdownIt("zero").enable("fence").parse(body) if t.type == "fence" and t.map]
    in_code = {index for start, end in fences for index in range(start, end)}
    visible = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), body).split("\n")
    lines = [
        Line(index + 1, text if index in in_code else visible[index], index in in_code)
        for index, text in enumerate(body.split("\n"))
    ]
    headings = [
        (line.number, len(match[1]), plain(match[2]))
        for line in lines
        if not line.is_code and (match := _HEADING.fullmatch(line.text))
    ]
    first = headings[0][0] if headings else len(lines) + 1
    sections = [Section("", 0, 0, tuple(lines[: first - 1]))]  # what stands above the first heading
    for index, (number, level, title) in enumerate(headings):
        end = next((n for n, other, _ in headings[index + 1 :] if other <= level), len(lines) + 1)
        sections.append(Section(title, level, number, tuple(lines[number : end - 1])))
    return sections


def split_cells(line: str) -> list[str]:
    """A pipe inside backticks is text. A full-width pipe divides cells only in a row that has no other."""
    divider = "|" if "|" in re.sub(r"`.*?`", "", line) else "｜"
    cells = [""]
    for part in _CELL_PART.finditer(line.strip()):
        if part["pipe"] == divider:
            cells.append("")
        else:
            cells[-1] += part[0].replace("\\|", "|")
    if len(cells) == 1:
        return []
    return [cell.strip() for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def tables(lines: Sequence[Line]) -> Iterator[list[tuple[int, list[str]]]]:
    """Each table's numbered rows, header first. A blank line between rows does not end a table."""
    rows = [(line.number, split_cells(line.text)) for line in lines if line.text.strip()]
    table: list[tuple[int, list[str]]] = []
    for number, cells in [*rows, (0, [])]:
        if not cells:
            if len(table) > 1:
                yield table
            table = []
        elif not all(map(_RULER.fullmatch, cells)):
            table.append((number, cells))
        elif any(cells) and len(table) > 1:  # a second ruler: the row above it heads another table
            yield table[:-1]
            table = table[-1:]


def _prose(sections: Sequence[Section]) -> set[Line]:
    return {line for section in sections for line in section.prose}


@dataclass(frozen=True)
class TableFormat:
    title: str
    headings: tuple[str, ...]
    columns: Mapping[str, tuple[str, ...]]
    """Each column's accepted headings."""
    needed: tuple[str, ...]
    telltale: tuple[str, ...] = ()
    """The columns by which such a table is known under a wrong heading."""
    late: tuple[str, ...] = ()
    """The columns that older tables lack. Those may have a column of notes whose heading is much like one."""
    warns_of_notes: bool = False

    def rows(self, sections: Sequence[Section], place: Place, faults: Faults) -> list[Row]:
        """Of each table under one of the headings."""
        own = _prose([section for section in sections if section.is_called(*self.headings)])
        self._check_strays(sorted(_prose(sections) - own), place, faults)
        rows = []
        for (header_number, header), *body in tables(sorted(own)):
            names = self._names(header, place(header_number), faults)
            for number, cells in body if names else ():
                if any(cells[len(names) :]):
                    message = msg(
                        "this row has more cells than the header. Put a | that is text inside backticks."
                    )
                    faults.error(place(number), message)
                else:
                    given = dict(zip(names, cells, strict=False))
                    rows.append(Row(number, {name: given.get(name, "") for name in self.columns}))
        return rows

    def _check_strays(self, lines: Sequence[Line], place: Place, faults: Faults) -> None:
        for (number, header), *_ in tables(lines) if self.telltale else ():
            if all(set(map(squeezed, header)) & set(self.columns[name]) for name in self.telltale):
                faults.error(
                    place(number), "this table is not read here. Put it under `## {title}`.", self.title
                )

    def _names(self, header: list[str], where: str, faults: Faults) -> list[str]:
        known = {heading: name for name, headings in self.columns.items() for heading in headings}
        names = [known.get(squeezed(cell), "") for cell in header]
        columns = " | ".join(name.title() for name in self.columns)
        for cell, name in zip(header, names, strict=True):
            # A column of notes is welcome, but a mistyped Target or Check would silently do nothing.
            hint = "" if name else suggestion(cell, (h for h in known if known[h] not in names))
            if hint.startswith(" Did you mean"):
                is_late = known[hint.split('"')[1]] in self.late
                (faults.warn if is_late else faults.error)(
                    where, msg('there is no column "{cell}".{advice}', cell, hint)
                )
            elif cell and not name and self.warns_of_notes:
                faults.warn(
                    where,
                    'the column "{cell}" does not count in scoring. Those that do are {columns}.',
                    cell,
                    columns,
                )
        if absent := [name for name in self.needed if name not in names]:
            faults.error(
                where,
                "this table has no {absent} column. Its columns are {columns}.",
                absent[0].title(),
                columns,
            )
            return []
        return names


def own_lines(section: Section, sections: Sequence[Section]) -> list[Line]:
    """Its prose, down to the next heading of any level."""
    headings = {each.number for each in sections}
    return list(takewhile(lambda line: line.number not in headings, section.prose))
