"""A run's progress, on stderr."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from harness.core.errors import Fault
from harness.core.result import Status
from harness.report.text import dollars, printable
from harness.report.words import Words, load_words

_SECONDS_BETWEEN_LINES = 15


def print_news(news: str) -> None:
    print(printable(news), file=sys.stderr, flush=True)


def print_errors(faults: Iterable[Fault]) -> None:
    for fault in faults:
        print(f"error: {printable(str(fault))}", file=sys.stderr)


def print_warnings(warnings: Iterable[Fault]) -> None:
    for warning in warnings:
        Console(stderr=True).print(
            Text.assemble(("warning: ", "yellow"), printable(str(warning))), soft_wrap=True
        )


@contextmanager
def progress_bar(
    rows: int, language: str, warnings: Iterable[Fault], *, is_shown: bool
) -> Iterator[Callable[[Status, float], None]]:
    """Where stderr is a log, as in CI, a line now and then takes the bar's place."""
    if not is_shown:
        yield lambda status, spent: None
        return
    print_warnings(warnings)
    console, words = Console(stderr=True), load_words(language)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn())
    bar = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, speed_estimate_period=300,
        disable=not (console.is_terminal or console.is_jupyter),
    )  # fmt: skip
    counts: Counter[Status] = Counter()
    task = bar.add_task(_tally(counts, 0, words), total=rows)
    last_line = time.monotonic()

    def on_row(status: Status, spent: float) -> None:
        nonlocal last_line
        counts[status] += 1
        if not bar.disable:
            bar.update(task, advance=1, description=_tally(counts, spent, words))
        elif time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            console.print(Text(f"{counts.total()}/{rows} {_tally(counts, spent, words)}"))

    with bar:
        yield on_row


def _tally(counts: Counter[Status], spent: float, words: Words) -> str:
    shown = dict.fromkeys(("passed", "failed"), 0) | counts
    parts = [f"{count:,} {words(f'status.{status}')}" for status, count in shown.items()]
    return words.listed([*parts, dollars(spent, words)] if spent else parts)


def spinner(text: str) -> AbstractContextManager[object]:
    return Console(stderr=True).status(text)
