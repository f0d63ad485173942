"""Results are derived from the journal and a plan, a row at a time."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from harness.core.case import Case, roots_of
from harness.core.errors import Faults
from harness.core.result import Answer, Result
from harness.core.text import digest
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.scoring.ground_truth import LabelReadings
from harness.scoring.scorer import Scorer
from harness.scoring.shapes import Shapes
from harness.store.journal import RowJournal
from harness.store.redaction import without_secrets
from harness.store.store import AgentRecord, Store, StoredCase


def stored_plan(store: Store) -> Plan:
    faults = Faults()
    source = without_secrets(store.plan_source)  # the first release hid fewer
    plan = load_plan(source, faults, is_stored=True)
    faults.raise_errors()
    return plan


CELLS_NOTE = "cells"
"""Counted over the whole dataset, of which the run may hold a part."""


def shapes_by_cases(store: Store, plan: Plan) -> Shapes:
    shapes, counts = Shapes(plan), store.note(CELLS_NOTE) or {}
    for stored in store.cases() if shapes.counts.keys() - counts.keys() else ():
        shapes.add_case(roots_of(stored.case))
    shapes.restore(counts)
    return shapes


def shapes_of(store: Store, own: Plan, under: Plan | None = None) -> Shapes:
    """By the cases and the answers so far."""
    shapes = shapes_by_cases(store, under or own)
    if shapes.open_truths:
        scorer = Scorer(under or own, under and own)
        for stored in takewhile(lambda _: shapes.open_truths, store.cases()):
            journals = (store.journal(stored.position, repeat) for repeat in range(own.settings.repeats))
            if given := next(filter(None, (scorer.given(stored.case, j.exchange) for j in journals)), None):
                shapes.add_answer(given)
    return shapes


def agent_record(plan: Plan) -> AgentRecord:
    """Of a stored plan, whose secrets are hidden."""
    kind, prompt_hash = plan.agent_kind, plan.agent_prompt.hash if plan.agent_prompt else None
    shaping = {*plan.settings.agent.kinds, "params", "user", "history", "tools", "max_steps", "trace"}
    keys = plan.settings.agent.model_dump(
        mode="json", include=shaping, exclude={"http": {"url", "headers"}}, exclude_defaults=True
    )
    hashes = {key: digest(json.dumps(value, sort_keys=True)) for key, value in keys.items()}
    return AgentRecord(
        kind=kind.key if kind else "",
        name=kind.label if kind else "",
        prompt_hash=prompt_hash,
        keys=hashes | ({"prompt": prompt_hash} if prompt_hash else {}),
    )


class Results:
    def __init__(
        self, store: Store, own: Plan, under: Plan | None = None, readings: LabelReadings | None = None
    ) -> None:
        """`own` is the run's plan. It is scored `under` another, and with other `readings`, if given."""
        self._store = store
        self._repeats = own.settings.repeats
        readings = shapes_of(store, own, under).readings if readings is None else readings
        self._scorer = Scorer(under or own, under and own, readings)

    def __iter__(self) -> Iterator[Result]:
        for stored in self._store.cases():
            yield from self.of(stored)

    def __len__(self) -> int:
        return self._store.facts.cases * self._repeats

    def at(self, index: int) -> Result:
        cases_before, repeat = divmod(index, self._repeats)
        return self._one(self._store.case_at(cases_before + 1), repeat)

    def of(self, stored: StoredCase) -> list[Result]:
        return [self._one(stored, repeat) for repeat in range(self._repeats)]

    def by_code(self, case: Case, answer: Answer) -> Result:
        """What another answer to the case would come to, with no evaluator."""
        return self._scorer.by_code(case, answer)

    def _one(self, stored: StoredCase, repeat: int) -> Result:
        return result_of(self._scorer, stored.case, self._store.journal(stored.position, repeat))


def result_of(scorer: Scorer, case: Case, journal: RowJournal) -> Result:
    result = scorer.score(case, journal.place.repeat, journal.exchange)
    return replace(result, transcript=journal.transcript(result.answer))
