"""`harness dataset add`: the lines of a log, or a run's failed rows, as new cases of a dataset."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.core.errors import BadInput, Fault, Faults
from harness.core.language import msg
from harness.core.strict_json import as_text
from harness.core.text import fold, shorten, shown
from harness.dataset.cases import DatasetSource
from harness.dataset.columns import Route, is_id, tidy
from harness.dataset.pictures.images import Images
from harness.dataset.pictures.pasted import PASTED_NAME
from harness.dataset.records import Records, bare
from harness.features.curate.versions import SOURCE, Conflict, Extension, NewCase, asked
from harness.store.results import Results, stored_plan
from harness.store.store import Store

_OWN_SOURCE = Route("metadata", ("earlier_source",))


class Added(BaseModel, frozen=True):
    out: str | None
    """None where nothing was new."""
    cases: int
    """Old and new."""
    added: int
    ids: tuple[str, ...]
    duplicates: int
    conflicts: tuple[Conflict, ...] = ()
    updated: int = 0
    """The cases that took a new label."""
    skipped: int
    """Lines that hold none of the dataset's inputs."""
    warnings: tuple[Fault, ...] = ()


def logged(log: DatasetSource, faults: Faults) -> Iterator[NewCase]:
    records = Records(log, faults)
    with Images(log.path) as images:
        for record in records:
            values, own_id = {}, None
            for slot, value in record.values.items():
                if slot.is_id:
                    own_id = bare(value) if own_id in (None, "") else own_id
                else:
                    values[slot.route(records.router)] = value
            yield NewCase(record.where, values, own_id, images.pasted)


def failed_in(folder: Path) -> Iterator[NewCase]:
    with Store.open(folder) as store:
        results = Results(store, stored_plan(store))
        for stored in store.cases():
            if not (failed := [each for each in results.of(stored) if each.status == "failed"]):
                continue
            case, result = stored.case, failed[0]
            notes = {"answer": result.answer and result.answer.text, "errors": result.errors}
            values = {
                **{Route("input", (key,)): value for key, value in asked(case).items()},
                Route("turns", ()): list(case.turns) or None,
                Route("ground_truth", ()): case.ground_truth,
                Route("tags", ()): list(case.tags) or None,
                **{Route("metadata", (key,)): value for key, value in (case.metadata | notes).items()},
            }
            given = {route: value for route, value in values.items() if value is not None}
            ids = (value for key, value in (*case.input.items(), *case.metadata.items()) if is_id(key))
            pasted = {
                i.name: partial(store.image, i.hash) for i in case.images if PASTED_NAME.fullmatch(i.name)
            }
            yield NewCase(f"{shown(folder)}, case {case.id}", given, next(ids, None), pasted)


def add_cases(extension: Extension, new_cases: Iterable[NewCase], label: str, faults: Faults) -> Added:
    inputs = {_name(key): key for key in extension.inputs}
    lacking, skipped, first_skipped = Counter[str](), 0, None
    for new_case in new_cases:
        values = _fitted(new_case, inputs)
        if not _asks_anything(values):
            skipped, first_skipped = skipped + 1, first_skipped or new_case
            continue
        try:
            record, case = extension.draft(replace(new_case, values=values))
        except BadInput as bad:
            faults.add(bad)
            continue
        if extension.keep(record, case):
            lacking.update(key for key in extension.shared_inputs if key not in case.input)
    if first_skipped:
        _tell_of_skipped(first_skipped, skipped, extension, faults)
    for key, cases in lacking.items():
        advice = msg("If it is a label, name the plan in place of the dataset.")
        faults.warn(
            label,
            '{cases} of the new cases lack the input "{key}", which all others have. {advice}',
            cases,
            key,
            advice,
        )
    faults.raise_errors()
    return Added(
        out=extension.write(),
        cases=extension.old_cases + len(extension.new_ids),
        added=len(extension.new_ids),
        ids=tuple(extension.new_ids),
        duplicates=extension.duplicates,
        conflicts=tuple(extension.conflicts),
        updated=len(extension.corrections),
        skipped=skipped,
        warnings=tuple(faults.warnings),
    )


def _fitted(new_case: NewCase, inputs: dict[str, str]) -> dict[Route, Any]:
    """Only the dataset's own inputs stay input: a logged answer must not reach the agent."""
    values: dict[Route, Any] = {}
    inner: dict[Route, Any] = {}
    for route, value in new_case.values.items():
        if route.part != "input":
            values[route] = value
        elif key := inputs.get(_name(route.path[0])):
            values[Route("input", (key,))] = value
        else:
            values[Route("metadata", route.path)] = value
            members = bare(value) if isinstance(bare(value), dict) else {}
            found = {Route("input", (inputs[_name(k)],)): v for k, v in members.items() if _name(k) in inputs}
            inner = found if len(found) > len(inner) else inner
    if SOURCE in values:
        values[_OWN_SOURCE] = values.pop(SOURCE)
    has_input = any(route.part == "input" for route in values)
    return ({} if has_input else inner) | values | {SOURCE: new_case.where}


def _asks_anything(values: dict[Route, Any]) -> bool:
    given = (bare(value) for route, value in values.items() if route.part in ("input", "turns", "recorded"))
    return any(value is not None and as_text(value).strip() for value in given)


def _tell_of_skipped(first: NewCase, skipped: int, extension: Extension, faults: Faults) -> None:
    theirs = shorten(", ".join(".".join(route.path) or route.part for route in first.values), 200)
    problem = msg(
        "none of the dataset's inputs ({inputs}) has a value here, among: {theirs}.",
        ", ".join(extension.inputs),
        theirs,
    )
    if extension.new_ids or extension.duplicates:
        faults.warn(first.where, "{problem} Such lines are left out: {skipped} in all.", problem, skipped)
    else:
        faults.error(first.where, "{problem} Give the log's columns or keys the dataset's names.", problem)


def _name(key: str) -> str:
    return fold(tidy(key))
