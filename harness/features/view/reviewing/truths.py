"""Corrects a case's ground truth, for the dataset's next version. The run's own figures stay as they are."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from aiohttp import web

from harness.core.case import Case
from harness.core.errors import BadInput, Faults, HarnessError
from harness.core.language import msg, translated
from harness.core.strict_json import as_text
from harness.core.text import shorten
from harness.core.values import Keys
from harness.dataset.cases import DatasetSource
from harness.features.curate.corrections import (
    Correction,
    keep_correction,
    labels_in,
    stored_corrections,
    typed_label,
    write_corrected,
)
from harness.features.view.catalogue import Run, is_inside
from harness.features.view.reviewing.forms import (
    Form,
    Seen,
    number_in,
    posted,
    require_same,
    reviewer_of,
    see,
    shown,
    words_of,
)
from harness.features.view.reviewing.queues import Queues, queues_of
from harness.features.view.screens import run_of, threaded
from harness.plan.load import read_plan
from harness.plan.plan import Plan
from harness.report.row import Row
from harness.report.text import printable
from harness.report.words import Words
from harness.run.preflight import dataset_source

TAB = "review.truth"
_MOST_READ, _MOST_LISTED = 2_000, 50
_WRITING = threading.Lock()

routes = web.RouteTableDef()


class Truth(NamedTuple):
    """One label of a case."""

    field: str
    keys: Keys
    name: str
    old: Any
    new: Any

    @property
    def is_corrected(self) -> bool:
        return self.old_text != self.text

    @property
    def old_text(self) -> str:
        return _text(self.old)

    @property
    def text(self) -> str:
        return _text(self.new)


def _text(value: Any) -> str:
    """As a browser sends it back if it is left alone."""
    return (
        "" if value is None else printable(as_text(value).replace("\r\n", "\n").replace("\r", "\n")).strip()
    )


def _truths(case: Case, correction: Correction | None, plan: Plan, words: Words) -> list[Truth]:
    new = dict(correction.values) if correction else {}
    return [
        Truth(
            f"t{n}",
            keys,
            plan.names.of_label(".".join(keys)) if keys else words("review.truth"),
            old,
            new.get(keys, old),
        )
        for n, (keys, old) in enumerate(labels_in(case.ground_truth))
        if case.ground_truth is not None
    ]


@routes.get("/runs/{run}/truth")
@threaded
def truth(request: web.Request) -> web.Response:
    run, asked = run_of(request), request.query.get("case", "")
    words = words_of(request, run)
    with queues_of(run) as queues:
        kept = stored_corrections(queues.store)
        if (stored := queues.store.case(asked) or queues.store.case(asked.strip())) and asked:
            result, correction = queues.results.of(stored)[0], kept.cases.get(stored.case.id)
            return shown(
                "truth",
                words,
                run,
                TAB,
                row=Seen.of(result, run, words)._replace(name=stored.case.id, truth=[]),
                position=stored.position,
                truths=_truths(stored.case, correction, run.plan, words),
                why=_differences(Row(result, run.plan, words)),
                evidence=stored.case.evidence,
                correction=correction,
            )
        corrected = [
            (case_id, correction, _truths(stored.case, correction, run.plan, words))
            for case_id, correction in kept.cases.items()
            if (stored := queues.store.case(case_id))
        ]
        written = kept.written if kept.written and os.path.isfile(kept.written.file) else None  # noqa: PTH113
        return shown(
            "truths",
            words,
            run,
            TAB,
            asked=shorten(asked, 60),
            corrected=corrected,
            written=written,
            warnings=[translated(msg(each), words.language) for each in written.warnings] if written else [],
            suspects=list(islice(_suspects(queues, words), _MOST_LISTED)),
        )


def _differences(row: Row) -> list[str]:
    """Why it fails, as far as its ground truth is a cause. No judge's grade is among them."""
    rules = {rule.name for rule in row.plan.prompt.rules if rule.check and rule.check.reads("ground_truth")}
    return [
        reason
        for finding, reason in zip(row.result.findings, row.reasons, strict=True)
        if finding.kind in ("differs", "band", "labels", "extra_item") or finding.facts.get("rule") in rules
    ]


def _suspects(queues: Queues, words: Words) -> Iterator[tuple[Row, list[str]]]:
    for stored in islice(queues.store.cases(), _MOST_READ):
        results = queues.results.of(stored) if stored.case.ground_truth is not None else []
        rows = (Row(result, queues.plan, words) for result in results)
        yield from islice(((row, why) for row in rows if (why := _differences(row))), 1)


@routes.post("/runs/{run}/truth")
@posted
def correct(request: web.Request, form: Form) -> web.Response:
    run = run_of(request)
    with queues_of(run, to_write=True) as queues:
        position = number_in(form.get("position")) or 0
        is_known = 1 <= position <= run.stored.facts.cases
        case = require_same(
            form, queues.results.of(queues.store.case_at(position))[0] if is_known else None
        ).case
        truths = [] if form.get("do") == "undo" else _truths(case, None, run.plan, words_of(request, run))
        typed = ((each, form.get(each.field, each.text)) for each in truths)
        changed = (
            t._replace(new=typed_label(text, t.old, t.name)) for t, text in typed if _text(text) != t.text
        )
        values = tuple((each.keys, each.new) for each in changed if each.is_corrected)
        by = reviewer_of(request, queues.store) or ""
        correction = Correction(values=values, evidence=form.get("evidence", "").strip(), reviewer=by)
        keep_correction(queues.store, case.id, correction if values else None)
    return see(f"{run.url}/truth")


@routes.post("/runs/{run}/dataset")
@posted
def write_dataset(request: web.Request, _: Form) -> web.Response:
    run = run_of(request)
    with _WRITING, queues_of(run, to_write=True) as queues:
        write_corrected(queues.store, _dataset_of(run))
    return see(f"{run.url}/truth")


def _dataset_of(run: Run) -> DatasetSource:
    """The one that the plan names today, which may be a later version. A run's folder can name any path."""
    plan, file = run.plan, Path(run.stored.plan_path or "")
    if file.suffix.lower() == ".md" and is_inside(file):
        with suppress(BadInput):  # the plan may have gone, or be in the middle of an edit
            given = {key: v for key, v in plan.source.overrides.items() if key.partition(".")[0] == "dataset"}
            today = read_plan(file, given, Faults())
            plan = today if today.settings.dataset else plan
    if not (source := dataset_source(plan)):
        raise HarnessError(msg("the plan names no dataset. Add dataset: PATH."))
    if not (is_inside(source.path) and is_inside(source.path.parent)):
        raise BadInput.at(
            source.label, "this dataset is outside the workspace, where nothing is written from here."
        )
    return source
