"""What a prompt's rules and rubrics make of one row."""

from dataclasses import dataclass
from typing import Any

from harness.checks.engine import Broke, Computed, compute
from harness.checks.syntax import Check
from harness.core.case import Case
from harness.core.result import Answer, Finding, Grade, Verdict
from harness.core.strict_json import as_text
from harness.core.text import shorten
from harness.core.values import as_number
from harness.plan.prompts import EvaluatorPrompt
from harness.plan.rules import Rubric, Rule

_ANSWER_NAMES = ("output", "text", "tools", "calls", "steps")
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
        if _reads(rule, _ANSWER_NAMES) and not _reads(rule, _ONLY_THE_RUNTIME_KNOWS)
    ]


def _reads(rule: Rule, names: tuple[str, ...]) -> bool:
    return rule.check is not None and any(map(rule.check.reads, names))


def grade_row(
    prompt: EvaluatorPrompt, case: Case, answer: Answer | None, verdict: Verdict | None
) -> dict[str, Graded]:
    names = _names(prompt, case, answer, verdict)
    grades = {}
    for rule in prompt.rules:
        if rule.check and (answer or not _reads(rule, _ANSWER_NAMES + _ONLY_THE_RUNTIME_KNOWS)):
            graded = _computed(rule, rule.check, names)
        else:
            graded = _reported(rule, verdict)
        if graded:
            grades[rule.name] = graded
    for rubric in prompt.rubrics:
        grades[rubric.name] = _of_level(rubric, verdict.fields.get(rubric.name) if verdict else None)
    return grades


def _names(
    prompt: EvaluatorPrompt, case: Case, answer: Answer | None, verdict: Verdict | None
) -> dict[str, Any]:
    names = {"input": case.input, "ground_truth": case.ground_truth, "metadata": case.metadata}
    names |= {"verdict": verdict and verdict.fields, **prompt.lists}
    if answer:
        calls = answer.calls
        names |= {"output": answer.output, "text": answer.text, "latency": answer.latency}
        names |= {"cost": answer.cost, "calls": calls, "tools": [call["name"] for call in calls]}
        names["steps"] = answer.steps
    return names


def _computed(rule: Rule, check: Check, names: dict[str, Any]) -> Graded | None:
    outcome = compute(check, names)
    if outcome is None:
        return None
    if names["verdict"] is None and check.reads("verdict"):
        return _NOT_KNOWN
    if isinstance(outcome, Broke):
        is_explained_by_l1 = names.get("output") is None and check.reads("output")
        return Graded(_broken(rule, "").grade) if is_explained_by_l1 else _broken(rule, outcome.problem)
    return _of_value(rule, outcome)


def _reported(rule: Rule, verdict: Verdict | None) -> Graded | None:
    """A judged rule, or a Check that a platform worked out. Its null says that the Check does not apply."""
    if verdict is None or rule.name not in verdict.fields:
        return _NOT_KNOWN
    value = verdict.fields[rule.name]
    if value is None and rule.check:
        return None
    return _of_value(rule, Computed(value, ())) if isinstance(value, int | float) else _NOT_KNOWN


def _broken(rule: Rule, problem: str) -> Graded:
    finding = Finding(rule.error, "rule_broke", {"rule": rule.name, "problem": problem})
    return Graded(Grade(None, passed=False, credit=0), finding)


def _of_value(rule: Rule, outcome: Computed) -> Graded:
    value, hits = outcome.value, outcome.hits
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number or rule.bound or rule.gives_credit):
        facts = {"hits": list(hits)} if hits else {"requirement": rule.requirement}
        finding = Finding(rule.error, "rule_hits" if hits else "rule", {"rule": rule.name, **facts})
        return Graded(Grade(bool(value), bool(value), float(bool(value)), hits), None if value else finding)
    number = as_number(int(value) if isinstance(value, bool) else value)
    if number is None:
        return _broken(rule, f"{shorten(as_text(value), 40)} is not a number")
    if not rule.bound:
        return Graded(Grade(number, None, min(max(number, 0), 1) if rule.gives_credit else None, hits))
    passed = rule.bound.is_met_by(number)
    finding = Finding(
        rule.error, "rule_value", {"rule": rule.name, "value": number, "bound": rule.bound.text}
    )
    return Graded(Grade(number, passed, float(passed), hits), None if passed else finding)


def _of_level(rubric: Rubric, level: Any) -> Graded:
    low, high = rubric.scale
    if type(level) is not int or not low <= level <= high:
        return _NOT_KNOWN
    passed = None if rubric.pass_level is None else level >= rubric.pass_level
    finding = Finding(
        "LOW_SCORE", "rubric", {"rubric": rubric.name, "value": level, "least": rubric.pass_level}
    )
    return Graded(Grade(level, passed, (level - low) / (high - low)), finding if passed is False else None)
