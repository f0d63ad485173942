"""The one way to anything that costs time or money: stored replies, then budget, retries and journal."""

from collections import Counter
from dataclasses import dataclass, field

from harness.core.calls import Failure, Purpose, Reply, Request, Service
from harness.core.secrets import Secrets
from harness.models.retry import with_retries
from harness.run.control import Control
from harness.store.journal import SUM_OF_STEPS, Entry, RowJournal
from harness.store.store import Store


class Parked(Exception):
    """The row's call is to go in a batch. The row is replayed once that has ended."""


@dataclass
class RowCaller:
    store: Store
    control: Control
    secrets: Secrets
    journal: RowJournal
    afresh: Purpose | None = None
    """The purpose whose stored replies led nowhere, and are not replayed."""
    _steps: Counter[Purpose] = field(default_factory=Counter)

    async def __call__(self, purpose: Purpose, service: Service, request: Request) -> Reply | Failure:
        step, fingerprint = self._steps[purpose], request.fingerprint()
        for stored in self.journal.chain(purpose)[step : step + 1]:
            if self._stands(stored, fingerprint):
                self._steps[purpose] += 1
                return stored.outcome
        outcome = await self._call(purpose, service, request)
        self.keep(purpose, outcome, fingerprint, request.news())
        return outcome

    def _stands(self, stored: Entry, fingerprint: str) -> bool:
        outcome, purpose = stored.outcome, stored.purpose
        is_settled = isinstance(outcome, Reply) or (outcome.code == "NO_TOOLS" and purpose != "step")
        return is_settled and stored.request_hash == fingerprint and purpose != self.afresh

    async def _call(self, purpose: Purpose, service: Service, request: Request) -> Reply | Failure:
        self.control.check_budget()
        outcome = await with_retries(service, request, self.control.wait)
        if isinstance(outcome, Reply):
            self.control.spent += outcome.cost or 0
        return outcome

    def keep_turn(self, outcome: Reply | Failure, news: list[tuple[str, str]]) -> None:
        """A turn that was replayed is not kept again, which would void its verdict."""
        step = self._steps["agent"]
        if [entry.outcome for entry in self.journal.chain("agent")[step : step + 1]] == [outcome]:
            self._steps["agent"] += 1
        else:
            self.keep("agent", outcome, SUM_OF_STEPS, news)

    def keep(
        self, purpose: Purpose, outcome: Reply | Failure, fingerprint: str, news: list[tuple[str, str]]
    ) -> None:
        step = self._steps[purpose]
        self._steps[purpose] += 1
        sent = self._without_secrets(news)
        entry = Entry(purpose, step, self.journal.attempts(purpose, step), fingerprint, sent, outcome)
        self.journal.add(self.store.append(self.journal.place, entry))

    def _without_secrets(self, news: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        return tuple((role, self.secrets.hide(text)) for role, text in news)
