# harness/report/sections/longest.py
"""The longest answers."""

from collections.abc import Iterator

from harness.report.blocks import EVERYWHERE, Block, Group, Table
from harness.report.row import Row
from harness.report.section import Report, Section


class LongestAnswers(Section):
    part = "breakdowns"
    shown_in = EVERYWHERE  # without this line, every file has it, but not the terminal

    def start(self) -> None:
        self._longest: list[tuple[str, int]] = []

    def add(self, row: Row) -> None:
        if row.answer:
            self._longest = sorted([*self._longest, (row.name, len(row.answer))], key=lambda x: -x[1])[:3]

    def blocks(self, report: Report) -> Iterator[Block]:
        yield Group("Longest answers", [Table(["Row", "Characters"], self._longest)])
