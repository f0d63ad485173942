"""What a run is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from harness.core.result import Result, Status
from harness.plan.plan import ROLES, Plan, Role
from harness.run.caller import RowCaller
from harness.store.entries import RowJournal
from harness.store.store import Store

OnRow = Callable[[Status, float], None]
"""Is told each row's status, and the USD spent so far."""
MakeCaller = Callable[[RowJournal], RowCaller]


class Following(Protocol):
    """Works on the finished rows while others wait for replies."""

    async def work(self) -> None:
        """Until it is cancelled."""

    def take(self, index: int, result: Result) -> None:
        """Rows come once each, in any order. `index` counts them from 0, a case's repeats together."""


@dataclass(frozen=True)
class Job:
    plan: Plan
    store: Store
    may_call_agent: bool
    on_row: OnRow = field(default=lambda status, spent: None)
    tell: Callable[[str], None] = field(default=lambda news: None)
    """Is told what a batch run waits for."""
    follower: Following | None = None
    spent_elsewhere: float = 0
    """USD, of the same budget."""

    @property
    def roles(self) -> list[Role]:
        return called_roles(self.plan, with_agent=self.may_call_agent)


def called_roles(plan: Plan, *, with_agent: bool) -> list[Role]:
    return [role for role in ROLES if plan.calls(role) and (role != "agent" or with_agent)]
