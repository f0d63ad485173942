"""The way of a row: Case -> Answer -> checks and Verdict -> Result."""

from dataclasses import dataclass, field
from typing import Any, Literal

from harness.core.calls import Reply, ScorerCall
from harness.core.case import Case
from harness.core.values import Field

Status = Literal["passed", "failed", "agent_error", "evaluator_error", "pending"]
Reading = Literal["strict", "repaired", "salvaged"]

FormatFault = Literal[
    "empty",
    "cut_off",
    "refusal",
    "filtered",
    "too_large",
    "too_deep",
    "too_many_steps",
    "thinking",
    "fenced",
    "untidy",
    "not_json",
]

RUNTIME_CODES = ("FORMAT_ERROR", "MISSING_FIELD", "WRONG_CHOICE", "WRONG_VALUE", "LOW_SCORE", "RULE_BROKEN")


@dataclass(frozen=True)
class Answer:
    turns: tuple[Reply, ...]
    """The last is scored."""
    text: str
    """The last turn as it is shown: whole, with JSON's \\u escapes spelt out."""
    output: Any
    """What could be read from it, or None."""
    format_fault: FormatFault | None
    """Why it fails format compliance."""
    without_thinking: str | None = None
    """Of a text answer that holds the model's thinking."""

    @property
    def scored_text(self) -> str:
        """What Checks and judges get."""
        return self.text if self.without_thinking is None else self.without_thinking

    @property
    def latency(self) -> float | None:
        return self.turns[-1].seconds

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [call.as_json() for turn in self.turns for call in turn.tool_calls]

    @property
    def steps(self) -> int:
        return sum(turn.steps for turn in self.turns)

    @property
    def cost(self) -> float | None:
        costs = [turn.cost for turn in self.turns if turn.cost is not None]
        return sum(costs) if len(costs) == len(self.turns) else None


@dataclass(frozen=True)
class Verdict:
    fields: dict[str, Any]
    reading: Reading
    expected: dict[str, float] = field(default_factory=dict)
    """By rubric or checklist: its value weighted by token probabilities, where there are any."""

    def stated(self, name: str) -> float | None:
        """A rubric's level, 1 or 0 for a rule, or the share of a checklist's items that are true."""
        value = self.fields.get(name)
        if isinstance(value, list):
            return value.count(True) / len(value) if value else None
        return value + 0 if isinstance(value, int | float) else None

    def value(self, name: str) -> float | None:
        return self.expected.get(name, self.stated(name))


FindingKind = Literal[
    "format",  # fault
    "noted_l1",  # field
    "missing_field",  # field
    "differs",  # field, actual, expected
    "band",  # field, actual, expected
    "labels",  # field, missing, extra
    "extra_item",  # field
    "rule",  # rule, requirement
    "rule_hits",  # rule, hits, and any within
    "rule_value",  # rule, value, bound
    "rule_broke",  # rule, problem
    "rubric",  # rubric, value, least
    "checklist",  # checklist, value, least, items
    "low_score",  # score, least
    "evaluator_code",  # reason
    "agent_failed",  # message
    "evaluator_failed",  # message
    "unreadable",  # problem
    "check_stopped",  # rule, problem
    "token_cap",  # (none): the evaluator's replies were cut off
]
"""Beside each kind stand the names of its facts."""


@dataclass(frozen=True)
class Finding:
    """One reason why a row failed or could not be measured. The report puts it into words."""

    code: str
    kind: FindingKind
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Grade:
    """What one rule, rubric or checklist made of a row."""

    value: bool | float | None
    passed: bool | None = None
    """None where it only measures."""
    credit: float | None = None
    """Its share of the row's score, from 0 to 1."""
    hits: tuple[str, ...] = ()
    """The words that a Check found, or the items of a checklist that are false."""
    within: tuple[tuple[str, str], ...] = ()
    """Each word that was found only inside a longer one, with that one."""
    case_fault: str = ""
    """Why this case let no answer have a value."""
    wanted: ScorerCall | None = None
    """The call whose result its Check lacks."""

    @property
    def shown_hits(self) -> list[str]:
        longer = dict(self.within)
        return [f"{hit} ({longer[hit]})" if hit in longer else hit for hit in self.hits]


@dataclass(frozen=True)
class Pair:
    """An answer's value beside its ground truth. `actual` is None where the answer lacks it.

    An extra element of a list has no `expected`. A list of plain values is a set of labels, and a
    tuple of them keeps its order.
    """

    actual: Any
    expected: Any
    element: str | None = None
    is_extra: bool = False
    as_written: tuple[Any, Any] | None = field(default=None, compare=False)
    """The expected and the actual value, before they were read as sets."""


@dataclass(frozen=True)
class Said:
    """One message of a row's exchange. System prompts are the plan's, and are not repeated."""

    party: Literal["agent", "evaluator"]
    role: Literal["user", "tool", "reasoning", "reply", "tool_call", "failure"]
    text: str
    judge: str | None = None
    """Where there are several."""


@dataclass(frozen=True)
class Result:
    case: Case
    repeat: int
    status: Status
    answer: Answer | None = None
    is_well_formed: bool | None = None
    """Format compliance. None where the row cannot tell."""
    is_complete: bool | None = None
    """Whether the answer has every required field. None where the row cannot tell."""
    verdict: Verdict | None = None
    """What the judges' verdicts come to."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """By judge."""
    unreadable: tuple[str, ...] = ()
    """The evaluator's replies that were not a verdict."""
    grades: dict[str, Grade] = field(default_factory=dict)
    """By rule or rubric. Absent where it does not apply; without a value where a verdict is lacking."""
    skipped: frozenset[str] = frozenset()
    """The rules, rubrics and checklists whose When does not hold."""
    pairs: dict[tuple[Field, Field], list[Pair]] = field(default_factory=dict)
    """By (field, truth). Empty where the case has no such truth; absent where a verdict is lacking."""
    findings: tuple[Finding, ...] = ()
    score: float | None = None
    """None unless the row is measured."""
    credits: tuple[tuple[str, float], ...] = ()
    """What each compared field adds to the score, from 0 to 1."""
    transcript: tuple[Said, ...] = ()

    @property
    def errors(self) -> list[str]:
        return list(dict.fromkeys(finding.code for finding in self.findings))

    @property
    def is_measured(self) -> bool:
        return self.status in ("passed", "failed")
