"""All that the model may say of an evaluation. Code makes the files from it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from harness.core.strict_json import to_json
from harness.dataset.names import known_name
from harness.plan.output_schema import Schema, parse_output_schema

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
