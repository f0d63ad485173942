"""What passes between the coordinator and a worker."""

import uuid
from dataclasses import dataclass, field
from importlib.metadata import version

from harness.core.calls import Failure, Reply, Request
from harness.core.errors import Fault
from harness.plan.plan import Plan
from harness.plan.source import PlanSource

_OF_THE_COORDINATOR = {"prompt", "user", "rpm", "tpm", "retries", "tools", "max_steps", "trace"}


def own_version() -> str:
    return version("prompt-harness")


@dataclass(frozen=True)
class Assignment:
    source: PlanSource
    """A plan with the agent's keys and no others."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    version: str = field(default_factory=own_version)

    @classmethod
    def of(cls, plan: Plan) -> "Assignment":
        agent = plan.settings.agent.model_dump(
            mode="json", exclude_defaults=True, exclude=_OF_THE_COORDINATOR
        )
        places = {".".join(keys): where for keys, where in plan.front.places.items() if keys[0] == "agent"}
        values = {"dataset": "unread", "agent": agent}
        return cls(PlanSource(path=plan.source.path, values=values, body="", places=places))


@dataclass(frozen=True)
class Order:
    """Without a request, it only starts the agent."""

    assignment: Assignment
    request: Request | None = None
    is_last: bool = False


@dataclass(frozen=True)
class FailedTry:
    failure: Failure
    may_pass: bool
    retry_after: float | None


@dataclass(frozen=True)
class Unfit:
    """The worker cannot call the agent, for this row or any other."""

    faults: tuple[Fault, ...]


Outcome = Reply | FailedTry | Unfit | None
