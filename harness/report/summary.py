"""What `summary.json` holds and `--json` prints."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from harness.core.result import Status
from harness.core.text import shown
from harness.metrics.metric import Level
from harness.plan.plan import Plan
from harness.report.text import as_argument
from harness.store.git import GitState
from harness.store.runs import STILL_RUNNING, StoredRun, runs_of
from harness.store.store import EarlyStop, RunFacts

Outcome = Literal["pass", "fail", "incomplete"]

_EXIT_CODES: dict[Outcome, int] = {"pass": 0, "fail": 1, "incomplete": 3}


class RowCounts(BaseModel, frozen=True):
    """Each repeat of each case is a row."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    agent_error: int = 0
    evaluator_error: int = 0
    pending: int = 0

    @property
    def by_status(self) -> dict[Status, int]:
        return {status: getattr(self, status) for status in get_args(Status)}

    @property
    def measured(self) -> int:
        return self.passed + self.failed

    @property
    def answered(self) -> int:
        return self.measured + self.evaluator_error

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.measured if self.measured else None


class MetricSummary(BaseModel, frozen=True):
    name: str
    measure: str
    level: Level
    value: float | None
    n: int
    missing: int
    low: float | None
    high: float | None
    approximate: bool
    unreliable: bool = Field(False, exclude_if=lambda unreliable: not unreliable)
    """Whether these are too few cases for the interval to be trusted."""
    target: str | None
    met: bool | None
    """None without a target, or without data."""
    is_share: bool = False
    """Whether it is shown as a percentage."""
    check: str | None = None
    """The judged rule or rubric that it measures: a key of `evaluator.checks`."""
    worst: tuple[str, ...] = ()
    """The ids of the cases that hurt it most, the worst first."""

    @field_validator("met")
    @classmethod
    def _needs_data(cls, met: bool | None, info: ValidationInfo) -> bool | None:
        """The first release wrote no data as missed."""
        return None if info.data.get("value") is None else met

    @property
    def is_untested(self) -> bool:
        """Whether it has a target, and no data to hold against it."""
        return self.target is not None and self.value is None


class Corrected(BaseModel, frozen=True):
    value: float
    low: float
    high: float


class People(BaseModel, frozen=True):
    """How well reviewers agree with each other, by their own labels: settling changes none of it."""

    n: int
    """The rows of the sample that two or more have labelled."""
    agreement: float
    """The chance that two of a row's reviewers gave the same label."""
    alpha: float | None
    """Krippendorff's, with the interval metric. None where all labels are equal."""
    alpha_low: float | None
    alpha_high: float | None
    unsettled: int


class CheckSummary(BaseModel, frozen=True):
    """What is known of the evaluator on one judged rule or rubric."""

    n: int = 0
    """The rows that people labelled."""
    agreement: float | None = None
    kappa: float | None = None
    bias: float | None = None
    corrected: Corrected | None = None
    corrected_rate: Corrected | None = Field(None, exclude_if=lambda rate: rate is None)
    """Of a rubric or checklist with a Pass: the share of rows that people would pass."""
    people: People | None = Field(None, exclude_if=lambda people: people is None)
    tried: int = 0
    """The audit's damaged answers."""
    caught: int = 0


class EvaluatorSummary(BaseModel, frozen=True):
    is_measured: bool
    is_same_model: bool
    audit: Outcome | None
    checks: dict[str, CheckSummary]


class MemberFigures(BaseModel, frozen=True):
    mean: float
    passing: float | None
    """The share of rows that it would pass. None without a Pass."""


class JudgesOnPart(BaseModel, frozen=True):
    """A panel's members or one model's samples, on one rule, rubric or checklist."""

    n: int
    members: dict[str, MemberFigures]
    unanimous: int
    kappa: float | None
    """With quadratic weights, over every pair of them."""
    split: tuple[str, ...]
    """The cases on which they differ most."""


class Weighting(BaseModel, frozen=True):
    """Rows by whether their value is weighted by token probabilities."""

    weighted: int
    stated: int


class JudgingSummary(BaseModel, frozen=True):
    judges: dict[str, JudgesOnPart]
    expected: dict[str, Weighting]


class PatternSummary(BaseModel, frozen=True):
    text: str
    ids: tuple[str, ...]


class Spending(BaseModel, frozen=True):
    calls: int = 0
    input_tokens: int | None = 0
    """None where calls were made and no reply counted its tokens."""
    cached_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = None
    """USD. None unless every call's price is known."""
    cache_saving: float | None = None
    """USD that the prompt cache saved, less what writing to it cost. None if it is not known."""


class UsageSummary(BaseModel, frozen=True):
    agent: Spending
    evaluator: Spending


class Reused(BaseModel, frozen=True):
    """The calls that earlier runs answered, with the cost and the agent's latency that they had there."""

    calls: int
    cost: float | None
    mean_latency: float | None
    median_latency: float | None


class Readings(BaseModel, frozen=True):
    """How the evaluator's verdicts were read."""

    strict: int = 0
    repaired: int = 0
    salvaged: int = 0


class RepeatsSummary(BaseModel, frozen=True):
    k: int
    cases: int
    """Those that the two rates are over."""
    pass_at_k: float | None
    """The share of cases that passed in at least one repeat."""
    pass_hat_k: float | None
    """The share of cases that passed in every repeat."""
    flaky: tuple[str, ...]
    pass_at_k_interval: tuple[float | None, float | None] = (None, None)
    pass_hat_k_interval: tuple[float | None, float | None] = (None, None)


class KnownFailures(BaseModel, frozen=True):
    """The ids of the measured cases that are tagged `known_failure`."""

    failing: tuple[str, ...] = ()
    passing: tuple[str, ...] = ()
    """In every repeat."""


class Party(BaseModel, frozen=True):
    """The agent or the evaluator. Without a kind, only the prompt's Checks are applied."""

    kind: str | None = None
    name: str | None = None
    """The model, the address without its query, the program, the function or the column."""
    prompt: str | None = None
    prompt_version: str | None = None
    prompt_hash: str | None = None


class OtherAgent(BaseModel, frozen=True):
    """One that gave reused answers, and is not the plan's."""

    kind: str
    name: str
    prompt_hash: str | None
    differs: tuple[str, ...]
    """The keys under `agent` in which it is not."""


class Provenance(BaseModel, frozen=True):
    agent: Party
    evaluator: Party
    dataset: str
    dataset_hash: str
    cases: int
    harness_version: str
    git: GitState | None = Field(None, exclude_if=lambda git: git is None)
    embedder: str | None = Field(None, exclude_if=lambda model: model is None)
    functions_hash: str | None = Field(None, exclude_if=lambda code: code is None)


Flaw = Literal["rows", "quote", "figure", "code", "form"]
"""Why a claim was dropped."""


class Claim(BaseModel, frozen=True):
    text: str
    """A cause, the reason for an edit, or the meaning of a code."""
    ids: tuple[str, ...]
    """The cases that it rests on. Each of them failed."""
    quote: str = ""
    """Words of the agent's prompt."""
    replacement: str = ""
    """Of an edit: what should stand in place of `quote`, or without one, be added."""
    code: str = ""


class Explanation(BaseModel, frozen=True):
    model: str
    """The model that wrote it."""
    results_hash: str
    causes: tuple[Claim, ...]
    edits: tuple[Claim, ...]
    codes: tuple[Claim, ...]
    dropped: dict[Flaw, int]


class BaselineSummary(BaseModel, frozen=True):
    run: str
    gate: Literal["clear", "regression", "incomplete", "outdated"]
    """`outdated` where the results have changed since they were compared."""


class Summary(BaseModel, frozen=True):
    format: Literal[1] = 1
    outcome: Outcome
    plan: str
    folder: str
    started: datetime
    seconds: float
    stopped: str | None
    stopped_early: EarlyStop | None = Field(None, exclude_if=lambda stop: stop is None)
    variant: str | None = Field(None, exclude_if=lambda name: name is None)
    rows: RowCounts
    metrics: tuple[MetricSummary, ...]
    errors: dict[str, int]
    """Rows by the error codes of their answers, the commonest first."""
    unmeasured: dict[str, int] = {}
    """Rows by the cause for which they could not be measured."""
    patterns: tuple[PatternSummary, ...]
    usage: UsageSummary
    reused: Reused | None = Field(None, exclude_if=lambda reused: reused is None)
    """With `reuse`. Neither `usage`, `cost` nor the latencies hold these."""
    readings: Readings
    untidy: int
    """Answers that fail format compliance and were read all the same."""
    fenced: int = 0
    """Those of them that stood in a code fence."""
    repeats: RepeatsSummary | None
    pass_rate: float | None = None
    """Of the measured rows."""
    pass_rate_interval: tuple[float | None, float | None] = (None, None)
    mean_latency: float | None
    median_latency: float | None = None
    cost: float | None = None
    """USD, of agent and evaluator together. None unless calls were made, each at a known price."""
    unconfirmed_labels: int = 0
    """Model-labelled, confirmed by no person, and read by a measure or a Check."""
    known_failures: KnownFailures = KnownFailures()
    evaluator: EvaluatorSummary | None = None
    judging: JudgingSummary | None = Field(None, exclude_if=lambda judging: judging is None)
    """With several judges, or `scores: expected`."""
    explanation: Explanation | None = None
    """Model-written."""
    notes: tuple[str, ...]
    alerts: tuple[str, ...] = Field((), exclude_if=lambda alerts: not alerts)
    """The notes that put the outcome itself in doubt."""
    other_agents: tuple[OtherAgent, ...] = Field((), exclude_if=lambda agents: not agents)
    baseline: BaselineSummary | None = Field(None, exclude_if=lambda baseline: baseline is None)
    provenance: Provenance

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.outcome]

    @property
    def lesser_notes(self) -> list[str]:
        return [note for note in self.notes if note not in self.alerts]

    @property
    def how_to_resume(self) -> str | None:
        lacks_rows = self.stopped or self.rows.measured < self.rows.total
        is_open = self.outcome == "incomplete" or self.stopped_early
        is_left = is_open and lacks_rows and self.stopped != STILL_RUNNING
        return f"harness resume {as_argument(shown(Path(self.folder)))}" if is_left else None


def has_too_many_unmeasured(plan: Plan, rows: Mapping[Status, int]) -> bool:
    unmeasured = rows.get("agent_error", 0) + rows.get("evaluator_error", 0)
    allowed = plan.settings.max_unmeasured * sum(rows.values())
    return unmeasured > allowed and not math.isclose(unmeasured, allowed)


def rows_due(rows: Mapping[Status, int], stop: EarlyStop | None) -> Mapping[Status, int]:
    """Without those that `--stop-early` left out."""
    return {**rows, "pending": max(0, rows.get("pending", 0) - stop.rows_left_out)} if stop else rows


def is_incomplete(plan: Plan, facts: RunFacts, rows: Mapping[Status, int]) -> bool:
    rows = rows_due(rows, facts.stopped_early)
    return bool(facts.stopped or rows.get("pending")) or has_too_many_unmeasured(plan, rows)


def outcome_of(plan: Plan, facts: RunFacts, rows: RowCounts, metrics: Sequence[MetricSummary]) -> Outcome:
    """A target without data is no pass, but in a debug run, whose few cases cannot feed every metric."""
    if is_incomplete(plan, facts, rows.by_status):
        return "incomplete"
    if any(metric.met is False for metric in metrics):
        return "fail"
    return "incomplete" if any(metric.is_untested for metric in metrics) and not facts.is_debug else "pass"


def stored_summary(run: StoredRun) -> Summary | None:
    """None where the run was killed before it wrote one, or after."""
    with suppress(OSError, ValueError):
        summary = Summary.model_validate_json((run.folder / "summary.json").read_bytes())
        if summary.stopped == run.facts.stopped:
            return summary.model_copy(update={"folder": str(run.folder.absolute())})
    return None


def stored_summaries(plan: Path | str, *, with_chosen: bool = False) -> list[Summary]:
    """Oldest first, without debug runs. Those of `--tag` and `--failed` would bend a trend."""
    runs = runs_of(plan, with_debug=False)
    kept = (run for run in runs if with_chosen or not (run.facts.tags or run.facts.failed_in))
    return list(filter(None, map(stored_summary, kept)))
