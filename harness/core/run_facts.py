"""What is known of a run as a whole, beside its plan and its results."""

from datetime import datetime

from pydantic import BaseModel

from harness.core.calls import Adaptation


class RoleUsage(BaseModel, frozen=True):
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """USD. None unless every call's price is known."""
    cache_saving: float | None = None
    """USD that the prompt cache saved, net of its writes, so it may be below 0. None if it is not known."""
    adaptations: tuple[Adaptation | str, ...] = ()
    """What the server could not do: an Adaptation, or "no_tools"."""
    cut_off: int = 0
    """Replies that stopped at the token cap."""


class RunFacts(BaseModel, frozen=True):
    started: datetime
    seconds: float = 0
    """Spent running, over all resumes."""
    harness_version: str
    dataset: str
    dataset_hash: str
    cases: int
    retired: int = 0
    """Further cases, which their tag keeps from being run."""
    limit: int | None = None
    is_debug: bool = False
    answers_from: str | None = None
    stopped: str | None = None
    """Why the run ended early: the cause and its fix."""
    agent: RoleUsage = RoleUsage()
    evaluator: RoleUsage = RoleUsage()
    skipped_tool: int = 0
    """Rows whose evaluator did not call the agent, and which were judged in direct mode."""
