"""What a row's stored replies come to: a verdict for each question, for each judge, and of them all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, get_args

from harness.core.calls import Failure, Outcomes, Purpose, Reply, verdict_purpose
from harness.core.result import Answer, Finding, Reading, Verdict
from harness.core.strict_json import to_json
from harness.plan.judges import Judge
from harness.plan.prompts import Schema
from harness.verdicts.asking import has_no_try_left
from harness.verdicts.expected import expected_values
from harness.verdicts.questions import MOST_ITEMS, RowQuestions
from harness.verdicts.reading import read_verdict, salvage_verdict
from harness.verdicts.shape import VerdictShape

_TOO_MANY = Finding(
    "TOO_MANY_ITEMS", "evaluator_failed", {"message": f"a checklist has more than {MOST_ITEMS} items here."}
)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict | None = None
    unreadable: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Why there is no verdict."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """By judge."""


def judgement(outcomes: Outcomes, shape: VerdictShape, answer: Answer | None, *, is_final: bool) -> Judgement:
    """Of one question. Salvage is the last resort: it is tried only once the replies are final."""
    replies = [outcome for outcome in outcomes if isinstance(outcome, Reply)]
    readings = [(reply, read_verdict(reply, shape, answer)) for reply in replies]
    unreadable = tuple(reply.text for reply, reading in readings if not isinstance(reading, Verdict))
    problem = ""
    for reply, reading in reversed(readings):
        if isinstance(reading, Verdict):
            return Judgement(_with_expected(reading, reply, shape), unreadable)
        problem = problem or reading.problem
    for reply in reversed(replies) if is_final else ():
        if verdict := salvage_verdict(reply, shape, answer):
            return Judgement(_with_expected(verdict, reply, shape), unreadable)
    last = outcomes[-1]
    if isinstance(last, Failure):
        finding = Finding(last.code, "evaluator_failed", {"message": last.message})
    elif last.stop == "length":
        finding = Finding("UNREADABLE_VERDICT", "token_cap")
    else:
        finding = Finding("UNREADABLE_VERDICT", "unreadable", {"problem": problem})
    return Judgement(None, unreadable, (finding,))


def _with_expected(verdict: Verdict, reply: Reply, shape: VerdictShape) -> Verdict:
    return (
        replace(verdict, expected=expected_values(reply, shape, verdict.fields))
        if reply.logprobs
        else verdict
    )


def row_judgement(
    questions: RowQuestions, judges: Sequence[str], stored: Mapping[Purpose, Outcomes], answer: Answer | None
) -> Judgement | None:
    """None where a judge is yet to be asked, and none has failed."""
    if questions.has_too_many_items:
        return Judgement(findings=(_TOO_MANY,))
    asked, unreadable, findings, verdicts = questions.asked, list[str](), list[Finding](), {}
    for judge in judges if asked else ():
        answered: dict[str, Verdict] = {}
        for question in asked:
            if outcomes := stored.get(verdict_purpose(judge, question.name)):
                judged = judgement(outcomes, question.shape, answer, is_final=has_no_try_left(outcomes))
                unreadable += judged.unreadable
                findings += [_of(judge, each) if len(judges) > 1 else each for each in judged.findings]
                answered |= {question.name: judged.verdict} if judged.verdict else {}
        if len(answered) == len(asked):
            verdicts[judge] = _assembled(questions, answered)
    if asked and len(verdicts) < len(judges):
        return Judgement(None, tuple(unreadable), tuple(findings), verdicts) if findings else None
    verdict = combined(list(verdicts.values()), questions.whole.shape.schema) if asked else None
    return Judgement(verdict, tuple(unreadable), (), verdicts)


def _of(judge: str, finding: Finding) -> Finding:
    return replace(finding, facts={name: f"{judge}: {fact}" for name, fact in finding.facts.items()})


def _assembled(questions: RowQuestions, answered: dict[str, Verdict]) -> Verdict:
    """Items that were asked alone become their checklist's list, as if they had been asked together."""
    whole = answered.get("", Verdict({}, "strict"))
    if not questions.alone:
        return whole
    fields, expected = dict(whole.fields), dict(whole.expected)
    on_item = {(q.checklist.name, q.item): answered[q.name] for q in questions.alone if q.checklist}
    for name, said in {q.checklist.name: q.checklist.field for q in questions.alone if q.checklist}.items():
        each = [on_item[name, item] for item in questions.items[name]]
        fields[name] = [verdict.fields[said] for verdict in each]
        if all(said in verdict.expected for verdict in each):
            expected[name] = fmean(verdict.expected[said] for verdict in each)
        reasons = [
            v.fields["reason"] for v in each if not v.fields[said] and isinstance(v.fields.get("reason"), str)
        ]
        if reasons and isinstance(others := fields.get("explanations", {}), dict):
            fields["explanations"] = others | {name: " ".join(reasons)}
    return Verdict(fields, _worst_reading(list(answered.values())), expected)


def combined(verdicts: Sequence[Verdict], schema: Schema | None = None) -> Verdict:
    """A value is weighted by probability only where every judge's is."""
    if len(verdicts) == 1:
        return verdicts[0]
    fields = _agreed([verdict.fields for verdict in verdicts], schema)
    typical = min(verdicts, key=lambda verdict: _distance(verdict.fields, fields))
    fields |= {name: typical.fields[name] for name in ("reason", "explanations") if name in typical.fields}
    weighted = [name for name in verdicts[0].expected if all(name in each.expected for each in verdicts)]
    expected = {name: fmean(each.expected[name] for each in verdicts) for name in weighted}
    return Verdict(fields, _worst_reading(verdicts), expected)


def by_member(verdicts: Mapping[str, Verdict], judges: Sequence[Judge]) -> dict[str, Verdict]:
    """Each member's samples as one verdict."""
    samples: dict[str, list[Verdict]] = {}
    for judge in judges:
        if judge.name in verdicts:
            samples.setdefault(judge.member, []).append(verdicts[judge.name])
    return {member: combined(own) for member, own in samples.items()}


def _agreed(values: list[Any], schema: Any) -> Any:
    """Booleans go by majority, and a tie is false. Numbers are averaged. Else the commonest stands."""
    schema = schema if isinstance(schema, dict) else {}
    if all(isinstance(value, bool) for value in values):
        return sum(values) * 2 > len(values)
    # The numbers of an enum may name classes, whose mean is none of them.
    if all(type(value) in (int, float) for value in values) and "enum" not in schema:
        return values[0] if len(set(values)) == 1 else fmean(values)
    if all(isinstance(value, dict) for value in values):
        keys = dict.fromkeys(key for value in values for key in value)
        parts = schema.get("properties", {})
        return {key: _agreed([v[key] for v in values if key in v], parts.get(key)) for key in keys}
    if all(isinstance(value, list) for value in values):
        if all(isinstance(item, str) for value in values for item in value):
            named = Counter(item for value in values for item in dict.fromkeys(value))
            return [item for item, times in named.items() if times * 2 >= len(values)]
        if len(set(map(len, values))) == 1:
            return [_agreed(list(items), schema.get("items")) for items in zip(*values, strict=True)]
    spellings = list(map(to_json, values))
    return values[spellings.index(max(spellings, key=spellings.count))]


def _distance(own: Any, agreed: Any) -> float:
    if isinstance(own, dict) and isinstance(agreed, dict):
        return sum(_distance(value, agreed.get(key)) for key, value in own.items())
    if isinstance(own, list) and isinstance(agreed, list):
        return sum(map(_distance, own, agreed))
    return abs(own - agreed) if isinstance(own, int | float) and isinstance(agreed, int | float) else 0


def _worst_reading(verdicts: Sequence[Verdict]) -> Reading:
    return max((verdict.reading for verdict in verdicts), key=get_args(Reading).index)


Scales = dict[str, tuple[int, int]]
Levels = dict[str, float]


def levels_of(verdict: Verdict | None, scales: Scales) -> Levels:
    """As they were stated."""
    return {
        name: level
        for name, (low, high) in scales.items()
        if verdict and (level := verdict.stated(name)) is not None and low <= level <= high
    }
