"""Blocks as Markdown in which users' text stays text, and the template that lays report.md out."""

import re
import textwrap
import traceback
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path

import jinja2
from jinja2.meta import find_undeclared_variables
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.core.text import shorten, shown
from harness.report.blocks import (
    MARKDOWN,
    Banner,
    Block,
    Cell,
    Group,
    Items,
    Quote,
    Table,
    Text,
    bullets,
    shown_in,
)
from harness.report.section import Report
from harness.report.text import clipped, printable
from harness.report.words import Words

BUILT_IN = Path(__file__).parent / "templates" / "report.md"

# Only what could be markup is escaped, so that the file reads raw.
_MARKUP = re.compile(r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<=\])[(\[:]|\$(?=.*\$)|#(?=#*$)")
_TAG_START = re.compile(r"<(?!=? )")
_BLOCK_START = re.compile(r"^(?=[#>+=\[-])|^\d+(?=[.)](?: |$))")
# An empty part leaves a mark, which no part can hold, so that the blank lines after it can go too.
_NOTHING = "\0"
_GAP = re.compile(f"^{_NOTHING}$\n*|{_NOTHING}", re.M)
_ONCE_WITHIN = {"notes": "execution", "judges": "metrics"}
"""A template that does not name these has them where the first release did."""
_LONGEST_PROBLEM = 200
_LONGEST_DIFF = 3_000


def report_parts(report: Report) -> dict[str, str]:
    """What a template can name."""
    words, parts = report.words, report.parts(MARKDOWN)
    parts["problems"] = [Group(words("heading.problems"), parts["problems"])]
    return {"title": inline(report.plan.title)} | {
        name: markdown(blocks, words) for name, blocks in parts.items()
    }


def comment(banner: Banner, blocks: Iterable[Block], words: Words) -> str:
    """A document whose headings are small enough for a pull request."""
    title = f"{banner.outcome} · {banner.title}"
    return f"## {inline(title)}\n\n{markdown([Text(banner.headline), *blocks], words, level=3)}\n"


def markdown(blocks: Iterable[Block], words: Words, level: int = 2) -> str:
    runs = groupby(shown_in(MARKDOWN, blocks), lambda block: isinstance(block, Text) and block.is_bullet)
    return "\n\n".join(
        ("\n" if is_list else "\n\n").join(_drawn(block, words, level) for block in run)
        for is_list, run in runs
    )


def _drawn(block: Block, words: Words, level: int) -> str:
    match block:
        case Banner():
            return words.labelled(f"**{block.outcome}**", inline(block.headline))
        case Group(title=""):
            return markdown(block.blocks, words, level)
        case Group():
            return f"{'#' * level} {inline(block.title)}\n\n{markdown(block.blocks, words, level + 1)}"
        case Text(style="markdown"):
            return printable(block.text)
        case Text():
            return "- " * block.is_bullet + paragraph(block.text)
        case Quote(is_diff=True):
            return _fenced(clipped(block.text, _LONGEST_DIFF, words))
        case Quote():
            return f"{paragraph(block.label)}\n{_fenced(block.text)}"
        case Table(header=()):
            return markdown(
                bullets(words.labelled(label.text, cell.text) for label, cell in block.cells), words
            )
        case Table():
            return _table(block)
        case Items():
            return ("\n\n" if block.is_numbered else "\n").join(_items(block, words))
    raise TypeError(block)


def _items(block: Items, words: Words) -> Iterator[str]:
    for place, item in enumerate(block.items, 1):
        marker = f"{place}. " if block.is_numbered else "- "
        yield marker + paragraph(words.citing(item.text, item.ids))
        if item.quotes:
            yield textwrap.indent(markdown(item.quotes, words), " " * len(marker))


def _table(table: Table) -> str:
    rule = ["--:" if table.is_figures(column) else "---" for column in range(len(table.header))]
    lines = [list(map(inline, table.header)), rule, *(list(map(_cell, row)) for row in table.cells)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(cell: Cell) -> str:
    return f"**{inline(cell.text)}**" if cell.tone == "bad" and cell.text else inline(cell.text)


def inline(text: str) -> str:
    """One line, for a cell or a heading."""
    line = " ".join(printable(text).split())
    return _TAG_START.sub("&lt;", _MARKUP.sub(r"\\\g<0>", line))


def paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", inline(text), count=1)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"


def laid_out(template: Path, parts: Mapping[str, str]) -> str:
    environment = ImmutableSandboxedEnvironment(
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: _NOTHING if value == "" else value,
    )
    source = template.read_text(encoding="utf-8-sig")
    named, parts = find_undeclared_variables(environment.parse(source)), dict(parts)
    for part, home in _ONCE_WITHIN.items():
        if part not in named:
            parts[home] = f"{parts[home]}\n\n{parts[part]}".strip()
    text = environment.from_string(source).render(parts)
    return _GAP.sub("", text).strip("\n") + "\n"


def template_fault(template: Path, parts: Mapping[str, str], words: Words) -> str | None:
    """A note on why it cannot be used."""
    try:
        laid_out(template, parts)
    except Exception as error:  # a template is a program, and can raise anything
        where = ":".join(filter(None, (shown(template), _line(error))))
        return words("template.broken", where=where, problem=_problem(error, parts, words))
    return None


def _line(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return str(error.lineno)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
    return str(frames[-1].lineno) if frames else ""


def _problem(error: Exception, parts: Mapping[str, str], words: Words) -> str:
    if isinstance(error, UnicodeDecodeError):
        return words("template.not_utf8")
    said = error.strerror if isinstance(error, OSError) else getattr(error, "message", str(error))
    problem = shorten(said or type(error).__name__, _LONGEST_PROBLEM).rstrip(".") + words("full_stop")
    if isinstance(error, jinja2.UndefinedError):
        return words.sentences([problem, words("template.names", names=words.listed(parts))])
    return problem
