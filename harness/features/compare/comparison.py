"""What `harness compare` finds, and `--json` prints."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from harness.core.result import Result

Cause = Literal["significant", "target", "critical"]
Move = Literal["regressed", "fixed", "same"]


class PairedRows(BaseModel, frozen=True):
    """Cases. B's wins, losses and ties are by score, among the shared cases that both runs measured."""

    shared: int
    wins: int
    losses: int
    ties: int
    p: float
    detectable: float | None
    """About the smallest lead, as a share of the cases, that they would show four times in five."""


class MetricChange(BaseModel, frozen=True):
    name: str
    measure: str
    a: float | None
    b: float | None
    delta: float | None
    low: float | None
    high: float | None
    p: float | None
    n: int
    approximate: bool
    detectable: float | None
    is_higher_better: bool | None
    target: str | None
    met_a: bool | None
    met_b: bool | None
    is_share: bool = False


class LostTarget(BaseModel, frozen=True):
    metric: str
    within_noise: bool


class Difference(BaseModel, frozen=True):
    """Something that was not the same in the two runs."""

    what: Literal["agent", "agent_prompt", "evaluator", "evaluator_prompt", "wording", "dataset"]
    a: str
    b: str
    diff: str = ""
    """Of a prompt, in the unified format."""


class Obstacle(BaseModel, frozen=True):
    """Why the gate cannot say that all is well."""

    kind: Literal[
        "nothing_shared",
        "critical_absent",
        "critical_changed",
        "critical_unmeasured",
        "no_data",
        "b_incomplete",
        "judge_incomplete",
    ]
    ids: tuple[str, ...] = ()
    """Of cases, or for `no_data` the names of metrics."""


class JudgedCase(BaseModel, frozen=True):
    id: str
    better: Literal["a", "b"]
    reason: str


class JudgedPairs(BaseModel, frozen=True):
    """The evaluator's picks between the two answers to each case. Wins and losses are B's."""

    winner: Literal["a", "b", "none"]
    n: int
    wins: int
    losses: int
    ties: int
    splits: int
    """The ties in which the two orders disagreed."""
    identical: int
    """The ties in which both runs gave one answer, so that nothing was asked."""
    unmeasured: int
    """Cases without a readable pick in both orders. They are not in `n`."""
    win_rate: float | None
    """A tie counts as half a win."""
    low: float | None
    high: float | None
    p: float
    position_bias: float | None
    """The share of picks for the answer shown first, less that for the second. 0 is none."""
    position_bias_p: float
    decided: tuple[JudgedCase, ...]
    problem: str | None = None
    """Why a call failed, if one did."""


class Comparison(BaseModel, frozen=True):
    format: Literal[1] = 1
    a: str
    b: str
    """The runs' folders."""
    winner: Literal["a", "b", "none"]
    regression: bool
    causes: tuple[Cause, ...]
    regression_p: float
    """Of the one-sided test over all metrics, which is behind the cause `significant`."""
    significant: tuple[str, ...]
    """The metrics behind that cause."""
    lost_targets: tuple[LostTarget, ...]
    critical: tuple[str, ...]
    """The critical cases that now fail."""
    incomplete: tuple[Obstacle, ...]
    rows: PairedRows
    metrics: tuple[MetricChange, ...]
    regressed: tuple[str, ...]
    fixed: tuple[str, ...]
    only_a: tuple[str, ...]
    only_b: tuple[str, ...]
    changed: tuple[str, ...]
    differences: tuple[Difference, ...]
    evaluator_changed: bool
    """If so, a change in a judged metric may be the evaluator's and not the agent's."""
    judge: JudgedPairs | None = None
    """With `--judge`. It informs, and is no cause of a regression."""

    @property
    def exit_code(self) -> int:
        return 3 if self.incomplete else int(self.regression)


@dataclass(frozen=True)
class RowPair:
    """One shared case: its repeats in each run, all scored under B's plan."""

    id: str
    a: list[Result]
    b: list[Result]
    move: Move
