"""A run as a test's failure and a notebook show it: what the command prints."""

import io
from pathlib import Path

from rich.console import Console

from harness.features.compare.comparison import Comparison
from harness.features.compare.section import ComparisonSection
from harness.features.experiments.leaderboard import Leaderboard
from harness.features.experiments.section import LeaderboardSection
from harness.report.blocks import TERMINAL, Banner, Block
from harness.report.render.terminal import Terminal
from harness.report.section import Report

_WIDTH = 110
_HTML = '<pre style="white-space:pre;overflow-x:auto;line-height:normal">{code}</pre>'


def failure_text(report: Report, compared: Comparison | None, board: Leaderboard | None) -> str:
    """Its first line is all that pytest's short summary has."""
    against, opening = _against(report, compared), report.headline
    if report.summary.outcome == "pass" and isinstance(gate := against[0], Banner):
        opening = report.words.labelled(gate.outcome, gate.headline)
    drawn = _drawn(report, [*_ranked(report, board), *report.blocks(TERMINAL), *against])
    return "\n".join([opening, *map(str.rstrip, drawn.export_text().splitlines())])


def notebook_html(report: Report, compared: Comparison | None, board: Leaderboard | None) -> str:
    blocks = [*(_ranked(report, board) or report.blocks(TERMINAL)), *_against(report, compared)]
    return _drawn(report, blocks).export_html(inline_styles=True, code_format=_HTML)


def _ranked(report: Report, board: Leaderboard | None) -> list[Block]:
    return list(LeaderboardSection(report.plan, board).blocks()) if board else []


def _against(report: Report, compared: Comparison | None) -> list[Block]:
    return ComparisonSection(report.plan, compared, Path(compared.b)).blocks() if compared else []


def _drawn(report: Report, blocks: list[Block]) -> Console:
    console = Console(file=io.StringIO(), width=_WIDTH, record=True, force_jupyter=False)
    Terminal(console, report.words).draw(blocks)
    return console
