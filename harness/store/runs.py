"""Where runs live: `reports/<plan>/<run>/`, under the current folder."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from harness.core.errors import BadInput
from harness.core.text import shown
from harness.store.database import FILE_NAME, LOCK_NAME
from harness.store.store import Store

REPORTS = Path("reports")
UNFINISHED_NAME = f"{FILE_NAME}.part"


def new_folder(plan_name: str, out: Path | None, *, suffix: str = "") -> Path:
    """Makes a folder that holds no run."""
    try:
        if out:
            out.mkdir(parents=True, exist_ok=True)
            return out
        stamp = datetime.now().strftime("%Y%m%d-%H%M%S")  # no colon, which Windows refuses
        for number in count(1):
            folder = REPORTS / plan_name / f"{stamp}{f'-{number}' if number > 1 else ''}{suffix}"
            with suppress(FileExistsError):
                folder.mkdir(parents=True)
                return folder
    except OSError as error:
        raise BadInput.at(shown(out or REPORTS), f"this folder cannot be made: {error.strerror}.") from None
    raise AssertionError


def refuse_if_taken(folder: Path) -> None:
    if (folder / FILE_NAME).exists():
        advice = f"Choose another folder, or finish it with: harness resume {shown(folder)}"
        raise BadInput.at(shown(folder), f"this folder already holds a run. {advice}")
    for name in ("summary.json", "results.jsonl", "results.xlsx", "report.md", "report.html", "junit.xml"):
        if (folder / name).exists():
            raise BadInput.at(shown(folder), f"a run would overwrite {name} here. Choose another folder.")


def discard(folder: Path, names: Sequence[str] = (UNFINISHED_NAME, FILE_NAME, LOCK_NAME)) -> None:
    """Removes a run that never began, and whichever of its folders that leaves empty."""
    for name in names:
        with suppress(OSError):
            (folder / name).unlink()
    with suppress(OSError):
        for each in (folder, *(folder.parents[:2] if folder.is_relative_to(REPORTS) else ())):
            each.rmdir()


def journal_of(plan_name: str, command: str) -> Path:
    """Where a command that makes no run keeps its calls."""
    return REPORTS / plan_name / f"{command}.db"


def forget(journal: Path) -> None:
    """For replies that the same command should not be given again."""
    discard(journal.parent, [journal.name])


def runs_of(plan_name: str | None, *, with_debug: bool = True) -> list[Path]:
    """Oldest first. With no name, every plan's."""
    started = {}
    for path in (*REPORTS.glob(f"*/{FILE_NAME}"), *REPORTS.glob(f"*/*/{FILE_NAME}")):
        with suppress(BadInput), Store.open(path.parent) as store:
            facts = store.facts
            if plan_name in (None, store.plan_source.path.stem) and (with_debug or not facts.is_debug):
                started[path.parent] = facts.started
    return sorted(started, key=started.__getitem__)


def locate(named: Path, *, with_debug: bool = True) -> Path:
    """A run's folder, or a file in it. A plan stands for its latest run."""
    if not named.exists():
        raise BadInput.at(shown(named), "there is no such run or plan. `harness history` lists the runs.")
    if named.is_dir():
        return named
    if named.name == FILE_NAME or (
        named.stem in ("report", "summary", "results") and _holds_run(named.parent)
    ):
        return named.parent
    if runs := runs_of(named.stem, with_debug=with_debug):
        return runs[-1]
    raise BadInput.at(
        shown(named), f"this plan has no run under {REPORTS}/ yet. Run it, or name a run's folder."
    )


def _holds_run(folder: Path) -> bool:
    return (folder / FILE_NAME).exists()
