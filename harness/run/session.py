"""Calls beside a run's own rows: auditing, pairwise judging, explaining, drafting."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TypeVar

from harness.core.calls import Failure, Service
from harness.core.errors import Faults, RunStopped
from harness.core.language import msg
from harness.core.secrets import Secrets
from harness.core.strict_json import to_json
from harness.core.text import digest
from harness.plan.plan import Plan, Role
from harness.run.caller import Control, RowCaller
from harness.run.connect import open_models, require_model
from harness.run.runner import in_thread
from harness.store import database
from harness.store.store import Store
from harness.verdicts.asking import Ask, Unreadable

T = TypeVar("T")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Session:
    services: dict[Role, Service]
    _store: Store
    _control: Control
    _secrets: Secrets
    _concurrency: int
    _model: str
    """With its parameters."""

    @property
    def service(self) -> Service:
        """Of the first role."""
        return next(iter(self.services.values()))

    def caller(self, name: str, position: int = 0, repeat: int = 0) -> RowCaller:
        """Each name has a journal of its own. Position 0 is for a call about no one case."""
        journal = self._store.journal(position, repeat, name)
        for number in count():  # the first release began a numbered journal each time that it started over
            if (numbered := self._store.journal(position, repeat, f"{name}:{number}")).is_empty:
                break
            journal = numbered
        return RowCaller(self._store, self._control, self._secrets, journal)

    async def ask(self, ask: Ask[T], name: str = "") -> T | Unreadable | Failure:
        """Journalled under what is asked and of whom, so the same request is answered from the journal."""
        key = digest(f"{name} {self._model} {ask.request.fingerprint()}")
        return await ask.of(self.service, self.caller(key, position=int(key[:12], 16)), "assistant")

    async def each(self, items: Iterable[Item], work: Callable[[Item], Awaitable[object]]) -> None:
        """With the plan's concurrency."""
        waiting = iter(items)

        async def take() -> None:
            with self._control.heeding(self._secrets):
                for item in waiting:
                    await work(item)

        await asyncio.gather(*(take() for _ in range(self._concurrency)))
        await self._control.wait(0)


def in_session(
    plan: Plan, roles: Sequence[Role], journal: Store | Path, work: Callable[[Session], Awaitable[T]]
) -> T:
    """`journal` is a run, or a file of the command's own. Raises BadInput before any call, and RunStopped."""
    faults, secrets, outcome = Faults(), Secrets(), []
    for role in roles:
        require_model(plan, role, faults)
    faults.raise_errors()
    control, model = Control(plan.settings.budget, 0), plan.connection(roles[0])
    with ExitStack() as stack:
        store = journal if isinstance(journal, Store) else stack.enter_context(Store.of_calls(journal))
        stack.enter_context(database.journalling(store.connection))

        async def with_model() -> None:
            async with open_models(plan, roles, secrets) as models:
                control.has_begun = True
                identity = to_json([model.model, model.params])
                session = Session(models, store, control, secrets, plan.settings.concurrency, identity)
                outcome.append(await work(session))

        in_thread(with_model, control)
    if not outcome:
        raise RunStopped(msg("stopped early: {problem}", control.reason))
    return outcome[0]
