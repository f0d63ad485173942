"""Results are derived from the journal and a plan, a row at a time."""

from collections.abc import Iterator
from dataclasses import replace

from harness.core.case import Case
from harness.core.errors import Faults
from harness.core.result import Result
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.scoring.scorer import Scorer
from harness.store.journal import RowJournal
from harness.store.store import Store, StoredCase


def stored_plan(store: Store) -> Plan:
    faults = Faults()
    plan = load_plan(store.plan_source, faults)
    faults.raise_errors()
    return plan


class Results:
    def __init__(self, store: Store, own: Plan, under: Plan | None = None) -> None:
        """`own` is the run's plan. It is scored `under` another, if one is given."""
        self._store = store
        self._repeats = own.settings.repeats
        self._scorer = Scorer(under, made_by=own) if under else Scorer(own)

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

    def _one(self, stored: StoredCase, repeat: int) -> Result:
        return result_of(self._scorer, stored.case, self._store.journal(stored.position, repeat))


def result_of(scorer: Scorer, case: Case, journal: RowJournal) -> Result:
    result = scorer.score(case, journal.place.repeat, journal.exchange)
    return replace(result, transcript=journal.transcript())
