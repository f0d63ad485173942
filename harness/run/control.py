"""What all the rows of a run share: its budget, and the word to stop."""

import asyncio
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from harness.core.errors import RunStopped
from harness.core.secrets import Secrets

_SECONDS_OF_AN_EMPTY_TURN = 0.0001
_MOST_TURNS = 12


async def until_idle() -> None:
    """Until the loop has nothing else to do, or for about as many turns as a request takes to leave."""
    for _ in range(_MOST_TURNS):
        started = time.perf_counter()
        await asyncio.sleep(0)
        if time.perf_counter() - started < _SECONDS_OF_AN_EMPTY_TURN:
            return


GRACE_SECONDS = 5.0


class Control:
    def __init__(self, budget: float | None, spent: float) -> None:
        self._budget = budget
        self.spent = spent
        self.reason: str | None = None
        self.has_begun = False
        """Until then no call is in flight, and a model's download may be blocking the loop."""
        self._stopping = asyncio.Event()
        self._grace_is_over = asyncio.Event()

    def stop(self, reason: str, grace: float | None = GRACE_SECONDS) -> None:
        """No call starts after this. Those in flight are paid for, so they get `grace` seconds to land."""
        self.reason = self.reason or reason
        self._stopping.set()
        if grace is not None:
            asyncio.get_running_loop().call_later(grace, self._grace_is_over.set)

    @contextmanager
    def heeding(self, secrets: Secrets) -> Iterator[None]:
        """One row's RunStopped stops them all."""
        try:
            yield
        except RunStopped as stopped:
            if not self.reason:
                self.stop(secrets.hide(str(stopped)))

    async def oversee(self, work: Coroutine[Any, Any, None]) -> None:
        """Until the work ends, or the grace after a stop does."""
        working = asyncio.create_task(work)
        cut_short = asyncio.create_task(self._grace_is_over.wait())
        await asyncio.wait([working, cut_short], return_when=asyncio.FIRST_COMPLETED)
        cut_short.cancel()
        working.cancel()
        with self.heeding(Secrets()), suppress(asyncio.CancelledError):
            await working

    async def wait(self, seconds: float) -> None:
        """The pause before a try. Raises RunStopped rather than let one start."""
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), seconds)
        if self.reason:
            raise RunStopped(self.reason)

    def check_budget(self) -> None:
        if self._budget is not None and self.spent >= self._budget:
            spending = f"the budget of ${self._budget:g} is spent (${self.spent:.4g} so far)"
            self.stop(f"{spending}. Raise `budget` in the plan.", grace=None)
