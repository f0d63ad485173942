"""All that the model may say of an evaluation and its cases. Code makes the files from it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.language import msg
from harness.core.strict_json import parse_json, to_json
from harness.core.templates import Templates
from harness.dataset.cases import DatasetSource
from harness.dataset.columns import known_name
from harness.dataset.records import Records
from harness.features.curate.write import write_dataset
from harness.plan.prompts import Schema, parse_output_schema

Blankable = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class CaseKey(Part):
    name: str = Field(min_length=1)
    type: Literal["text", "number", "boolean", "list", "json"]


def _not_reserved(key: CaseKey) -> CaseKey:
    if known_name(key.name) not in (None, "id"):
        raise ValueError(msg('"{name}" is reserved, so choose another name', key.name))
    return key


class Rule(Part):
    name: str
    requirement: str
    check: Blankable = ""
    error: Blankable = ""


class Level(Part):
    level: int
    description: str


class Rubric(Part):
    name: str
    levels: list[Level]
    pass_level: int | None = None


class Checklist(Part):
    name: str
    question: str
    items: list[str]


class Setting(Part):
    name: str
    check: str


class Used(Part):
    """A part of the library."""

    name: str
    settings: list[Setting] = []


class Metric(Part):
    name: str
    measure: str
    target: Blankable = ""


class ErrorCode(Part):
    code: str
    meaning: str


class Design(Part):
    # In the order in which a model should decide: a metric comes after what it names.
    language: Literal["en", "zh"]
    title: str
    goal: str
    inputs: list[Annotated[CaseKey, AfterValidator(_not_reserved)]]
    answer_format: Literal["json", "text"]
    answer_fields: list[str] = []
    labels: list[CaseKey] = []
    use: list[Used] = []
    rules: list[Rule] = []
    rubrics: list[Rubric] = []
    checklists: list[Checklist] = []
    metrics: list[Metric] = Field(min_length=1)
    errors: list[ErrorCode] = []

    @property
    def is_judged(self) -> bool:
        return bool(self.use or self.rubrics or self.checklists) or any(
            not rule.check.strip() for rule in self.rules
        )


def design_schema(shape: type[Design] = Design) -> Schema:
    """Without `$ref`s, which not every provider takes."""
    return parse_output_schema(to_json(shape.model_json_schema())) or {}


_BLOCK_MARK = re.compile(r"^(?=[#＃`~])")
_JINJA_MARK = re.compile(r"\{(?=[{%#])")


def _line(text: str) -> str:
    return " ".join(text.split()).replace("<!--", "&lt;!--")


def _paragraph(text: str) -> str:
    return _BLOCK_MARK.sub(r"\\", _line(text))


def _cell(text: str) -> str:
    return _line(text).replace("`", "'").replace("|", r"\|")


def _code(text: str) -> str:
    code = " ".join(text.strip().splitlines())
    if re.fullmatch(r"`[^`]*`", code):
        code = code[1:-1]
    # Both keep their meaning inside a Check's quotes, which is the only place where they can stand.
    code = code.replace("`", r"\x60").replace("<!--", r"<\x21--").replace(r"\|", r"\\|")
    return f"`{code}`" if code else ""


_TEMPLATES = Templates(
    "harness.features.draft", line=_line, paragraph=_paragraph, cell=_cell, code=_code, json=to_json
)


def say(template: str, **names: Any) -> str:
    return _TEMPLATES.render(f"{template}.md", **names)


def _front_matter(keys: dict[str, Any]) -> str:
    return f"---\n{yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=1000)}---\n"


def plan_text(keys: dict[str, Any], design: Design) -> str:
    return _front_matter(keys) + say(f"plan.{design.language}", design=design)


def evaluator_text(design: Design) -> str:
    use = {part.name: {each.name: each.check for each in part.settings} for part in design.use}
    keys = {"version": 1, "mode": "agent"} | ({"use": use} if use else {})
    body = _JINJA_MARK.sub("{{ '{' }}", say(f"evaluator.{design.language}", design=design))
    return _front_matter(keys) + body


_TEXT = {"type": "string"}
_SCHEMAS: dict[str, Schema] = {
    "text": _TEXT,
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "list": {"type": "array", "items": _TEXT},
    "json": _TEXT,  # structured output takes no object of unknown keys
}


class Proposal(Part):
    input: dict[str, Any] = Field(min_length=1)
    evidence: str = ""
    ground_truth: dict[str, Any] = Field(default_factory=dict)
    tags: tuple[str, ...] = ()


class Proposals(Part):
    cases: list[Proposal] = Field(min_length=1)


def cases_schema(design: Design) -> Schema:
    labels = {"ground_truth": _schema_of(design.labels)} if design.labels else {}
    fields = {"input": _schema_of(design.inputs), "evidence": _TEXT, **labels, "tags": _SCHEMAS["list"]}
    return object_of({"cases": {"type": "array", "items": object_of(fields)}})


def _schema_of(keys: Sequence[CaseKey]) -> Schema:
    return object_of({key.name: _SCHEMAS[key.type] for key in keys})


def object_of(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties}


def questions(cases: Iterable[Proposal], design: Design) -> list[dict[str, Any]]:
    """Each case's `system.question`."""
    return [_question(number, case, design) for number, case in enumerate(cases, 1)]


def _question(number: int, case: Proposal, design: Design) -> dict[str, Any]:
    question = {"sample_id": number, **_declared(case.input, design.inputs), "tags": case.tags}
    metadata: dict[str, Any] = {"evidence": case.evidence}
    if labels := _declared(case.ground_truth, design.labels):
        question["ground_truth"] = labels
        metadata["model_labelled"] = list(labels)
    return question | {"metadata": metadata}


def _declared(values: dict[str, Any], keys: Sequence[CaseKey]) -> dict[str, Any]:
    return {key.name: _typed(values[key.name], key) for key in keys if values.get(key.name) is not None}


def _typed(value: Any, key: CaseKey) -> Any:
    if key.type == "json" and isinstance(value, str):
        with suppress(ValueError):
            return parse_json(value)
    return value


def sheet_to_label(cases: Sequence[dict[str, Any]]) -> bytes:
    """The workbook that `dataset unpack` would write. Raises RunStopped."""
    with TemporaryDirectory() as folder:
        lines, sheet, faults = Path(folder, "cases.jsonl"), Path(folder, "cases.xlsx"), Faults()
        lines.write_text("".join(f"{to_json(case)}\n" for case in cases), encoding="utf-8")
        try:
            records = Records(DatasetSource(lines, lines.name), faults)
            write_dataset(records, records, sheet, faults, is_flat=True)
        except BadInput as bad:
            raise RunStopped(
                msg("the model's cases cannot be kept: {problem}", bad.faults[0].message)
            ) from None
        return sheet.read_bytes()
