"""A run as a test's failure and a notebook show it: what the command prints."""

import io
from pathlib import Path

from rich.console import Console

from harness.features.compare.comparison import Comparison
from harness.features.compare.section import ComparisonSection
from harness.features.experiments.leaderboard import Leaderboard
from harness.features.experiments.section import LeaderboardSection
from harness.report.blocks import TERMINAL
from harness.report.render.terminal import Terminal
from harness.report.section import Report

_WIDTH = 110
_HTML = '<pre style="white-space:pre;overflow-x:auto;line-height:normal">{code}</pre>'


def failure_text(report: Report, compared: Comparison | None) -> str:
    """Its first line is all that pytest's short summary has."""
    lines = map(str.rstrip, _drawn(report, compared).export_text().splitlines())
    outcome = report.summary.outcome
    opening = report.headline if outcome != "pass" else f"It does not pass against {compared and compared.a}."
    return "\n".join([opening, *lines])


def notebook_html(report: Report, compared: Comparison | None, board: Leaderboard | None) -> str:
    return _drawn(report, compared, board).export_html(inline_styles=True, code_format=_HTML)


def _drawn(report: Report, compared: Comparison | None, board: Leaderboard | None = None) -> Console:
    console = Console(file=io.StringIO(), width=_WIDTH, record=True, force_jupyter=False)
    terminal = Terminal(console, report.words)
    terminal.draw(LeaderboardSection(report.plan, board).blocks() if board else report.blocks(TERMINAL))
    if compared:
        terminal.draw(ComparisonSection(report.plan, compared, Path(compared.b)).blocks())
    return console
