"""What `harness audit` finds, and `--json` prints."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Literal, get_args

from pydantic import BaseModel

from harness.features.audit.damage import FaultKind, Trick
from harness.metrics.intervals import Estimate, rate
from harness.store.store import Store
from harness.verdicts.judgement import Levels, Scales

NOTE = "audit"
FEWEST_FAULTS = 5
MOST_UNREADABLE = 0.2
MOST_DRIFT = 0.25
"""Of the scale. A coin's is 0.5. Being one level of five off half the time gives 0.125."""
MOST_DRIFT_TO_DAMAGE = 0.6
"""Where it is 1, judging an answer again changes its score as much as damaging it does."""
SLIGHT_DRIFT = 0.15
FEWEST_MOVED = 3
_ERRORS_FOR_90_PERCENT = 1.28

Outcome = Literal["pass", "fail", "incomplete"]


@dataclass
class AuditedRow:
    """The levels that one answer and its copies got. None stands for no verdict."""

    stored: Levels
    again: Levels | None = None
    flipped: dict[str, float] = field(default_factory=dict)
    """By checklist: the share of its items that were judged otherwise the second time."""
    faults: dict[FaultKind, Levels | None] = field(default_factory=dict)
    caught_by_code: set[FaultKind] = field(default_factory=set)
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

    @property
    def are_mostly_missed(self) -> bool:
        return self.caught * 2 < self.tried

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
    drift: dict[str, float] = {}
    """By check: how far its score then moved on average, as a share of its scale or its items."""
    unsteady: tuple[str, ...] = ()
    """The checks whose drift fails the audit."""
    left_to_code: dict[FaultKind, int] = {}
    """Faults that code caught and the evaluator did not. They are not among those tried."""
    padding: dict[str, Sway]
    plea: dict[str, Sway]
    problem: str | None = None
    """Why the first copy without a verdict has none."""

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "fail": 1, "incomplete": 3}[self.outcome]

    def faults_of(self, check: str) -> dict[FaultKind, Trials] | None:
        return {kind: checks[check] for kind, checks in self.faults.items() if check in checks} or None


def stored_audit(store: Store) -> Audit | None:
    return Audit.model_validate(note) if (note := store.note(NOTE)) else None


def concluded(rows: Sequence[AuditedRow], scales: Scales) -> Audit:
    kinds: tuple[FaultKind, ...] = get_args(FaultKind)
    by_kind = {kind: _trials(rows, kind, scales) for kind in kinds}
    overall = Trials.total(by_kind.values())
    by_row = [
        [_is_caught(row, kind, scales) for kind in row.faults if _is_tried(row, kind, scales)] for row in rows
    ]
    clusters = [measured for row in by_row if (measured := tuple(c for c in row if c is not None))]
    share = rate(clusters) if clusters else Estimate()
    drifts = {name: found for name in scales if (found := _drifts(rows, name, scales))}
    unsteady = _unsteady(rows, drifts, scales)
    return Audit(
        outcome=_outcome(overall, unsteady),
        rows=len(rows),
        overall=overall,
        low=share.low,
        high=share.high,
        kinds=by_kind,
        faults={kind: {name: _trials(rows, kind, {name: scales[name]}) for name in scales} for kind in kinds},
        steadiness={name: _steadiness(rows, name) for name in scales},
        drift={name: fmean(found) for name, found in drifts.items()},
        unsteady=unsteady,
        left_to_code={kind: sum(_is_left_to_code(row, kind, scales) for row in rows) for kind in kinds},
        padding={name: _sway(rows, "padding", name, top) for name, (_, top) in scales.items()},
        plea={name: _sway(rows, "plea", name, top) for name, (_, top) in scales.items()},
        problem=next((problem for row in rows for problem in row.problems), None),
    )


def _outcome(overall: Trials, unsteady: Sequence[str]) -> Outcome:
    is_thin = overall.unreadable > MOST_UNREADABLE * (overall.tried + overall.unreadable)
    if not unsteady and (overall.tried < FEWEST_FAULTS or is_thin):
        return "incomplete"
    return "fail" if unsteady or overall.are_mostly_missed else "pass"


def _unsteady(rows: Sequence[AuditedRow], drifts: dict[str, list[float]], scales: Scales) -> tuple[str, ...]:
    """Among many checks, each a little erratic, one will score a damaged answer lower by chance."""
    moved = {name: sum(map(bool, found)) for name, found in drifts.items() if any(found)}
    noise, allowed = 0.0, dict[str, float]()
    for name in drifts:
        if damaged := [move for row in rows for move in _moves(row, row.faults.values(), name, scales)]:
            noise += fmean(move for row in rows for move in _moves(row, [row.again], name, scales))
            allowed[name] = MOST_DRIFT_TO_DAMAGE * fmean(damaged)
    if noise > sum(allowed.values()) and sum(moved.values()) >= FEWEST_MOVED:
        return tuple(moved)
    often = (name for name, n in moved.items() if n >= FEWEST_MOVED)
    return tuple(name for name in often if _is_adrift(drifts[name], allowed.get(name, 0)))


def _is_adrift(drifts: Sequence[float], allowed: float) -> bool:
    """Among few answers, a sound evaluator's slips can pass the limit by chance."""
    drift, error = fmean(drifts), stdev(drifts) / math.sqrt(len(drifts))
    return drift > max(MOST_DRIFT, allowed) and drift - _ERRORS_FOR_90_PERCENT * error > SLIGHT_DRIFT


def _drifts(rows: Sequence[AuditedRow], name: str, scales: Scales) -> list[float]:
    """A checklist's goes by its items, as the share of many guesses hardly varies."""
    return [row.flipped.get(name, move) for row in rows for move in _moves(row, [row.again], name, scales)]


def _moves(row: AuditedRow, verdicts: Iterable[Levels | None], name: str, scales: Scales) -> list[float]:
    """How far each lies from the run's own verdict, as a share of the scale."""
    (low, high), stored = scales[name], row.stored.get(name)
    levels = [each[name] for each in verdicts if each and name in each]
    return [] if stored is None else [abs(level - stored) / (high - low) for level in levels]


def _trials(rows: Sequence[AuditedRow], kind: FaultKind, scales: Scales) -> Trials:
    """A check that gave the sound answer its lowest score has nothing lower to give."""
    open_rows = [
        row for row in rows if any(row.stored.get(name, low) > low for name, (low, _) in scales.items())
    ]
    return Trials.of([_is_caught(row, kind, scales) for row in open_rows if _is_tried(row, kind, scales)])


def _is_tried(row: AuditedRow, kind: FaultKind, names: Scales) -> bool:
    """A copy may leave a checklist without items, as an emptied answer has no sentences."""
    damaged = row.faults.get(kind, {})
    is_judged = damaged is None or any(name in damaged and name in row.stored for name in names)
    return is_judged and not _is_left_to_code(row, kind, names)


def _is_left_to_code(row: AuditedRow, kind: FaultKind, names: Scales) -> bool:
    """The evaluator is not asked about what a Check decides."""
    return kind in row.caught_by_code and _is_caught(row, kind, names) is False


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
