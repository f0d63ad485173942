"""A plan and its dataset become a new run's store, whole or not at all."""

import hashlib
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from harness.core.calls import Reply
from harness.core.case import Case, roots_of
from harness.core.errors import BadInput, Faults
from harness.core.strict_json import to_json
from harness.core.text import shown, typed_list
from harness.core.values import as_number, band, labels
from harness.metrics.metric import Metric
from harness.plan.plan import Plan
from harness.run.preflight import checked_cases, images_of
from harness.run.selection import failed_in, tagged
from harness.scoring.ground_truth import Pairing
from harness.scoring.recorded import recorded_outcome
from harness.scoring.scorer import is_answer_whole
from harness.scoring.shapes import Shapes
from harness.store import database
from harness.store.git import git_state
from harness.store.journal import Entry, Place
from harness.store.results import CELLS_NOTE, agent_record, stored_plan
from harness.store.runs import UNFINISHED_NAME, discard, new_folder, path_in_workspace, refuse_if_taken
from harness.store.store import RunFacts, Store, StoredCase

DEBUG_CASES = 2


@dataclass(frozen=True)
class Scope:
    limit: int | None = None
    is_debug: bool = False
    """Without a limit, it takes two cases that differ."""
    answers_from: Path | None = None
    ids: frozenset[str] | None = None
    """Only these cases."""
    chosen_from: str | None = None
    """The hash of the whole dataset when `ids` were chosen, which it must still have."""
    tags: tuple[str, ...] = ()
    """Only the cases with any of these."""
    failed_in: Path | None = None
    """Only the cases that failed in that run."""
    lines: tuple[str, ...] = ()
    """Cases from Python, in place of the plan's dataset."""
    pictures_from: Store | None = None
    """An experiment's first variant, whose addresses are not fetched again."""


class DatasetDigest:
    """Of the cases themselves, so that saving a workbook again does not change it.

    A picture on the web counts by its address, as it is fetched afterwards.
    """

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self.kept = 0

    def through(self, cases: Iterable[Case]) -> Iterator[Case]:
        for case in cases:
            self._hash.update(to_json(case.model_dump(exclude={"where"})).encode(errors="replace"))
            self.kept += 1
            yield case

    @property
    def hash(self) -> str:
        return self._hash.hexdigest()[:16]


@contextmanager
def new_run(plan: Plan, out: Path | None, scope: Scope, faults: Faults) -> Iterator[Store]:
    folder = new_folder(plan.name, out, suffix="-debug" if scope.is_debug else "")
    is_ours = False
    try:
        with database.sole_writer(folder):
            refuse_if_taken(folder)
            is_ours = True
            ingest(plan, folder, scope, faults)
            with Store.open(folder) as store:
                yield store
    except BaseException as error:
        if is_ours and (isinstance(error, BadInput) or not (folder / database.FILE_NAME).exists()):
            discard(folder)  # bad input is only ever raised before the first call
        raise


def ingest(plan: Plan, folder: Path, scope: Scope, faults: Faults) -> None:
    """Raises BadInput with all of `faults`."""
    unfinished = folder / UNFINISHED_NAME
    try:
        with Store(folder, database.create(unfinished)) as store:
            store.connection.execute("BEGIN")
            digest, retired, shapes = DatasetDigest(), list[str](), Shapes(plan)
            cases = checked_cases(plan, faults, retired, shapes, scope.lines)
            cases = _unchanged(cases, scope.chosen_from, plan) if scope.chosen_from else cases
            cases = digest.through(each for each in cases if scope.ids is None or each.id in scope.ids)
            cases = tagged(cases, scope.tags, faults) if scope.tags else cases
            cases = failed_in(cases, scope.failed_in, faults) if scope.failed_in else cases
            chosen = (
                _unlike(cases, plan) if scope.is_debug and not scope.limit else islice(cases, scope.limit)
            )
            kept = 0
            for case in _with_pictures_kept(chosen, plan, store, scope.pictures_from, faults):
                store.add_case(case)
                kept += 1
            deque(cases, maxlen=0)  # the rest are still checked and hashed
            if scope.failed_in and not (kept or faults.errors):
                faults.error("--failed", "none of the cases that failed in that run is left to run.")
            faults.raise_errors()
            store.keep_note(CELLS_NOTE, shapes.counts)
            store.keep_plan(plan.source)
            store.keep_facts(_facts(plan, scope, digest.hash, kept, len(retired)))
            if scope.answers_from:
                _reuse_answers(store, plan, scope.answers_from, faults)
            store.connection.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise BadInput.at(shown(folder), "the run cannot be stored here: {problem}.", error) from None
    unfinished.rename(folder / database.FILE_NAME)


def _with_pictures_kept(
    cases: Iterable[Case], plan: Plan, store: Store, first: Store | None, faults: Faults
) -> Iterator[Case]:
    if not (plan.settings.dataset and plan.settings.dataset.images):
        yield from cases
        return
    with images_of(plan) as images:
        if first:
            fetched = (image for each in first.cases() for image in each.case.images if image.is_fetched)
            images.at_hand = {image.name: partial(first.image, image.hash) for image in fetched}
        yield from images.kept(cases, store.add_images, faults)


def _unlike(cases: Iterator[Case], plan: Plan) -> list[Case]:
    """The first case, and the one that adds most to it: a class that a metric names, other labels or tags."""
    if (first := next(cases, None)) is None:
        return []
    pairing = Pairing(plan)

    def classes(case: Case) -> set[tuple[Metric, str]]:
        return {
            (metric, name)
            for metric in plan.metrics
            if metric.truth and metric.truth.root != "verdict" and metric.signature.comparison != "number"
            for value in pairing.values(metric.truth, roots_of(case))
            for name in _classes(value, metric)
        }

    known = classes(first)

    def news(case: Case) -> tuple[int, int, bool, bool]:
        new = classes(case) - known
        positives = {metric for metric, name in new if name == (metric.positive or "true")}
        has_other_truth = case.ground_truth not in (None, first.ground_truth)
        return len(positives), len({metric for metric, _ in new}), has_other_truth, case.tags != first.tags

    return [first, *filter(None, [max(cases, key=news, default=None)])]


def _classes(value: Any, metric: Metric) -> set[str]:
    if metric.edges and (number := as_number(value)) is not None:
        return {str(band(number, metric.edges))}
    return labels(typed_list(value) if isinstance(value, str) else value)


def _unchanged(cases: Iterable[Case], known_hash: str, plan: Plan) -> Iterator[Case]:
    whole = DatasetDigest()
    yield from whole.through(cases)
    if whole.hash != known_hash:
        raise BadInput.at(plan.front.where("dataset"), "the dataset has changed.")


def _facts(plan: Plan, scope: Scope, dataset_hash: str, cases: int, retired: int) -> RunFacts:
    dataset = [plan.settings.dataset.path] if plan.settings.dataset else []
    return RunFacts(
        started=datetime.now().astimezone(),
        harness_version=version("prompt-harness"),
        plan=path_in_workspace(plan.source.path),
        dataset=shown(plan.path(plan.settings.dataset.path)) if plan.settings.dataset else "",
        dataset_hash=dataset_hash,
        cases=cases,
        retired=retired,
        limit=scope.limit or (DEBUG_CASES if scope.is_debug else None),
        is_debug=scope.is_debug,
        answers_from=shown(scope.answers_from) if scope.answers_from else None,
        tags=scope.tags,
        failed_in=shown(scope.failed_in) if scope.failed_in else None,
        git=git_state([plan.source.path, *map(plan.path, [*plan.source.files, *dataset])]),
    )


def _reuse_answers(store: Store, plan: Plan, folder: Path, faults: Faults) -> None:
    if not plan.calls_agent:
        raise BadInput.at(
            "--answers-from", "this plan calls no agent, so there is nothing to reuse. Leave it out."
        )
    reused, were_reused = 0, set[bool]()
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
                    were_reused.add(entry.is_reused)
                    store.append(Place(stored.position, repeat), replace(entry, attempt=0, is_reused=True))
        answered_by = [*(earlier.facts.answered_by if True in were_reused else ())]
        if False in were_reused or not answered_by:
            answered_by.append(agent_record(earlier_plan))
    store.keep_facts(store.facts.model_copy(update={"answered_by": tuple(answered_by)}))
    if not reused:
        raise BadInput.at(
            shown(folder), "this run answered no case with the same id and input. Name another."
        )
    if lacking := store.facts.cases * plan.settings.repeats - reused:
        faults.warn(
            shown(folder),
            "{lacking} rows have no answer to the same input here, and stay unmeasured. "
            "`harness resume` asks the agent for them.",
            lacking,
        )


def _answer(store: Store, plan: Plan, stored: StoredCase, repeat: int) -> list[Entry]:
    if recorded := recorded_outcome(plan, "agent", stored.case):
        entries = [Entry("agent", 0, 0, "", (), recorded)] if repeat < plan.settings.repeats else []
    else:
        journal = store.journal(stored.position, repeat)
        is_whole = is_answer_whole(plan, stored.case, journal.exchange)
        entries = journal.chain("agent") if is_whole else []
    return entries if all(isinstance(entry.outcome, Reply) for entry in entries) else []
