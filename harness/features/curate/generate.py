"""Has the assistant model write new cases, and keeps those that fit the dataset."""

import random
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.core import language
from harness.core.case import Case, plain_tag
from harness.core.errors import MOST_FAULTS, BadInput, Fault, Faults, RunStopped
from harness.core.language import msg
from harness.core.strict_json import as_text, to_json
from harness.core.text import shorten
from harness.core.values import dig
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.columns import Part, Route
from harness.dataset.grid import EVIDENCE, UNCONFIRMED
from harness.features.curate import worded
from harness.features.curate.labels import (
    Truth,
    add_labels,
    conformed,
    joined,
    nested,
    schema_like,
    truths_of,
    wanted_labels,
)
from harness.features.curate.lint import Linted, lint_dataset
from harness.features.curate.versions import SOURCE, Extension, NewCase, asked, with_member
from harness.features.draft.assistant import Assistant
from harness.features.explain.failures import failures_of
from harness.models.providers import is_embedded
from harness.plan.plan import Plan
from harness.run.preflight import DatasetCheck
from harness.run.session import Session, in_session
from harness.scoring.ground_truth import Pairing
from harness.scoring.shapes import Shapes
from harness.store.results import Results, stored_plan
from harness.store.runs import forget, journal_of
from harness.store.store import Store

_FAILED_ROWS = 3
_RARE = 0.5
"""Of the commonest class's count."""
_MOST_RARE = 5


@dataclass(frozen=True)
class Aims:
    gaps: list[str]
    patterns: list[str]
    failed_rows: list[dict[str, Any]]


def aims_of(linted: Linted, run: Path | None) -> Aims:
    gaps = [
        msg("{n} more of: {cases}", each.at_least - each.found, each.cases)
        for each in linted.requirements
        if not each.met
    ]
    gaps += [
        msg("{field} = {name}, which no case has", each.field, each.name) for each in linted.uncovered_classes
    ]
    for balance in linted.balance:
        most = max(balance.counts.values(), default=0)
        rarest = sorted(balance.counts.items(), key=lambda item: item[1])[:_MOST_RARE]
        gaps += [
            msg("{field} = {name}, which is rare", balance.field, name)
            for name, n in rarest
            if n < _RARE * most
        ]
    if not run:
        return Aims(gaps, [], [])
    with Store.open(run) as store:
        plan = stored_plan(store)
        failures = failures_of(plan, store.facts, Results(store, plan))
    return Aims(
        gaps, [each["text"] for each in failures.figures["patterns"]], list(failures.rows[:_FAILED_ROWS])
    )


_KINDS = {
    bool: msg("true or false"),
    int: msg("a number"),
    float: msg("a number"),
    str: "text",
    list: msg("a list"),
    dict: msg("an object"),
}


class Shape:
    def __init__(self, plan: Plan, cases: list[Case], truths: list[Truth]) -> None:
        checks = [rule.check for rule in plan.prompt.rules if rule.check]
        read = {path[1] for check in checks for path in check.paths_in("metadata") if len(path) > 1}
        self.examples = [_parts(case, read) for case in cases]
        self._labels = {
            ("ground_truth", *each.truth.field.keys): each.schema
            for each in wanted_labels(plan, truths)
            if each.truth.field.root == "ground_truth" and each.truth.field.paired_by is None
        }
        if any(not isinstance(case.ground_truth, dict | None) for case in cases):
            self._labels = dict(
                zip([("ground_truth",)], self._labels.values(), strict=False)
            )  # one bare label
        self.schema = schema_like(self.examples)
        for keys, schema in self._labels.items():
            self.schema = joined(self.schema, nested(keys, schema))

    def fitted(self, case: dict[str, Any]) -> dict[str, Any]:
        """With its labels in the dataset's own spelling. Raises ValueError."""
        case = {part: value for part in self.schema["properties"] if (value := case.get(part)) is not None}
        given = case.get("input")
        if isinstance(given, dict):
            case["input"] = {key: value for key, value in given.items() if value is not None}
            known = self.schema["properties"].get("input", {}).get("properties", {})
            if unknown := [key for key in case["input"] if key not in known]:
                raise ValueError(msg('no other case has the input "{unknown}"', unknown[0]))
        for keys, schema in self._labels.items():
            case = with_member(case, keys, conformed(dig(case, keys), schema, ".".join(keys)))
        self._hold(case, self.examples, ())
        return case

    def _hold(self, value: Any, examples: list[Any], keys: tuple[str, ...]) -> None:
        kinds = sorted({_KINDS[type(each)] for each in examples if each is not None})
        if keys in self._labels or not kinds or (value is None and None in examples):
            return
        if value is None or _KINDS[type(value)] not in kinds:
            shown = msg("missing") if value is None else shorten(to_json(value), 40)
            others = language.joined(msg(" or "), kinds)
            raise ValueError(
                msg("{key} is {text}, where other cases have {others}", ".".join(keys), shown, others)
            )
        alike = [each for each in examples if isinstance(each, type(value))]
        if isinstance(value, dict):
            for key in dict.fromkeys(key for each in alike for key in each):
                self._hold(value.get(key), [each.get(key) for each in alike], (*keys, key))
        for item in value if isinstance(value, list) else ():
            self._hold(item, [inner for each in alike for inner in each], (*keys, "[]"))


def _parts(case: Case, metadata: set[str]) -> dict[str, Any]:
    parts = {
        "input": asked(case) or None,
        "turns": list(case.turns) or None,
        "ground_truth": case.ground_truth,
        "metadata": {key: value for key, value in case.metadata.items() if key in metadata} or None,
    }
    return {name: value for name, value in parts.items() if value is not None}


KINDS = ("normal", "boundary", "adversarial")
_MOST_A_CALL, _MOST_A_CALL_EMBEDDED = 8, 2
_WHOLE_PARTS: tuple[Part, ...] = ("turns", "ground_truth", "metadata")
_MOST_BARREN_CALLS = len(KINDS)
_SAMPLE, _EXAMPLES, _LATEST = 200, 3, 20
# These change how a case is run or gated, which is a person's to decide.
_TAGS_OF_PEOPLE = ("critical", "retired", "known_failure")


class Generated(BaseModel, frozen=True):
    out: str | None
    """None where no case was fit to keep."""
    cases: int
    """Old and new."""
    wanted: int
    added: int
    ids: tuple[str, ...]
    kinds: dict[str, int]
    aims: tuple[str, ...]
    """The gaps and patterns that the model was told of."""
    duplicates: int
    rejected: int
    problems: tuple[Fault, ...]
    """Why the first of them were rejected."""
    stopped: str | None
    warnings: tuple[Fault, ...]

    @property
    def exit_code(self) -> int:
        return 3 if self.added < self.wanted else 0


class _Written(BaseModel):
    cases: list[dict[str, Any]]


def generate_cases(
    plan: Plan, source: DatasetSource, out: Path, count: int, run: Path | None, faults: Faults
) -> Generated:
    if not plan.calls_agent or (plan.settings.dataset and plan.settings.dataset.images):
        problem = msg(
            "a model cannot supply this plan's images or recorded answers. Use `harness dataset add`."
        )
        raise BadInput.at(plan.front.where(), problem)
    extension = Extension(source, out, faults)
    linted = lint_dataset(plan, source, Faults())
    aims, shape = aims_of(linted, run), Shape(plan, *_sampled(plan, source))
    writer, stopped = _Writer(plan, extension, shape, aims, list(linted.tags)), None
    journal = journal_of(plan.name, "generate")
    try:
        in_session(plan, ["assistant"], journal, lambda session: writer.write(session, count))
        if writer.kinds.total() < count:
            forget(journal)  # so that another try gets other cases
    except RunStopped as error:
        stopped = str(error)
    return Generated(
        out=extension.write(),
        cases=extension.old_cases + len(extension.new_ids),
        wanted=count,
        added=len(extension.new_ids),
        ids=tuple(extension.new_ids),
        kinds={kind: writer.kinds[kind] for kind in KINDS},
        aims=(*aims.gaps, *aims.patterns),
        duplicates=extension.duplicates,
        rejected=len(writer.problems),
        problems=tuple(writer.problems[:MOST_FAULTS]),
        stopped=stopped,
        warnings=tuple(faults.warnings),
    )


def _sampled(plan: Plan, source: DatasetSource) -> tuple[list[Case], list[Truth]]:
    truths, pairing, sample = truths_of(plan, source), Pairing(plan), list[Case]()
    for case in read_cases(source, Faults()):
        add_labels(truths, pairing, case)
        if len(sample) < _SAMPLE:
            sample.append(case)
    return sample, truths


@dataclass
class _Writer:
    plan: Plan
    extension: Extension
    shape: Shape
    aims: Aims
    tags: list[str]
    kinds: Counter[str] = field(default_factory=Counter)
    problems: list[Fault] = field(default_factory=list)
    written: list[Any] = field(default_factory=list)

    async def write(self, session: Session, count: int) -> bool:
        assistant = Assistant(is_embedded=is_embedded(self.plan.connection("assistant")))
        most = min(_MOST_A_CALL_EMBEDDED if assistant.is_embedded else _MOST_A_CALL, -(-count // len(KINDS)))
        system, barren = worded("generator.md", plan=self.plan), 0
        for kind in cycle(KINDS):
            before = self.kinds.total()
            if before == count or barren == _MOST_BARREN_CALLS:
                break
            wanted = min(most, count - before)
            request = self._request(kind, wanted, random.Random(assistant.asked))
            reply = await assistant.ask(session, system, request, _Written, self._schema)
            for case in reply.cases:
                if self.kinds.total() < before + wanted:
                    self._take(case, kind)
            barren = 0 if self.kinds.total() > before else barren + 1
        return True

    def _request(self, kind: str, count: int, chance: random.Random) -> str:
        return worded(
            "generate.md",
            kind=kind,
            count=count,
            aims=self.aims,
            schema=self._schema,
            examples=chance.sample(self.shape.examples, min(_EXAMPLES, len(self.shape.examples))),
            tags=[tag for tag in self.tags if _is_open(tag)],
            duplicates=self.extension.duplicates,
            written=self.written[-_LATEST:],
            problems=[problem.message for problem in self.problems[-_EXAMPLES:]],
        )

    @cached_property
    def _schema(self) -> dict[str, Any]:
        """The evidence comes before the labels, so that the model gives it before it decides."""
        parts = dict(self.shape.schema["properties"])
        given = {name: parts.pop(name) for name in ("input", "turns") if name in parts}
        tags = {"type": "array", "items": {"type": "string"}}
        case = {
            "type": "object",
            "properties": given | {"evidence": {"type": "string"}, **parts, "tags": tags},
        }
        return {"type": "object", "properties": {"cases": {"type": "array", "items": case}}}

    def _take(self, given: dict[str, Any], kind: str) -> None:
        where = msg(
            "the model's case {n}", self.kinds.total() + len(self.problems) + self.extension.duplicates + 1
        )
        try:
            parts = self.shape.fitted(given)
            record, case = self.extension.draft(NewCase(where, self._values(parts, given, kind)))
            DatasetCheck(self.plan, faults := Faults(), Shapes(self.plan)).add(case)
            faults.raise_errors()
        except BadInput as bad:
            self.problems.append(bad.faults[0])
        except ValueError as error:
            self.problems.append(Fault(where=where, message=msg("{problem}.", error)))
        else:
            if self.extension.keep(record, case):
                self.kinds[kind] += 1
                self.written.append(parts.get("input") or parts.get("turns"))

    def _values(self, parts: dict[str, Any], given: dict[str, Any], kind: str) -> dict[Route, Any]:
        values = {Route("input", (key,)): value for key, value in parts.get("input", {}).items()}
        values |= {Route(part, ()): parts[part] for part in _WHOLE_PARTS if part in parts}
        own = given["tags"] if isinstance(given.get("tags"), list) else []
        tags = [tag for tag in own if isinstance(tag, str) and _is_open(tag)]
        values[Route("tags", ())] = list(dict.fromkeys(["generated", kind, *tags]))
        if (truth := parts.get("ground_truth")) is not None:
            values[UNCONFIRMED] = list(truth) if isinstance(truth, dict) else ["ground_truth"]
        if given.get("evidence"):
            values[EVIDENCE] = as_text(given["evidence"])
        return values | {SOURCE: f"generated by {self.plan.connection('assistant').model}"}


def _is_open(tag: str) -> bool:
    return plain_tag(tag) not in (*_TAGS_OF_PEOPLE, *KINDS, "generated", "")
