"""What a prompt's rules, rubrics and checklists make of one row."""

from dataclasses import dataclass
from typing import Any

from harness.checks.engine import Broke, CaseFault, Computed, Stopped, compute
from harness.checks.scores import Scores
from harness.checks.syntax import ANSWER_NAMES, Check
from harness.core.case import Case
from harness.core.result import Answer, Finding, Grade, Verdict
from harness.core.strict_json import as_text
from harness.core.text import shorten
from harness.core.values import as_number
from harness.plan.body import Part, checks_of
from harness.plan.checklists import Checklist
from harness.plan.prompts import EvaluatorPrompt
from harness.plan.rules import Rubric, Rule
from harness.verdicts.questions import items_of, row_names, skipped_parts

_ONLY_THE_RUNTIME_KNOWS = ("latency", "cost")


@dataclass(frozen=True)
class Graded:
    grade: Grade
    finding: Finding | None = None


_NOT_KNOWN = Graded(Grade(None))


def platform_rules(prompt: EvaluatorPrompt) -> list[Rule]:
    """The Checks that a platform which keeps the answers must work out itself."""
    return [
        rule
        for rule in prompt.rules
        if _reads(rule, ANSWER_NAMES) and not _reads(rule, _ONLY_THE_RUNTIME_KNOWS)
    ]


def _reads(rule: Rule, names: tuple[str, ...]) -> bool:
    """With its When, which only the platform can work out if it reads the answer."""
    checks = [rule.check, rule.when] if rule.check else []
    return any(check and check.reads(name) for check in checks for name in names)


def grade_row(
    prompt: EvaluatorPrompt,
    case: Case,
    answer: Answer | None,
    verdict: Verdict | None,
    scores: Scores | None = None,
) -> tuple[dict[str, Graded], frozenset[str]]:
    """With the parts whose When does not hold. Without `scores`, a rule that needs one is left out."""
    names = row_names(prompt, case, answer, verdict)
    skipped = skipped_parts(prompt, names)
    if verdict and not answer:  # a platform's null says that a When on the answer does not hold
        on_answer = [name for name, when in prompt.whens.items() if when.needs_answer]
        skipped |= {name: None for name in on_answer if verdict.fields.get(name, False) is None}
    grades = {}
    for part in prompt.parts:
        if part.name in skipped:
            stop = skipped[part.name]
            graded = _without_value(part.name, "", stop) if stop else None
        elif isinstance(part, Rubric):
            graded = _of_level(part, verdict)
        elif isinstance(part, Checklist):
            graded = _of_checklist(part, names, verdict)
        elif part.check and (answer or not _reads(part, ANSWER_NAMES + _ONLY_THE_RUNTIME_KNOWS)):
            read = {path[1] for path in part.check.paths_in("verdict") if path[1:]}
            reads_unasked = read & skipped.keys() or any(
                each.name in read and items_of(each, names) == () for each in prompt.checklists
            )
            graded = None if reads_unasked else _computed(part, part.check, names, scores)
        else:
            graded = _reported(part, verdict)
        if graded:
            grades[part.name] = graded
    return grades, frozenset(skipped.keys() - grades.keys())


def weighed_credits(prompt: EvaluatorPrompt, grades: dict[str, Grade]) -> list[tuple[float, float]]:
    """Each that counts in the row's score, with its weight."""
    weighed = ((grades[part.name].credit, part.weight) for part in prompt.parts if part.name in grades)
    return [(credit, weight) for credit, weight in weighed if credit is not None and weight]


def _computed(rule: Rule, check: Check, names: dict[str, Any], scores: Scores | None) -> Graded | None:
    outcome = compute(check, names, scores or Scores())
    if outcome is None or (check.calls_scorer and not scores):
        return None
    if names["verdict"] is None and check.reads("verdict"):
        return _NOT_KNOWN
    if isinstance(outcome, Broke):
        return _unless_l1_explains(_without_value(rule.name, rule.error, outcome), rule, names)
    return _of_value(rule, outcome)


def _reported(rule: Rule, verdict: Verdict | None) -> Graded | None:
    """A judged rule, or a Check that a platform worked out. Its null says that the Check does not apply."""
    if verdict is None or rule.name not in verdict.fields:
        return _NOT_KNOWN
    value = verdict.fields[rule.name]
    if value is None and rule.check:
        return None
    return _of_value(rule, Computed(value, ())) if isinstance(value, int | float) else _NOT_KNOWN


def _without_value(name: str, code: str, why: Broke) -> Graded:
    """Only what the answer broke fails the row."""
    facts = {"rule": name, "problem": why.problem}
    if isinstance(why, CaseFault):
        return Graded(Grade(None, case_fault=why.problem))
    if isinstance(why, Stopped):
        return Graded(Grade(None, wanted=why.wanted), Finding(why.code, "check_stopped", facts))
    return Graded(Grade(None, passed=False, credit=0), Finding(code, "rule_broke", facts))


def _unless_l1_explains(broken: Graded, part: Part, names: dict[str, Any]) -> Graded:
    is_unread = names.get("output") is None and any(check.reads("output") for check in checks_of(part))
    return Graded(broken.grade) if is_unread and broken.grade.passed is False else broken


def _described(value: Any) -> str:
    try:
        return shorten(as_text(value), 40)
    except (TypeError, ValueError):  # JSON cannot hold it
        return str(value) if isinstance(value, float) else "its value"


def _of_value(rule: Rule, outcome: Computed) -> Graded:
    value, hits, within = outcome.value, outcome.hits, outcome.within
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number or rule.bound or rule.gives_credit):
        requirement = "; ".join(shorten(reason, 300) for reason in outcome.reasons) or rule.requirement
        facts: dict[str, Any] = {"hits": list(hits)} if hits else {"requirement": requirement}
        facts |= {"within": dict(within)} if within else {}
        finding = Finding(rule.error, "rule_hits" if hits else "rule", {"rule": rule.name, **facts})
        return Graded(
            Grade(bool(value), bool(value), float(bool(value)), hits, within), None if value else finding
        )
    number = as_number(int(value) if isinstance(value, bool) else value)
    if number is None:
        return _without_value(rule.name, rule.error, Broke(f"{_described(value)} is not a number"))
    if not rule.bound:
        return Graded(
            Grade(number, None, min(max(number, 0), 1) if rule.gives_credit else None, hits, within)
        )
    passed = rule.bound.is_met_by(number)
    finding = Finding(
        rule.error, "rule_value", {"rule": rule.name, "value": number, "bound": rule.bound.text}
    )
    return Graded(Grade(number, passed, float(passed), hits, within), None if passed else finding)


def _of_level(rubric: Rubric, verdict: Verdict | None) -> Graded:
    """Its value may be weighted by probability. Passing and credit go by what was stated."""
    (low, high), level = rubric.scale, verdict.fields.get(rubric.name) if verdict else None
    if (
        not verdict
        or isinstance(level, bool)
        or not isinstance(level, int | float)
        or not low <= level <= high
    ):
        return _NOT_KNOWN
    passed = None if rubric.pass_level is None else level >= rubric.pass_level
    facts = {"rubric": rubric.name, "value": round(level, 2), "least": rubric.pass_level}
    grade = Grade(verdict.value(rubric.name), passed, (level - low) / (high - low))
    return Graded(grade, Finding("LOW_SCORE", "rubric", facts) if passed is False else None)


def _of_checklist(checklist: Checklist, names: dict[str, Any], verdict: Verdict | None) -> Graded | None:
    name, items = checklist.name, items_of(checklist, names)
    if isinstance(items, Broke):
        return _unless_l1_explains(_without_value(name, "LOW_SCORE", items), checklist, names)
    if items == ():
        return None
    if not verdict or not isinstance(said := verdict.fields.get(name), list):
        return _NOT_KNOWN
    if (share := verdict.stated(name)) is None:
        return None
    items = items or tuple(f"#{number}" for number in range(1, len(said) + 1))
    if len(said) != len(items):
        return _NOT_KNOWN
    failed = tuple(item for item, holds in zip(items, said, strict=True) if not holds)
    passed = None if checklist.pass_share is None else share >= checklist.pass_share - 1e-9
    facts = {"checklist": name, "value": share, "least": checklist.pass_share, "items": list(failed)}
    finding = Finding("LOW_SCORE", "checklist", facts) if passed is False else None
    return Graded(Grade(verdict.value(name), passed, share, failed), finding)
