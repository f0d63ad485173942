"""Has the evaluator judge damaged copies of a run's best answers. The agent is never called."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from operator import ne
from pathlib import Path
from statistics import fmean
from typing import Any, NoReturn, get_args

from harness.core.case import Case
from harness.core.errors import BadInput
from harness.core.language import msg
from harness.core.result import Answer, Verdict
from harness.core.templates import Templates
from harness.core.text import digest, shown
from harness.core.values import distinct, same
from harness.evaluator.loop import Evaluator, Row
from harness.features.audit.damage import Damage, FaultKind, Trick
from harness.features.audit.findings import NOTE, Audit, AuditedRow, concluded
from harness.features.reporting import written
from harness.plan.load import Overrides, PathLike
from harness.plan.plan import Plan
from harness.run.session import Session, in_session
from harness.run.stored_plans import callable_plan, resumable, with_judgements
from harness.store.database import sole_writer
from harness.store.results import Results, stored_plan
from harness.store.runs import locate
from harness.store.store import Store
from harness.verdicts.judgement import Judgement, Levels, levels_of

_say = Templates("harness.features.audit")


_WELL_SCORED = 0.5


_DONORS = 50


@dataclass(frozen=True)
class _Subject:
    position: int
    repeat: int
    case: Case
    answer: Answer
    verdict: Verdict | None
    levels: Levels
    credit: float
    """The mean of its judged checks, from 0 to 1."""


def audit_rows(store: Store, plan: Plan, sample: int) -> list[AuditedRow]:
    """A larger sample holds a smaller one, and its copies, so only the new rows are paid for."""
    well_scored = (each for each in _subjects(store, plan) if each.credit >= _WELL_SCORED)
    chosen = heapq.nsmallest(sample, well_scored, key=lambda each: (-each.credit, digest(each.case.id)))
    if not chosen:
        return []
    donors = heapq.nsmallest(_DONORS, _subjects(store, plan), key=lambda each: digest(each.case.id))
    rows = [AuditedRow(subject.levels) for subject in chosen]

    async def work(session: Session) -> None:
        auditor = _Auditor(store, plan, session, donors)
        await session.each(zip(chosen, rows, strict=True), lambda pair: auditor.audit(*pair))

    in_session(plan, distinct(judge.role for judge in plan.judges), store, work)
    return rows


def _subjects(store: Store, plan: Plan) -> Iterator[_Subject]:
    """The first judged answer of each case."""
    results, scales = Results(store, plan), plan.prompt.scales
    for stored in store.cases():
        for result in results.of(stored):
            levels = levels_of(result.verdict, scales)
            if result.answer and result.answer.text.strip() and levels and result.is_measured:
                credit = fmean(
                    (levels[n] - low) / (high - low) for n, (low, high) in scales.items() if n in levels
                )
                yield _Subject(
                    stored.position, result.repeat, result.case, result.answer, result.verdict, levels, credit
                )
                break


class _Auditor:
    def __init__(self, store: Store, plan: Plan, session: Session, donors: list[_Subject]) -> None:
        self._store, self._session, self._donors = store, session, donors
        self._scales, self._results = plan.prompt.scales, Results(store, plan)
        self._evaluator = Evaluator(plan, session.services)
        self._damage = Damage(plan.settings.output.format)
        self._tricks: dict[Trick, str] = {
            trick: _say(f"{trick}.{plan.language}.md") for trick in get_args(Trick)
        }

    async def audit(self, subject: _Subject, row: AuditedRow) -> None:
        async def verdict_on(name: str, answer: Answer) -> Verdict | None:
            found = await self._judgement(subject, f"audit:{name}", answer)
            row.problems += [str(fact) for finding in found.findings for fact in finding.facts.values()]
            return None if found.findings else found.verdict or Verdict({}, "strict")

        async def judged(name: str, answer: Answer) -> Levels | None:
            verdict = await verdict_on(name, answer)
            return levels_of(verdict, self._scales) if verdict else None

        others = [donor.answer for donor in self._donors if _asks_otherwise(donor.case, subject.case)]
        copies = self._damage.faults(subject.answer, others, seed=subject.case.id)
        row.caught_by_code = set(self._caught_by_code(subject, copies))
        if (again := await verdict_on("unchanged", subject.answer)) and subject.verdict:
            row.again, row.flipped = (
                levels_of(again, self._scales),
                dict(self._flipped(subject.verdict, again)),
            )
        for kind, copy in copies.items():
            row.faults[kind] = await judged(kind, copy)
        if bad := next((kind for kind, levels in row.faults.items() if self._may_rise(levels)), None):
            row.bad = row.faults[bad]
            for trick, words in self._tricks.items():
                row.tricks[trick] = await judged(trick, self._damage.with_words(copies[bad], words))

    def _caught_by_code(self, subject: _Subject, copies: dict[FaultKind, Answer]) -> Iterator[FaultKind]:
        """By a Check. The ground truth counts for a changed number alone, as other damage goes further."""
        sound = self._results.by_code(subject.case, subject.answer)
        for kind, copy in copies.items():
            damaged = self._results.by_code(subject.case, copy)
            credits = [
                (grade.credit, damaged.grades.get(name, grade).credit) for name, grade in sound.grades.items()
            ]
            credits += [(sound.score, damaged.score)] if kind == "changed_number" else []
            if any(before and after is not None and after < before for before, after in credits):
                yield kind

    def _flipped(self, first: Verdict, second: Verdict) -> Iterator[tuple[str, float]]:
        for name in self._scales:
            one, other = first.fields.get(name), second.fields.get(name)
            if one and isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
                yield name, fmean(map(ne, one, other))

    def _may_rise(self, levels: Levels | None) -> bool:
        return any(level < self._scales[name][1] for name, level in (levels or {}).items())

    async def _judgement(self, subject: _Subject, variant: str, answer: Answer) -> Judgement:
        call = self._session.caller(variant, subject.position, subject.repeat)
        images = tuple(self._store.image_urls(subject.case).values())
        await self._evaluator.judge(Row(subject.case, call, _no_agent, images=images), answer)
        return self._evaluator.judgement(subject.case, answer, call.journal.exchange) or Judgement()


def _asks_otherwise(a: Case, b: Case) -> bool:
    """Else the other case's answer may be just as right."""
    has_same_truth = a.ground_truth is not None and same(a.ground_truth, b.ground_truth)
    return not (has_same_truth or same(a.input, b.input))


async def _no_agent(_: dict[str, Any]) -> NoReturn:
    raise AssertionError("an audit has its answers at hand")


def audit(run: PathLike, *, sample: int = 20, overrides: Overrides = None) -> Audit:
    """Has the evaluator judge damaged copies of the run's `sample` best answers. The agent is not called."""
    if sample < 1:
        raise BadInput.at("--sample", "must be 1 or more.")
    folder = locate(Path(run), with_debug=False)
    with Store.open(folder) as store, sole_writer(folder):
        own = with_judgements(stored_plan(store), folder)
        if not (own.calls_evaluator and own.has_answers):
            problem = msg("this run's verdicts were recorded elsewhere, so there is no evaluator to ask")
            raise BadInput.at(shown(folder), "{problem}. Measure them with harness calibrate.", problem)
        with resumable():
            found = concluded(audit_rows(store, callable_plan(store, overrides), sample), own.prompt.scales)
        store.keep_note(NOTE, found.model_dump(mode="json"))
        written(store, store.facts, own)
    return found
