"""Has the assistant model write new cases, and keeps those that fit the dataset."""

import random
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.authoring.datasets.columns import EVIDENCE, UNCONFIRMED
from harness.authoring.datasets.lint import lint_dataset
from harness.authoring.datasets.truths import Truth, add_labels, truths_of
from harness.authoring.drafting.dialogue import Dialogue
from harness.authoring.growing.aims import Aims, aims_of
from harness.authoring.growing.extension import SOURCE, Extension, Newcomer
from harness.authoring.growing.shape import Shape
from harness.authoring.wording import worded
from harness.core.case import Case, plain_tag
from harness.core.errors import MOST_FAULTS, BadInput, Fault, Faults, RunStopped
from harness.core.strict_json import as_text
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.routes import Part, Route
from harness.evaluator.pairing import Pairing
from harness.plan.plan import Plan
from harness.run.errands import Errand, run_errand
from harness.run.survey import CaseSurvey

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
        problem = "a model cannot supply this plan's images or recorded answers. Use `harness dataset add`."
        raise BadInput.at(plan.front.where(), problem)
    extension = Extension(source, out, faults)
    linted = lint_dataset(plan, source, Faults())
    aims, shape = aims_of(linted, run), Shape(plan, *_sampled(plan, source))
    writer, stopped = _Writer(plan, extension, shape, aims, list(linted.tags)), None
    try:
        run_errand(plan, "assistant", None, lambda errand: writer.write(errand, count))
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
    truths, pairing, sample = truths_of(plan), Pairing(plan), list[Case]()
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

    async def write(self, errand: Errand, count: int) -> bool:
        dialogue = Dialogue(is_embedded=self.plan.connection("assistant").provider == "local")
        most = min(_MOST_A_CALL_EMBEDDED if dialogue.is_embedded else _MOST_A_CALL, -(-count // len(KINDS)))
        system, barren = worded("generator.md", plan=self.plan), 0
        for kind in cycle(KINDS):
            before = self.kinds.total()
            if before == count or barren == _MOST_BARREN_CALLS:
                break
            wanted = min(most, count - before)
            request = self._request(kind, wanted, random.Random(dialogue.calls))
            reply = await dialogue.ask(errand, system, request, _Written, self._schema)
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
        where = f"the model's case {self.kinds.total() + len(self.problems) + self.extension.duplicates + 1}"
        try:
            parts = self.shape.fitted(given)
            record, case = self.extension.draft(Newcomer(where, self._values(parts, given, kind)))
            CaseSurvey(self.plan, faults := Faults()).add(case)
            faults.raise_errors()
        except BadInput as bad:
            self.problems.append(bad.faults[0])
        except ValueError as error:
            self.problems.append(Fault(where=where, message=f"{error}."))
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
