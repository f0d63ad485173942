"""What `harness compare` finds, and `--json` prints."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from harness.core.result import Result
from harness.report.summary import OtherAgent

PAGE_NAME = "comparison.html"

Cause = Literal["significant", "target", "critical"]
Move = Literal["regressed", "fixed", "improved", "same"]
LeftOut = Literal["changed", "only_a", "only_b"]


class PairedRows(BaseModel, frozen=True):
    """Cases. B's wins, losses and ties are by score, among the shared cases that both runs measured."""

    shared: int
    compared: int
    """The shared cases that both runs measured."""
    left_out: int
    """All other cases of either run."""
    wins: int
    losses: int
    ties: int
    p: float
    detectable: float | None
    """About the smallest lead, as a share of the cases, that they would show four times in five."""
    is_uneven: bool
    """Whether a case has more repeats in one run, so that `p` goes by how far the scores differ."""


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
    own_a: float | None
    own_b: float | None
    """Over all of that run's cases."""
    own_met_a: bool | None
    own_met_b: bool | None
    is_share: bool = False


class LostTarget(BaseModel, frozen=True):
    metric: str
    within_noise: bool


class RegressedCase(BaseModel, frozen=True):
    """Each text is cut to a few hundred characters."""

    id: str
    input: str
    expected: str
    a: str
    b: str
    """Each run's answer."""
    why: str


class Difference(BaseModel, frozen=True):
    """Something that was not the same in the two runs."""

    what: Literal[
        "agent",
        "agent_prompt",
        "evaluator",
        "evaluator_prompt",
        "wording",
        "dataset",
        "repeats",
        "target",
        "scoring",
    ]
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
        "a_incomplete",
        "b_incomplete",
        "few_compared",
        "a_other_agent",
        "b_other_agent",
        "a_audit_failed",
        "b_audit_failed",
        "judge_incomplete",
    ]
    ids: tuple[str, ...] = ()
    """Of cases, or for `no_data` the names of metrics."""
    agents: tuple[OtherAgent, ...] = Field(default=(), exclude_if=lambda agents: not agents)
    """Those that really answered."""


class JudgedCase(BaseModel, frozen=True):
    id: str
    better: Literal["a", "b"]
    reason: str


class OrderedPick(BaseModel, frozen=True):
    better: Literal["a", "b", "tie"]
    reason: str


class UndecidedCase(BaseModel, frozen=True):
    id: str
    why: Literal["even", "split", "identical", "unmeasured"]
    a_first: OrderedPick | None = None
    b_first: OrderedPick | None = None
    """With that run's answer shown first. None where nothing was asked, or nothing could be read."""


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
    undecided: tuple[UndecidedCase, ...] = ()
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
    """Of the one-sided test over all metrics, or of the rows' where they alone are `significant`."""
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
    improved: tuple[str, ...] = ()
    """Those of `fixed` that only scored higher: they still fail, or had passed already."""
    only_a: tuple[str, ...]
    only_b: tuple[str, ...]
    changed: tuple[str, ...]
    unmeasured_a: tuple[str, ...]
    unmeasured_b: tuple[str, ...]
    """The shared cases of which that run measured no repeat."""
    partly_measured: tuple[str, ...]
    """Those that were compared, though a repeat was not measured."""
    differences: tuple[Difference, ...]
    evaluator_changed: bool
    """If so, a change in a judged metric may be the evaluator's and not the agent's."""
    regressed_cases: tuple[RegressedCase, ...] = ()
    """The first of `regressed`, with their inputs and answers."""
    alerts: tuple[str, ...] = ()
    """The targets that B misses by people's labels, and why a run stopped early, in words."""
    stopped_early: bool = Field(default=False, exclude_if=lambda stopped: not stopped)
    """Whether either run did. The intervals and p-values then allow for it."""
    judge: JudgedPairs | None = None
    """With `--judge`. It informs, and is no cause of a regression."""

    @property
    def exit_code(self) -> int:
        return 3 if self.incomplete else int(self.regression)


@dataclass(frozen=True)
class RowPair:
    """One case: its repeats in each run, all scored under B's plan."""

    id: str
    a: list[Result]
    b: list[Result]
    move: Move | LeftOut
    outcome: int | None = None
    """1, 0 or -1, if it is among B's wins, ties or losses."""
    is_tallied: bool = False
    """Whether it can count in a metric: it is shared, and was drawn before either run stopped."""
