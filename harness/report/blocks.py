"""What a section can say: headings, sentences, tables and charts, as data that every renderer draws."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import datetime
from enum import Flag
from functools import cached_property
from typing import Literal, NamedTuple

from harness.core.result import Status
from harness.report.filters import Link
from harness.report.summary import Outcome
from harness.report.text import percent
from harness.report.words import Words

Output = Flag("Output", ["MARKDOWN", "PAGE", "WORKBOOK", "JUNIT", "TERMINAL"])
MARKDOWN, PAGE, WORKBOOK, JUNIT, TERMINAL = Output
FILES = ~TERMINAL
EVERYWHERE = FILES | TERMINAL

Tone = Literal["good", "bad", "warn", "plain", "quiet", "fixed", "regressed", "unjudged", "going", "waiting"]
Style = Literal["plain", "remark", "warning", "strong", "path", "markdown"]
"""A path is never wrapped. `markdown` is not escaped, so it is for the plan's own text alone."""

TONES: dict[Outcome | Status | bool | None, Tone] = {
    True: "good",
    "pass": "good",
    "passed": "good",
    False: "bad",
    "fail": "bad",
    "failed": "bad",
    "incomplete": "warn",
    "agent_error": "warn",
    "evaluator_error": "warn",
    "pending": "warn",
}


@dataclass(frozen=True)
class Bar:
    share: float
    tone: Tone = "plain"


@dataclass(frozen=True)
class Gauge:
    """A value and its interval, against a mark and the zone beyond it. Places are in percent of its width."""

    value: float
    interval: tuple[float, float] | None
    mark: float | None
    zone: tuple[float, float] | None
    ends: tuple[str, str]
    tone: Tone


class Point(NamedTuple):
    x: float
    y: float
    text: str
    started: datetime


@dataclass(frozen=True)
class Trend:
    points: Sequence[Point]


@dataclass(frozen=True)
class Cell:
    """Only the page draws its details, its chart and its link to rows."""

    text: str = ""
    number: float | None = None
    """What a spreadsheet holds in place of the text."""
    tone: Tone | None = None
    is_figure: bool = False
    _: KW_ONLY
    details: Sequence[str] = ()
    chart: Bar | Gauge | Trend | None = None
    rows: Link | None = None
    """The first number in its text is how many those are."""
    links: Sequence["Cell"] = ()
    """Below its details, a line each."""
    ids: Sequence[str] = ()
    """Cases, each a link to its row, which follow the text of one of `links`, and else stand in its place."""


@dataclass(frozen=True, kw_only=True)
class Block:
    """A block with nothing in it is left out."""

    shown_in: Output = EVERYWHERE


@dataclass(frozen=True)
class Group(Block):
    """A heading over blocks. On the page, a group within another is a card."""

    title: str
    blocks: Sequence[Block]
    style: Literal["", "wide", "plotted", "model-written", "ruled"] = ""


@dataclass(frozen=True)
class Text(Block):
    text: str
    style: Style = "plain"
    tone: Tone | None = None
    is_bullet: bool = False
    rows: Link | None = None
    ids: Sequence[str] = ()
    """On the page they follow it, and each opens its row."""
    href: str = ""
    """On the page it leads to this file."""


@dataclass(frozen=True)
class Quote(Block):
    """Text that is shown just as it is."""

    label: str
    text: str
    is_diff: bool = False


@dataclass(frozen=True)
class Table(Block):
    """Without a header, each row is a label and its text."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str | int]]
    kind: Literal["", "metrics", "bars", "matrix", "by-tag"] = ""
    """How the page lays it out."""
    remarks: Sequence[str] = ()
    """On the page, one below each row."""
    legend: Sequence[str] = ()
    """What a gauge's dot, interval and zone stand for."""

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [list(map(_cell, row)) for row in self.rows]

    def is_figures(self, column: int) -> bool:
        return any(row[column].is_figure for row in self.cells)


class Item(NamedTuple):
    text: str
    ids: Sequence[str] = ()
    """The cases that it rests on."""
    link: Cell | None = None
    """On the page, it stands in place of the ids."""
    quotes: Sequence[Quote] = ()


@dataclass(frozen=True)
class Items(Block):
    items: Sequence[Item]
    is_numbered: bool = False


@dataclass(frozen=True)
class Banner(Block):
    """What a document opens with. Only the page draws what follows `ship`."""

    title: str
    outcome: str
    tone: Tone
    headline: str
    lines: Sequence[tuple[str, str]] = ()
    ship: Cell | None = None
    """Whether the agent can ship, with the reasons as its details."""
    eyebrow: str = ""
    goal: str = ""
    figure: Cell | None = None
    shares: Sequence[Cell] = ()
    trend: Cell | None = None
    targets: Sequence[Cell] = ()


class Dot(NamedTuple):
    x: float
    y: float
    text: str
    label: str = ""
    """A sign or two, which stand in it."""
    interval: tuple[float, float] | None = None
    """Of y."""
    rows: Link | None = None


@dataclass(frozen=True)
class Plot(Block):
    """A square with a diagonal. Places are in percent of its side, from the lower left."""

    axes: tuple[str, str]
    ticks: Sequence[tuple[float, str]]
    dots: Sequence[Dot]
    curve: Sequence[tuple[float, float]] = ()
    y_ticks: Sequence[tuple[float, str]] = ()
    """Where the axes have different scales, and so no diagonal."""
    _: KW_ONLY
    shown_in: Output = PAGE


@dataclass(frozen=True)
class Sheet(Block):
    """A table with a sheet of the workbook to itself."""

    name: str
    table: Table
    widths: Sequence[int]
    _: KW_ONLY
    shown_in: Output = WORKBOOK


@dataclass(frozen=True)
class Test(Block):
    """What CI shows as passed, failed or broken."""

    name: str
    fault: Literal["failure", "error", "skipped"] | None = None
    message: str = ""
    _: KW_ONLY
    shown_in: Output = JUNIT


def shown_in(output: Output, blocks: Iterable[Block]) -> list[Block]:
    """Those that the output has, and that say something."""
    kept = (
        replace(block, blocks=shown_in(output, block.blocks)) if isinstance(block, Group) else block
        for block in blocks
        if output in block.shown_in
    )
    return [block for block in kept if _content(block)]


def _content(block: Block) -> object:
    match block:
        case Group(blocks=content) | Items(items=content) | Table(rows=content):
            return content
        case Text(text=text) | Quote(text=text):
            return text
    return block


def bullets(texts: Iterable[str], style: Style = "plain", shown_in: Output = EVERYWHERE) -> list[Text]:
    return [Text(text, style, is_bullet=True, shown_in=shown_in) for text in texts]


def columns(words: Words, *keys: str) -> list[str]:
    return [words(f"column.{key}") for key in keys]


def count_cell(n: int, rows: Link) -> Cell:
    return Cell(f"{n:,}", n, is_figure=True, rows=rows if n else None)


def row_cell(name: str) -> Cell:
    return Cell(name, rows={"row": name})


def share_cell(part: int, whole: int, words: Words) -> Cell:
    if not whole:
        return Cell(words("no_data"), is_figure=True)
    return Cell(percent(part / whole), part / whole, is_figure=True)


def _cell(value: Cell | str | int) -> Cell:
    if isinstance(value, int):
        return Cell(f"{value:,}", value, is_figure=True)
    return Cell(value) if isinstance(value, str) else value
