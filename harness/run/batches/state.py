"""What the passes of a batch run share."""

from collections import Counter
from dataclasses import dataclass, field

from harness.core.calls import CallError, Failure, Reply
from harness.core.text import shown
from harness.models.batches.desk import Desk
from harness.models.wires.wire import Form
from harness.plan.plan import Role
from harness.run.batches.ledger import Item, Ledger
from harness.run.caller import Control
from harness.run.runner import Job
from harness.store.journal import Place


@dataclass
class BatchState:
    job: Job
    control: Control
    ledger: Ledger
    desks: dict[Role, Desk]
    parked: set[Place] = field(default_factory=set)
    answered: set[Place] = field(default_factory=set)
    """The rows for which a batch has given an outcome, be that a failure."""
    weaker_forms: dict[Place, Form] = field(default_factory=dict)
    _faults: Counter[Place] = field(default_factory=Counter)

    @property
    def how_to_leave(self) -> str:
        folder = shown(self.job.store.folder)
        argument = f'"{folder}"' if " " in folder else folder
        return f"You may leave with Ctrl-C, and come back with: harness resume {argument}"

    def keep(self, custom_id: str | None, item: Item, outcome: Reply | Failure) -> None:
        self.ledger.settle(custom_id, item, outcome)
        self.answered.add(item.place)
        self._faults.pop(item.place, None)
        self.weaker_forms.pop(item.place, None)
        if isinstance(outcome, Reply):
            self.control.spent += outcome.cost or 0

    def fail(self, custom_id: str, item: Item, error: CallError, retries: int) -> None:
        """Within `retries`, nothing is journalled, so the row asks again in the next pass."""
        self._faults[item.place] += 1
        tries = self._faults[item.place]
        if error.may_pass and tries <= retries:
            self.ledger.settle(custom_id, item, None)
            return
        message = error.failure.message + (f" (tried {tries} times)" if tries > 1 else "")
        self.keep(custom_id, item, Failure(code=error.failure.code, message=message))
