"""Calls beside a run's own rows: auditing, pairwise judging, explaining, drafting."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TypeVar

from harness.core.calls import Caller, Purpose, Reply, Service
from harness.core.errors import Faults, RunStopped
from harness.core.secrets import Secrets
from harness.evaluator.verdicts import has_no_try_left
from harness.models.connect import open_models
from harness.models.readiness import require_model
from harness.plan.plan import Plan, Role
from harness.run.caller import RowCaller
from harness.run.control import Control
from harness.run.runner import in_thread
from harness.store import database
from harness.store.journal import Place
from harness.store.store import Store

T = TypeVar("T")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Session:
    service: Service
    _store: Store
    _control: Control
    _secrets: Secrets
    _concurrency: int

    def caller(self, variant: str, position: int = 0, repeat: int = 0) -> Caller:
        """Each variant has a journal of its own. Position 0 is for a call about no one case."""
        journal = self._store.journal(position, repeat, variant)
        return RowCaller(self._store, self._control, self._secrets, journal)

    async def each(self, items: Iterable[Item], work: Callable[[Item], Awaitable[None]]) -> None:
        """With the plan's concurrency."""
        waiting = iter(items)

        async def take() -> None:
            with self._control.heeding(self._secrets):
                for item in waiting:
                    await work(item)

        await asyncio.gather(*(take() for _ in range(self._concurrency)))
        await self._control.wait(0)


def in_session(plan: Plan, role: Role, store: Store | None, work: Callable[[Session], Awaitable[T]]) -> T:
    """Raises BadInput before any call, and RunStopped. With a store, nothing is paid for twice."""
    faults, secrets, outcome = Faults(), Secrets(), []
    require_model(plan, role, faults)
    faults.raise_errors()
    control = Control(plan.settings.budget, 0)
    with ExitStack() as stack:
        journal = store or stack.enter_context(Store(Path(), database.in_memory()))
        stack.enter_context(database.journalling(journal.connection))

        async def with_model() -> None:
            async with open_models(plan, [role], secrets) as models:
                control.has_begun = True
                outcome.append(
                    await work(Session(models[role], journal, control, secrets, plan.settings.concurrency))
                )

        in_thread(with_model, control)
    if not outcome:
        raise RunStopped(f"stopped early: {control.reason}")
    return outcome[0]


def retrying_caller(
    session: Session, store: Store, place: Place, purpose: Purpose, read: Callable[[Reply], object]
) -> Caller:
    """`read` gives None for a reply that is of no use."""

    def led_nowhere(variant: str) -> bool:
        chain = store.journal(place.position, place.repeat, variant).chain(purpose)
        replies = [entry.outcome for entry in chain if isinstance(entry.outcome, Reply)]
        return bool(replies) and has_no_try_left(replies) and not any(map(read, replies))

    variants = (f"{place.variant}:{attempt}" for attempt in count())
    return session.caller(next(v for v in variants if not led_nowhere(v)), place.position, place.repeat)
