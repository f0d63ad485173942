"""Markdown in which users' text stays text. Only what could be markup is escaped, so the file reads raw."""

import re
from collections.abc import Iterable

from harness.report.tables import Cell, Table
from harness.report.text import printable

_MARKUP = re.compile(r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<=\])[(\[:]|\$(?=.*\$)|#(?=#*$)")
_TAG_START = re.compile(r"<(?!=? )")
_BLOCK_START = re.compile(r"^(?=[#>+=\[-])|^\d+(?=[.)](?: |$))")


def inline(text: str) -> str:
    """One line, for a cell or a heading."""
    line = " ".join(printable(text).split())
    return _TAG_START.sub("&lt;", _MARKUP.sub(r"\\\g<0>", line))


def paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", inline(text), count=1)


def bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {paragraph(text)}" for text in texts)


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"


def table(drawn: Table) -> str:
    """Empty where it has no rows."""
    rule = ["--:" if drawn.is_figures(column) else "---" for column in range(len(drawn.header))]
    lines = [list(map(inline, drawn.header)), rule, *(list(map(_cell, row)) for row in drawn.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if drawn.rows else ""


def _cell(cell: Cell) -> str:
    return f"**{inline(cell.text)}**" if cell.tone == "bad" and cell.text else inline(cell.text)
