"""A plan and its dataset become a new run's store, whole or not at all."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.errors import BadInput, Faults
from harness.core.strict_json import to_json
from harness.core.text import shown
from harness.plan.plan import Plan
from harness.run.preflight import checked_cases
from harness.scoring.recorded import recorded_outcome
from harness.scoring.scorer import is_answer_whole
from harness.store import database
from harness.store.journal import Entry, Place
from harness.store.results import stored_plan
from harness.store.runs import UNFINISHED_NAME, path_in_workspace
from harness.store.store import RunFacts, Store, StoredCase


@dataclass(frozen=True)
class Scope:
    limit: int | None = None
    is_debug: bool = False
    answers_from: Path | None = None
    ids: frozenset[str] | None = None
    """Only these cases."""
    chosen_from: str | None = None
    """The hash of the whole dataset when `ids` were chosen, which it must still have."""


class DatasetDigest:
    """Of the cases themselves, so that saving a workbook again does not change it."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._hash = hashlib.sha256()
        self.kept = 0

    def through(self, cases: Iterable[Case]) -> Iterator[Case]:
        """Reads every case, and passes on those within the limit."""
        for case in cases:
            self._hash.update(to_json(case.model_dump(exclude={"where"})).encode(errors="replace"))
            if self._limit is None or self.kept < self._limit:
                self.kept += 1
                yield case

    @property
    def hash(self) -> str:
        return self._hash.hexdigest()[:16]


def ingest(plan: Plan, folder: Path, scope: Scope, faults: Faults) -> None:
    """Raises BadInput with all of `faults`."""
    unfinished = folder / UNFINISHED_NAME
    try:
        with Store(folder, database.create(unfinished)) as store:
            store.connection.execute("BEGIN")
            digest, retired = DatasetDigest(scope.limit), list[str]()
            cases = checked_cases(plan, faults, store.add_images, retired)
            cases = _unchanged(cases, scope.chosen_from, plan) if scope.chosen_from else cases
            for case in digest.through(each for each in cases if scope.ids is None or each.id in scope.ids):
                store.add_case(case)
            faults.raise_errors()
            store.keep_plan(plan.source)
            store.keep_facts(_facts(plan, scope, digest, len(retired)))
            if scope.answers_from:
                _reuse_answers(store, plan, scope.answers_from, faults)
            store.connection.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise BadInput.at(shown(folder), f"the run cannot be stored here: {error}.") from None
    unfinished.rename(folder / database.FILE_NAME)


def _unchanged(cases: Iterable[Case], known_hash: str, plan: Plan) -> Iterator[Case]:
    whole = DatasetDigest()
    yield from whole.through(cases)
    if whole.hash != known_hash:
        raise BadInput.at(plan.front.where("dataset"), "the dataset has changed.")


def _facts(plan: Plan, scope: Scope, digest: DatasetDigest, retired: int) -> RunFacts:
    return RunFacts(
        started=datetime.now().astimezone(),
        harness_version=version("prompt-harness"),
        plan=path_in_workspace(plan.source.path),
        dataset=shown(plan.path(plan.settings.dataset.path)) if plan.settings.dataset else "",
        dataset_hash=digest.hash,
        cases=digest.kept,
        retired=retired,
        limit=scope.limit,
        is_debug=scope.is_debug,
        answers_from=shown(scope.answers_from) if scope.answers_from else None,
    )


def _reuse_answers(store: Store, plan: Plan, folder: Path, faults: Faults) -> None:
    if not plan.calls_agent:
        raise BadInput.at(
            "--answers-from", "this plan calls no agent, so there is nothing to reuse. Leave it out."
        )
    reused = 0
    with Store.open(folder) as earlier:
        earlier_plan = stored_plan(earlier)
        for stored in store.cases():
            same = earlier.case(stored.case.id)
            if not (same and same.case.asks_the_same_as(stored.case)):
                continue
            for repeat in range(plan.settings.repeats):
                entries = _answer(earlier, earlier_plan, same, repeat)
                reused += bool(entries)
                for entry in entries:
                    store.append(Place(stored.position, repeat), replace(entry, attempt=0, is_reused=True))
    if not reused:
        raise BadInput.at(
            shown(folder), "this run answered no case with the same id and input. Name another."
        )
    if lacking := store.facts.cases * plan.settings.repeats - reused:
        faults.warn(
            shown(folder),
            f"{lacking} rows have no answer to the same input here, and stay unmeasured. "
            "`harness resume` asks the agent for them.",
        )


def _answer(store: Store, plan: Plan, stored: StoredCase, repeat: int) -> list[Entry]:
    if recorded := recorded_outcome(plan, "agent", stored.case):
        entries = [Entry("agent", 0, 0, "", (), recorded)] if repeat < plan.settings.repeats else []
    else:
        journal = store.journal(stored.position, repeat)
        is_whole = is_answer_whole(plan, stored.case, journal.exchange)
        entries = journal.chain("agent") if is_whole else []
    return entries if all(isinstance(entry.outcome, Reply) for entry in entries) else []
