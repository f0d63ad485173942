"""One Result, as every output shows it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from functools import cached_property
from typing import Any

from harness.core.case import roots_of
from harness.core.labels import dig_loosely, gist_of, meant_field
from harness.core.language import msg, translated
from harness.core.result import Finding, Pair, Result
from harness.core.strict_json import as_text
from harness.core.text import shorten
from harness.core.values import Field, as_number, band, is_label_set, label, labels, same
from harness.plan.plan import Plan
from harness.report.text import number, percent, quoted
from harness.report.words import Words
from harness.scoring.ground_truth import Pairing


@dataclass(frozen=True)
class Compared:
    """A field beside its truth. For a field of a list's items, each side maps the items to their values."""

    name: str
    expected: Any
    actual: Any


class _Word(str):
    """A value that needs no quotes."""


@dataclass(frozen=True)
class Row:
    result: Result
    plan: Plan
    words: Words
    place: int = 0
    """Among the rows of its report."""
    extras: dict[str, Any] = dataclass_field(default_factory=dict, compare=False)
    """What sections add to its record on the page."""

    @property
    def id(self) -> str:
        return self.result.case.id

    @property
    def name(self) -> str:
        """The id, and the repeat where there are several."""
        if self.plan.settings.repeats == 1:
            return self.id
        return self.words("repeat_of", id=self.id, repeat=self.result.repeat)

    @property
    def is_answered(self) -> bool:
        return self.result.status not in ("agent_error", "pending")

    @cached_property
    def why(self) -> list[str]:
        """A sentence for each Finding, in the order of `result.findings`."""
        return [in_words(finding, self.words) for finding in self.result.findings]

    @cached_property
    def reasons(self) -> list[str]:
        """As `why`, with the fields under the names that people know, and a failed call in their language."""
        reasons, dataset = list(self.why), self.plan.settings.dataset
        is_mapped = dataset and (dataset.columns or dataset.values)
        for place, finding in enumerate(self.result.findings):
            field = finding.facts.get("field")
            if field and ((name := self.plan.names.in_finding(field)) != field or is_mapped):
                facts = {
                    key: _Word(self.words(f"sheet.{quoted(fact)}")) if isinstance(fact, bool) else fact
                    for key, fact in self._in_own_words(finding).items()
                }
                reasons[place] = in_words(replace(finding, facts=facts | {"field": name}), self.words)
            elif finding.kind in ("agent_failed", "evaluator_failed", "unreadable"):
                facts = {
                    key: translated(msg(said), self.words.language) for key, said in finding.facts.items()
                }
                reasons[place] = in_words(replace(finding, facts=facts), self.words)
        return reasons

    def _in_own_words(self, finding: Finding) -> dict[str, Any]:
        facts = dict(finding.facts)
        truths = [truth for field, truth in self.plan.comparisons if field.name() == facts["field"]]
        if finding.kind == "differs" and len(truths) == 1:
            facts |= {side: self.as_labelled(truths[0], facts[side]) for side in ("actual", "expected")}
        return facts

    def as_labelled(self, truth: Field, value: Any) -> Any:
        """The word that `dataset.values` turned into it: the case's own, or one with no other meaning."""
        table = next(
            (each for key, each in self.plan.prompt.meanings.items() if meant_field(key) == truth), None
        )
        if not table or value is None:
            return value
        written = dig_loosely(roots_of(self.result.case)[truth.root], truth.keys)
        if written is not None and label(table.get(label(written), written)) == label(value):
            return written
        words = [
            w
            for w, meant in table.items()
            if label(meant) == label(value) and gist_of(w) != gist_of(label(value))
        ]
        return words[0] if len(words) == 1 or (words and isinstance(value, bool)) else value

    @property
    def score_explained(self) -> str:
        result, words = self.result, self.words
        parts = [f"{self.plan.names.in_finding(name)} {number(credit, 2)}" for name, credit in result.credits]
        for part in self.plan.prompt.parts:
            if (grade := result.grades.get(part.name)) and grade.credit is not None and part.weight:
                said = f"{part.name} {number(grade.credit, 2)}"
                parts.append(said if part.weight == 1 else words("score.weighed", part=said, n=part.weight))
        if not parts:
            return words("score.whole")
        said = words(
            "score.mean", score=number(result.score or 0, 2), parts=words.listed(parts, _MOST_LABELS)
        )
        return words.sentences([said, words("score.unscored") if result.score == 1 else ""])

    @property
    def gist(self) -> str:
        """The case's own words, without its keys, its id or the names of its pictures."""
        case = self.result.case
        known = {"", case.id, *(image.name for image in case.images)}
        values = (
            value if isinstance(value, list) else [value] for value in (*case.input.values(), *case.turns)
        )
        texts = ([as_text(each) for each in listed if each is not None] for listed in values)
        return " / ".join(
            filter(None, (self.words.listed(t for t in each if t not in known) for each in texts))
        )

    @property
    def case_faults(self) -> list[str]:
        """A sentence for each Check that the case kept from being computed."""
        faults = ((name, grade.case_fault) for name, grade in self.result.grades.items() if grade.case_fault)
        return [self.words("finding.case_fault", rule=name, problem=problem) for name, problem in faults]

    @property
    def evidence(self) -> list[str]:
        """Why the case is labelled as it is. It is shown only beside a failure, which may be the label's."""
        given = self.result.case.evidence if self.result.status == "failed" else {}
        return [
            self.words("evidence_of" if field else "evidence", field=field, text=text)
            for field, text in given.items()
        ]

    def in_short(self, most: int) -> list[str]:
        """A line for why it did not pass, and one for any evidence."""
        return [shorten(self.words.sentences(said), most) for said in (self.reasons, self.evidence) if said]

    @property
    def input(self) -> str:
        return keyed_lines(self.result.case.input)

    @property
    def answer(self) -> str | None:
        return self.result.answer.text if self.result.answer else None

    @property
    def calls(self) -> str:
        """A line for each tool call."""
        calls = self.result.answer.calls if self.result.answer else []
        return "\n".join(f"{call['name']}({as_text(call['arguments'])})" for call in calls)

    @property
    def latency(self) -> float | None:
        return self.result.answer.latency if self.result.answer else None

    @property
    def reason(self) -> str | None:
        reason = self.result.verdict.fields.get("reason") if self.result.verdict else None
        return None if reason is None else as_text(reason)

    @property
    def checks(self) -> dict[str, bool | float | None]:
        return {name: grade.value for name, grade in self.result.grades.items()}

    def grade_text(self, name: str) -> str:
        if (value := self.result.grades[name].value) is None:
            return self.words("no_data")
        if any(checklist.name == name for checklist in self.plan.prompt.checklists):
            return percent(value)
        return number(value, 4) if isinstance(value, float) else quoted(value)

    @property
    def hits(self) -> dict[str, tuple[str, ...]]:
        return {name: grade.hits for name, grade in self.result.grades.items() if grade.hits}

    @cached_property
    def compared(self) -> list[Compared]:
        """One for each of `plan.comparisons`, in its order."""
        return [self._compared(field, truth) for field, truth in self.plan.comparisons]

    @cached_property
    def wrong_labels(self) -> dict[str, tuple[list[str], list[str]]]:
        """The missing and the extra labels of each field whose truth is a label set."""
        wrong = {}
        for key, pairs in self.result.pairs.items():
            sets = [(labels(p.expected), labels(p.actual)) for p in pairs if is_label_set(p.expected)]
            if sets:
                wrong[comparison_name(self.plan, *key)] = (
                    [name for expected, actual in sets for name in sorted(expected - actual)],
                    [name for expected, actual in sets for name in sorted(actual - expected)],
                )
        return wrong

    @property
    def explanations(self) -> dict[str, str]:
        """What a debug run's evaluator said of each judged rule and rubric."""
        given = self.result.verdict.fields.get("explanations") if self.result.verdict else None
        return {name: as_text(text) for name, text in given.items()} if isinstance(given, dict) else {}

    def record(self) -> dict[str, Any]:
        """Its line of results.jsonl."""
        result = self.result
        by_judge = {judge: verdict.fields for judge, verdict in result.verdicts.items()}
        return {
            "id": self.id,
            "repeat": result.repeat,
            "status": result.status,
            "score": result.score,
            "errors": result.errors,
            "text": self.answer,
            "output": result.answer.output if result.answer else None,
            "calls": result.answer.calls if result.answer else [],
            "steps": result.answer.steps if result.answer else None,
            "checks": self.checks,
            "verdict": result.verdict.fields if result.verdict else None,
            **({"verdicts": by_judge} if len(self.plan.judges) > 1 else {}),
            "reading": result.verdict.reading if result.verdict else None,
            "why": self.why + self.case_faults,
            "evidence": result.case.evidence,
            "hits": self.hits,
            "unreadable": result.unreadable,
            "tags": result.case.tags,
            "latency": self.latency,
            "cost": result.answer.cost if result.answer else None,
        }

    def _compared(self, field: Field, truth: Field) -> Compared:
        name, pairs = comparison_name(self.plan, field, truth), self.result.pairs.get((field, truth))
        if pairs is None:
            pairs = self._truth_alone(field, truth)
        if not pairs:
            return Compared(name, None, None)
        if field.paired_by is None:
            return Compared(name, *(pairs[0].as_written or (pairs[0].expected, pairs[0].actual)))
        expected = {pair.element: pair.expected for pair in pairs if not pair.is_extra}
        return Compared(name, expected, {pair.element: pair.actual for pair in pairs})

    def _truth_alone(self, field: Field, truth: Field) -> list[Pair]:
        """A row without an answer or a verdict still shows what was expected."""
        case = self.result.case
        roots = roots_of(case)
        return Pairing(self.plan).pairs(field, truth, {"output": None, "verdict": None, **roots})


def comparison_name(plan: Plan, field: Field, truth: Field) -> str:
    """The field's name, and its truth's too where the plan holds it against several."""
    truths = sum(other == field for other, _ in plan.comparisons)
    name = field.name() or field.root
    return name if truths == 1 else f"{name} / {truth.name()}"


def shown_name(plan: Plan, field: Field, truth: Field) -> str:
    """As `comparison_name`, in the names that people know."""
    expected, actual = plan.names.sides[field, truth]
    is_plain = actual == expected or sum(other == field for other, _ in plan.comparisons) == 1
    return actual if is_plain else f"{actual} / {expected}"


def agrees(plan: Plan, key: tuple[Field, Field], pair: Pair) -> bool | None:
    """None for two numbers whose distance is only measured."""
    if pair.is_extra or pair.actual is None:
        return False
    ways = plan.comparisons[key]
    if any(way in ("class", "exact") for way, _ in ways):
        is_set = is_label_set(pair.expected)
        return labels(pair.actual) == labels(pair.expected) if is_set else same(pair.actual, pair.expected)
    actual, expected = as_number(pair.actual), as_number(pair.expected)
    if actual is None or expected is None:
        return None if expected is None else False
    bands = [band(actual, edges) == band(expected, edges) for _, edges in ways if edges]
    return all(bands) if bands else None


def keyed_lines(value: Any, named: Callable[[str], str] = str) -> str:
    """An object as a line for each key, which reads better in a cell than JSON does."""
    if not isinstance(value, dict):
        return as_text(value)
    return "\n".join(f"{named(key)}: {as_text(inner)}" for key, inner in value.items())


_MOST_LABELS = 20
_LONGEST_FACT = 600
_SENTENCE_ENDS = tuple(".!?。！？…")


def in_words(finding: Finding, words: Words) -> str:
    sentence = _phrased(finding, words)
    return sentence if sentence.endswith(_SENTENCE_ENDS) else sentence + words("full_stop")


def _phrased(finding: Finding, words: Words) -> str:
    facts = {name: _shown(name, fact, words) for name, fact in finding.facts.items()}
    match finding.kind:
        case "checklist":
            shares = {name: percent(finding.facts[name]) for name in ("value", "least")}
            return words("finding.checklist", **facts | shares)
        case "rule_hits" if longer := finding.facts.get("within"):
            hits = (
                words("finding.within", word=quoted(hit), longer=quoted(longer[hit]))
                if hit in longer
                else quoted(hit)
                for hit in finding.facts["hits"]
            )
            return words("finding.rule_hits", rule=facts["rule"], hits=words.listed(hits, _MOST_LABELS))
        case "format":
            return words(f"fault.{facts['fault']}")
        case "labels":
            sides = (side for side in ("missing", "extra") if finding.facts[side])
            return words.sentences(words(f"finding.labels_{side}", **facts) for side in sides)
        case "rule" if not facts.get("requirement"):
            return words("finding.bare_rule", **facts)
        case "evaluator_code" if not facts.get("reason"):
            return words("finding.bare_evaluator_code", code=finding.code)
        case kind:
            return words(f"finding.{kind}", code=finding.code, **facts)


def _shown(name: str, fact: Any, words: Words) -> str:
    if name in ("actual", "expected") and not isinstance(fact, _Word):
        return words("absent") if fact is None else quoted(fact)
    if name in ("missing", "extra", "hits", "items"):
        return words.listed(map(quoted, fact), _MOST_LABELS)
    if isinstance(fact, float):
        return number(fact, 4)
    return "" if fact is None else shorten(str(fact), _LONGEST_FACT)
