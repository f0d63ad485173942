"""How well the judge agrees with people and they with each other, and the settling of their disagreements."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import Any

from aiohttp import web

from harness.core.errors import HarnessError
from harness.core.language import msg
from harness.core.text import shown as as_typed
from harness.features.calibrate.calibration import Agreement, Labelled, calibration_of, labelled_rows
from harness.features.calibrate.reviews import CHANGED_NOTE, Labels, settle
from harness.features.calibrate.section import check_tables
from harness.features.reporting import written
from harness.features.view.catalogue import Run, is_inside
from harness.features.view.reviewing.forms import (
    Form,
    Seen,
    labels_in,
    named_in,
    posted,
    questions,
    require_same,
    reviewer_of,
    row_key,
    see,
    shown,
)
from harness.features.view.reviewing.labelling import name_screen, still_reading, with_queues
from harness.features.view.reviewing.queues import Queues, queues_of
from harness.features.view.screens import run_of
from harness.report.blocks import Cell, Table
from harness.report.row import Row
from harness.report.text import interval_text, number, percent
from harness.report.words import Words
from harness.store.database import LOCK_NAME, sole_writer
from harness.store.store import Store

TAB = "review.agreement"

routes = web.RouteTableDef()


def _labelled(queues: Queues, labels: Labels) -> list[Labelled]:
    return labelled_rows(queues.store, queues.results, labels, queues.plan.prompt)


def _disputes(rows: list[Labelled]) -> dict[str, list[Labelled]]:
    """By row, settled or not."""
    disputed = (row for row in rows if row.people.is_disputed)
    return {key: list(parts) for key, parts in groupby(disputed, lambda row: row_key(row.result))}


def _is_open(parts: list[Labelled]) -> bool:
    return not all(part.people.settled for part in parts)


@routes.get("/runs/{run}/agreement")
@with_queues(TAB)
def agreement(request: web.Request, run: Run, words: Words, queues: Queues) -> web.Response:
    labels = Labels(queues.store)
    rows, is_stale = _labelled(queues, labels), _is_stale(run, queues.store)
    if not rows:
        return shown("none", words, run, TAB, why="unlabelled", is_stale=is_stale)
    if waiting := still_reading(run, words, queues, TAB):
        return waiting
    found = calibration_of(queues.store, labels, rows, queues.verdicts, run.plan, run.plan)
    labelled = {(name, row_key(row.result)) for row in rows for name in row.people.given}
    disputes = sorted(_disputes(rows).items(), key=lambda each: not _is_open(each[1]))
    return shown(
        "agreement",
        words,
        run,
        TAB,
        found=found,
        rows_by=Counter(name for name, _ in labelled),
        cards={name: _card(run, name, check, words) for name, check in found.checks.items()},
        disputes=[(key, Row(parts[0].result, run.plan, words), parts) for key, parts in disputes],
        unsettled=sum(row.people.is_disputed and not row.people.settled for row in rows),
        is_stale=is_stale,
        percent=percent,
    )


def _card(run: Run, name: str, check: Agreement, words: Words) -> dict[str, Any]:
    tables = list(check_tables(run.plan, name, check, words))
    matrix = [_as_matrix(table) for table in tables if table.header[0] == words("calibrate.axes")]
    others = [table for table in tables[1:] if table.rows and table.header[0] != words("calibrate.axes")]
    tiles = list(_tiles(run, name, check, words))
    return {"tiles": tiles, "figures": tables[0], "matrix": matrix, "others": others}


def _tiles(run: Run, name: str, check: Agreement, words: Words) -> Iterator[tuple[str, str, list[str]]]:
    """Each has a title, a figure and its remarks."""
    two = partial(number, digits=2)

    def plain(value: float | None) -> str:
        return words("no_data") if value is None else two(value)

    interval = interval_text(check.agreement_low, check.agreement_high, percent, words)
    remarks = [words("agree.same", n=check.n, share=percent(check.agreement), interval=interval)]
    yield words("agree.judge"), plain(check.kappa), [words("calibrate.kappa"), *remarks]
    if people := check.people:
        interval = interval_text(people.alpha_low, people.alpha_high, two, words)
        alpha = words("agree.alpha_within", interval=interval) if interval else words("agree.alpha")
        same = words("agree.same_people", n=people.n, share=percent(people.agreement))
        yield words("agree.people"), plain(people.alpha), [alpha, same]
    else:
        yield words("agree.people"), "–", [words("agree.alone")]
    mean = two if any(rubric.name == name for rubric in run.plan.prompt.rubrics) else percent
    by_judge = words("agree.by_judge", value=mean(check.evaluator_mean))
    if corrected := check.corrected:
        interval = interval_text(corrected.low, corrected.high, mean, words)
        yield (
            words("calibrate.corrected"),
            mean(corrected.value),
            [words("agree.within", interval=interval), by_judge],
        )
    else:
        yield words("calibrate.corrected"), "–", [words("calibrate.few"), by_judge]


def _as_matrix(table: Table) -> Table:
    def toned(cell: Cell, is_diagonal: bool) -> Cell:
        rows = float(cell.text.replace(",", ""))
        return Cell(cell.text, rows, ("good" if is_diagonal else "bad") if rows else None)

    rows = [[row[0], *(toned(c, i == j) for j, c in enumerate(row[1:]))] for i, row in enumerate(table.cells)]
    return replace(table, rows=rows, kind="matrix")


def _is_stale(run: Run, store: Store) -> bool:
    """Whether a label has changed since the run's files were written."""
    with suppress(OSError, TypeError, ValueError):
        changed = datetime.fromisoformat(store.note(CHANGED_NOTE))
        return changed.timestamp() > (run.folder / "summary.json").stat().st_mtime
    return False


@routes.post("/runs/{run}/reports")
@posted
def write_reports(request: web.Request, _: Form) -> web.Response:
    """Only when asked: for a large run it takes far longer than a label."""
    run = run_of(request)
    if not is_inside(run.folder / LOCK_NAME):
        raise HarnessError(
            msg("{folder} is a link that leads out of the workspace.", as_typed(run.folder / LOCK_NAME))
        )
    with Store.open(run.folder) as store, sole_writer(run.folder):
        written(store, store.facts, run.plan)
    return see(f"{run.url}/agreement")


@routes.get("/runs/{run}/settle")
@with_queues(TAB)
def dispute(request: web.Request, run: Run, words: Words, queues: Queues) -> web.Response:
    if not (reviewer := reviewer_of(request, queues.store)):
        return name_screen(run, words, queues, then="settle")
    disputes = _disputes(_labelled(queues, Labels(queues.store)))
    keys, unsettled = list(disputes), [key for key, parts in disputes.items() if _is_open(parts)]
    if not (key := asked if (asked := request.query.get("row")) in disputes else next(iter(unsettled), None)):
        return see(f"{run.url}/agreement")
    parts, at = {part.name: part for part in disputes[key]}, keys.index(key)
    result = disputes[key][0].result
    return shown(
        "settle",
        words,
        run,
        TAB,
        reviewer=reviewer,
        row=Seen.of(result, run, words),
        case_id=result.case.id,
        questions=list(questions(run.plan, result, parts)),
        people={name: part.people for name, part in parts.items()},
        told={} if key in unsettled else parts,
        keys=keys,
        at=at,
        settled=len(keys) - len(unsettled),
        following=next((each for each in keys[at:] + keys[:at] if each in unsettled), None),
    )


@routes.post("/runs/{run}/settle")
@posted
def save(request: web.Request, form: Form) -> web.Response:
    run = run_of(request)
    with queues_of(run, to_write=True) as queues:
        reviewer = named_in(form, queues.store)
        parts = _disputes(_labelled(queues, Labels(queues.store))).get(form.get("row", ""), [])
        result, names = require_same(form, parts[0].result if parts else None), [part.name for part in parts]
        if form.get("do") == "undo":
            settle(queues.store, result, dict.fromkeys(names), reviewer)
        else:
            labels = labels_in(form, run.plan, result, names)
            settle(queues.store, result, {label.name: label.level for label in labels}, reviewer)
    return see(f"{run.url}/settle", row=form["row"])
