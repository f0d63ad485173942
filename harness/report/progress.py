"""A run's progress, on stderr."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from harness.core.errors import Fault
from harness.core.language import msg, spoken, translated
from harness.core.result import Status
from harness.report.text import dollars, printable
from harness.report.words import Words, load_words

if TYPE_CHECKING:
    from rich.console import Console

_SECONDS_BETWEEN_LINES = 15


def print_news(news: str) -> None:
    print(printable(translated(news)), file=sys.stderr, flush=True)


def print_errors(faults: Iterable[Fault]) -> None:
    for fault in faults:
        print_news(msg("error: {problem}", fault))


def print_warnings(warnings: Iterable[Fault]) -> None:
    for warning in warnings:
        console = _console()
        console.out(translated(msg("warning: ")), style="yellow", end="", highlight=False)
        console.out(printable(translated(str(warning))), highlight=False)


@contextmanager
def progress_bar(
    rows: int, warnings: Iterable[Fault], *, is_shown: bool
) -> Iterator[Callable[[Status, float], None]]:
    """Where stderr is a log, as in CI, a line now and then takes the bar's place."""
    if not is_shown:
        yield lambda status, spent: None
        return
    print_warnings(warnings)
    console, words, last_line = _console(), load_words(spoken()), time.monotonic()
    counts: Counter[Status] = Counter()

    def log(status: Status, spent: float) -> None:
        nonlocal last_line
        counts[status] += 1
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            print_news(f"{counts.total()}/{rows} {_tally(counts, spent, words)}")

    if not (console.is_terminal or console.is_jupyter):
        yield log
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn())
    bar = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, speed_estimate_period=300
    )
    task = bar.add_task(_tally(counts, 0, words), total=rows)

    def advance(status: Status, spent: float) -> None:
        counts[status] += 1
        bar.update(task, advance=1, description=_tally(counts, spent, words))

    with bar:
        yield advance


def _tally(counts: Counter[Status], spent: float, words: Words) -> str:
    shown = dict.fromkeys(("passed", "failed"), 0) | counts
    parts = [f"{count:,} {words(f'status.{status}')}" for status, count in shown.items()]
    return words.listed([*parts, dollars(spent, words)] if spent else parts)


def spinner(text: str) -> AbstractContextManager[object]:
    return _console().status(text)


def _console() -> "Console":
    from rich.console import Console

    return Console(stderr=True)
