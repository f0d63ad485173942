"""The catalogue of runs. They live in `reports/<plan>/<run>/`, under the current folder: the workspace."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path, PurePosixPath

from harness.core.errors import BadInput, Faults, HarnessError
from harness.core.language import msg, speak
from harness.core.text import shown
from harness.plan.source import language_of
from harness.store.database import FILE_NAME, LOCK_NAME, is_being_written
from harness.store.experiments import FILE_NAME as EXPERIMENT
from harness.store.experiments import Experiment, holds_experiment
from harness.store.store import RunFacts, Store

REPORTS = Path("reports")
UNFINISHED_NAME = f"{FILE_NAME}.part"
UNENDED = msg("its process ended before it did.")
STILL_RUNNING = msg("it is still running.")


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
        raise BadInput.at(
            shown(out or REPORTS), "this folder cannot be made: {cause}.", error.strerror
        ) from None
    raise AssertionError


def refuse_if_taken(folder: Path) -> None:
    if _holds_run(folder) or holds_experiment(folder):
        advice = msg("Choose another folder, or finish it with: harness resume {folder}", shown(folder))
        raise BadInput.at(shown(folder), "this folder already holds a run. {advice}", advice)
    for name in ("summary.json", "results.jsonl", "results.xlsx", "report.md", "report.html", "junit.xml"):
        if (folder / name).exists():
            raise BadInput.at(
                shown(folder), "a run would overwrite {name} here. Choose another folder.", name
            )


def discard(folder: Path, names: Sequence[str] = (UNFINISHED_NAME, FILE_NAME, LOCK_NAME)) -> None:
    """Removes a run that never began, and whichever of its folders that leaves empty."""
    for name in names:
        with suppress(OSError):
            (folder / name).unlink()
    with suppress(OSError):
        for each in (folder, *(folder.parents[:-1] if folder.is_relative_to(REPORTS) else ())):
            each.rmdir()


def journal_of(plan_name: str, command: str) -> Path:
    """Where a command that makes no run keeps its calls."""
    return REPORTS / plan_name / f"{command}.db"


def forget(journal: Path) -> None:
    """For replies that the same command should not be given again."""
    discard(journal.parent, [journal.name])


def path_in_workspace(plan: Path) -> str:
    """What tells two plans apart."""
    whole = os.path.realpath(plan)
    with suppress(ValueError):  # on another drive
        whole = os.path.relpath(whole, os.path.realpath("."))
    return Path(whole).as_posix()


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    facts: RunFacts
    plan_name: str
    plan_path: str | None
    """None for a run of the first release whose plan is gone from where it was."""

    @classmethod
    def of(cls, store: Store) -> "StoredRun":
        facts = store.facts
        if facts.plan:
            return cls(store.folder, facts, PurePosixPath(facts.plan).stem, facts.plan)
        then = store.plan_source.path
        # The workspace may have been moved or cloned since.
        tails = () if then.is_relative_to(Path.cwd()) else range(1, len(then.parts))
        found = next(filter(os.path.isfile, [*(Path(*then.parts[n:]) for n in tails), then]), None)
        return cls(store.folder, facts, then.stem, path_in_workspace(found) if found else None)

    @property
    def plan(self) -> Path | str:
        return Path(self.plan_path) if self.plan_path else self.plan_name

    def is_of(self, plan: Path | str) -> bool:
        if isinstance(plan, str):
            return plan == self.plan_name
        return self.plan_path == path_in_workspace(plan) if self.plan_path else plan.stem == self.plan_name


def run_folders() -> list[Path]:
    variants = (
        path for each in REPORTS.glob(f"*/*/{EXPERIMENT}") for path in each.parent.glob(f"*/{FILE_NAME}")
    )
    files = (*REPORTS.glob(f"*/{FILE_NAME}"), *REPORTS.glob(f"*/*/{FILE_NAME}"), *variants)
    return [path.parent for path in files]


def runs_of(
    plan: Path | str | None, *, with_debug: bool = True, faults: Faults | None = None
) -> list[StoredRun]:
    """Oldest first: of a plan's file, of every plan with that name, or of all. None that is damaged."""
    runs = []
    for folder in run_folders():
        try:
            with Store.open(folder) as store:
                runs.append(StoredRun.of(store))
        except HarnessError as error:
            if faults:
                faults.warn("", "a run is left out. {problem}", error)
    chosen = (
        run for run in runs if (plan is None or run.is_of(plan)) and (with_debug or not run.facts.is_debug)
    )
    return sorted(chosen, key=age)


def age(run: StoredRun) -> tuple[datetime, int]:
    """Of an experiment's variants, the leader counts as the latest."""
    if run.facts.variant:
        with suppress(BadInput, ValueError):  # it may have been moved out of its experiment
            experiment = Experiment.read(run.folder.parent)
            return experiment.started, -experiment.variants.index(run.folder.name)
    return run.facts.started, 0


def locate(named: Path, *, with_debug: bool = True) -> Path:
    """A run's folder, or a file in it. A plan stands for its latest run, and an experiment for its leader."""
    if not os.path.exists(named):  # noqa: PTH110 - Path.exists raises for a name that is too long
        raise BadInput.at(shown(named), "there is no such run or plan. `harness history` lists the runs.")
    folder = named.parent if named.stem in ("leaderboard", "experiment") and named.is_file() else named
    if holds_experiment(folder):
        return folder / Experiment.read(folder).variants[0]
    if named.is_dir():
        return named
    if named.name == FILE_NAME or (
        named.stem in ("report", "summary", "results") and _holds_run(named.parent)
    ):
        return named.parent
    if runs := runs_of(named, with_debug=with_debug):
        return runs[-1].folder
    speak(language_of(named))
    raise BadInput.at(
        shown(named), "this plan has no run under {reports}/ yet. Run it, or name a run's folder.", REPORTS
    )


def experiment_named(named: Path, located: Path) -> Path | None:
    """The experiment, where it was named and not that one variant."""
    is_whole = located not in (named, named.parent) and holds_experiment(located.parent)
    return located.parent if is_whole else None


def _holds_run(folder: Path) -> bool:
    return (folder / FILE_NAME).exists()


def facts_now(store: Store) -> RunFacts:
    """Only its lock tells a run that is going from one that was killed."""
    facts = store.facts
    is_going = facts.stopped == UNENDED and is_being_written(store.folder)
    return facts.model_copy(update={"stopped": STILL_RUNNING}) if is_going else facts
