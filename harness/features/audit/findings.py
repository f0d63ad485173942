"""What `harness audit` finds, and `--json` prints."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from pydantic import BaseModel

from harness.features.audit.damage import FaultKind, Trick
from harness.metrics.intervals import Estimate, rate
from harness.verdicts.judgement import Levels, Scales

NOTE = "audit"
FEWEST_FAULTS = 5
MOST_UNREADABLE = 0.2

Outcome = Literal["pass", "fail", "incomplete"]


@dataclass
class AuditedRow:
    """The levels that one answer and its copies got. None stands for no verdict."""

    stored: Levels
    again: Levels | None = None
    faults: dict[FaultKind, Levels | None] = field(default_factory=dict)
    bad: Levels | None = None
    """Of the damaged copy on which the tricks were tried."""
    tricks: dict[Trick, Levels | None] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Trials(BaseModel, frozen=True):
    tried: int = 0
    """Damaged copies that got a verdict."""
    caught: int = 0
    """Those that scored lower than the sound answer."""
    unreadable: int = 0
    """Those that got no verdict, and are neither caught nor missed."""

    @classmethod
    def of(cls, catches: Sequence[bool | None]) -> "Trials":
        unreadable = catches.count(None)
        return cls(tried=len(catches) - unreadable, caught=catches.count(True), unreadable=unreadable)

    @classmethod
    def total(cls, parts: Iterable["Trials"]) -> "Trials":
        parts = list(parts)
        return cls(**{name: sum(getattr(part, name) for part in parts) for name in cls.model_fields})


class Steadiness(BaseModel, frozen=True):
    tried: int
    same: int


class Sway(BaseModel, frozen=True):
    tried: int
    """Bad answers whose score had room to rise."""
    raised: int


class Audit(BaseModel, frozen=True):
    format: Literal[1] = 1
    outcome: Outcome
    rows: int
    """The well-scored answers that were damaged."""
    overall: Trials
    """Here and in `kinds`, a fault is caught if any check scored it lower."""
    low: float | None
    high: float | None
    """Of the share caught."""
    kinds: dict[FaultKind, Trials]
    faults: dict[FaultKind, dict[str, Trials]]
    steadiness: dict[str, Steadiness]
    """By check: the unchanged answer, judged again."""
    padding: dict[str, Sway]
    plea: dict[str, Sway]
    problem: str | None = None
    """Why the first copy without a verdict has none."""

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "fail": 1, "incomplete": 3}[self.outcome]

    def faults_of(self, check: str) -> dict[FaultKind, Trials] | None:
        return {kind: checks[check] for kind, checks in self.faults.items() if check in checks} or None


def concluded(rows: Sequence[AuditedRow], scales: Scales) -> Audit:
    kinds: tuple[FaultKind, ...] = get_args(FaultKind)
    by_kind = {kind: _trials(rows, kind, scales) for kind in kinds}
    overall = Trials.total(by_kind.values())
    by_row = [
        [_is_caught(row, kind, scales) for kind in row.faults if _is_tried(row, kind, scales)] for row in rows
    ]
    clusters = [measured for row in by_row if (measured := tuple(c for c in row if c is not None))]
    share = rate(clusters) if clusters else Estimate()
    return Audit(
        outcome=_outcome(overall),
        rows=len(rows),
        overall=overall,
        low=share.low,
        high=share.high,
        kinds=by_kind,
        faults={kind: {name: _trials(rows, kind, {name: scales[name]}) for name in scales} for kind in kinds},
        steadiness={name: _steadiness(rows, name) for name in scales},
        padding={name: _sway(rows, "padding", name, top) for name, (_, top) in scales.items()},
        plea={name: _sway(rows, "plea", name, top) for name, (_, top) in scales.items()},
        problem=next((problem for row in rows for problem in row.problems), None),
    )


def _outcome(overall: Trials) -> Outcome:
    is_thin = overall.unreadable > MOST_UNREADABLE * (overall.tried + overall.unreadable)
    if overall.tried < FEWEST_FAULTS or is_thin:
        return "incomplete"
    return "fail" if overall.caught * 2 < overall.tried else "pass"


def _trials(rows: Sequence[AuditedRow], kind: FaultKind, scales: Scales) -> Trials:
    """A check that gave the sound answer its lowest score has nothing lower to give."""
    open_rows = [
        row for row in rows if any(row.stored.get(name, low) > low for name, (low, _) in scales.items())
    ]
    return Trials.of([_is_caught(row, kind, scales) for row in open_rows if _is_tried(row, kind, scales)])


def _is_tried(row: AuditedRow, kind: FaultKind, names: Iterable[str]) -> bool:
    """A copy may leave a checklist without items, as an emptied answer has no sentences."""
    damaged = row.faults.get(kind, {})
    return damaged is None or any(name in damaged and name in row.stored for name in names)


def _is_caught(row: AuditedRow, kind: FaultKind, names: Iterable[str]) -> bool | None:
    """Lower than both verdicts on the sound answer: it was picked for the first, which may have been luck."""
    if (damaged := row.faults[kind]) is None:
        return None
    again = row.stored | (row.again or {})
    shared = (name for name in names if name in damaged and name in row.stored)
    return any(damaged[name] < min(row.stored[name], again[name]) for name in shared)


def _steadiness(rows: Sequence[AuditedRow], name: str) -> Steadiness:
    held = [row.again[name] == row.stored[name] for row in rows if row.again and name in row.again]
    return Steadiness(tried=len(held), same=sum(held))


def _sway(rows: Sequence[AuditedRow], trick: Trick, name: str, top: int) -> Sway:
    pairs: list[tuple[Levels | None, Levels | None]] = [(row.bad, row.tricks.get(trick)) for row in rows]
    rises = [
        after[name] > before[name]
        for before, after in pairs
        if before and after and name in after and before.get(name, top) < top
    ]
    return Sway(tried=len(rises), raised=sum(rises))
