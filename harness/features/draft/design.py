"""All that the model may say of an evaluation. Code makes the files from it."""

import re
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from harness.core.strict_json import to_json
from harness.core.templates import Templates
from harness.dataset.columns import known_name
from harness.plan.prompts import Schema, parse_output_schema

Blankable = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class CaseKey(Part):
    name: str = Field(min_length=1)
    type: Literal["text", "number", "boolean", "list", "json"]


def _not_reserved(key: CaseKey) -> CaseKey:
    if known_name(key.name) not in (None, "id"):
        raise ValueError(f'"{key.name}" is reserved, so choose another name')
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
    rules: list[Rule] = []
    rubrics: list[Rubric] = []
    metrics: list[Metric] = Field(min_length=1)
    errors: list[ErrorCode] = []

    @property
    def is_judged(self) -> bool:
        return bool(self.rubrics) or any(not rule.check.strip() for rule in self.rules)


def design_schema() -> Schema:
    """Without `$ref`s, which not every provider takes."""
    return parse_output_schema(to_json(Design.model_json_schema())) or {}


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


def plan_text(keys: dict[str, Any], design: Design) -> str:
    front = yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=1000)
    return f"---\n{front}---\n" + say(f"plan.{design.language}", design=design)


def evaluator_text(design: Design) -> str:
    return _JINJA_MARK.sub("{{ '{' }}", say(f"evaluator.{design.language}", design=design))
