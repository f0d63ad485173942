"""The keys of a plan's and an evaluator prompt's front matter."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from harness.agents.kinds import AgentSettings
from harness.core.labels import meant_field
from harness.core.language import msg
from harness.core.settings import Amount, Count, KeyGroup, any_case, short_for
from harness.core.values import label
from harness.dataset.columns import loosely, reserved_path
from harness.dataset.mapping import check_keys
from harness.models.settings import Connection


def _as_list(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    return [part for item in items for part in re.split(r"\s*[,，、]\s*", str(item).strip()) if part]


def _share(value: Any) -> float:
    text = str(value).strip().replace("％", "%")
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError(msg("must be a share, such as 5% or 0.05"))
    return share


def _columns(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    for header, key in value.items():
        if not isinstance(key, str) or not key.strip():
            raise ValueError(
                msg('gives "{header}" no key. Write `header: key`, with a plain colon and a space', header)
            )
    check_keys(keys := {label(header): key.strip() for header, key in value.items()})
    return keys


def _meanings(value: Any) -> Any:
    """YAML reads the label 1 as a number."""
    if not isinstance(value, dict):
        return value
    for key, table in value.items():
        meant_field(str(key))
        if not isinstance(table, dict) or any(isinstance(each, dict | None) for each in table.values()):
            raise ValueError(
                msg("must give each key's labels their values, as in {ground_truth.x: {keep: false}}")
            )
    return {key: {label(word): meant for word, meant in table.items()} for key, table in value.items()}


def _key_of(header: str, columns: dict[str, str]) -> str | None:
    """None for a name that is a key already."""
    if any(header in (key, key.removeprefix("ground_truth.")) for key in columns.values()):
        return None
    return next((key for own, key in columns.items() if loosely(own) == loosely(header)), None)


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Share = Annotated[float, BeforeValidator(_share)]


class DatasetSettings(KeyGroup):
    path: str
    sheet: str | None = None
    encoding: str | None = None
    columns: Annotated[dict[str, str], BeforeValidator(_columns)] = Field(default_factory=dict)
    input: Names = ()
    ground_truth: Names = ()
    values: Annotated[dict[str, dict[str, Any]], BeforeValidator(_meanings)] = Field(default_factory=dict)
    sets: Names | None = None
    images: Names = ()
    image_hosts: Names = ()
    for_prompt: str | None = None

    @field_validator("input", "ground_truth", "sets", "images")
    @classmethod
    def _headers_as_keys(cls, names: tuple[str, ...] | None, info: ValidationInfo) -> tuple[str, ...] | None:
        columns = info.data.get("columns", {})
        if info.field_name == "input":  # a header never undoes what its mapping keeps from the agent
            columns = {header: key for header, key in columns.items() if not reserved_path(key)}
        return names and tuple(_key_of(name, columns) or name for name in names)

    @field_validator("values")
    @classmethod
    def _values_by_key(cls, tables: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        by_key: dict[str, Any] = {}
        for name, table in tables.items():
            key = _key_of(name, info.data.get("columns", {})) or ""
            by_key.setdefault(key if reserved_path(key)[1:] else name, {}).update(table)
        return by_key


class L1Fields(KeyGroup):
    """The verdict fields in which another platform noted L1."""

    format_compliance: str | None = None
    field_completeness: str | None = None


def _l1_fields(value: Any) -> Any:
    names = list(L1Fields.model_fields)
    if isinstance(value, dict):
        short = {"format": names[0], "fields": names[1], "completeness": names[1]}
        return {short.get(key, key): field for key, field in value.items()}
    fields = _as_list(value)
    if len(fields) > len(names):
        raise ValueError(msg("names two fields at most: format compliance, then field completeness"))
    return dict(zip(names, fields, strict=False))


class OutputSettings(KeyGroup):
    required: Names = ()
    format: Annotated[Literal["json", "loose_json", "text"], BeforeValidator(any_case)] = "json"
    l1: Annotated[L1Fields, BeforeValidator(_l1_fields)] = Field(default_factory=L1Fields)


class EvaluatorSettings(Connection):
    scores: Annotated[Literal["stated", "expected"], BeforeValidator(any_case)] = "stated"
    samples: Count = 1
    panel: dict[str, Connection] = Field(default_factory=dict)
    """By name. It is typed as a list, which plan/judges.py reads."""


class FunctionSettings(KeyGroup):
    path: str
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 10


class Settings(KeyGroup):
    dataset: Annotated[DatasetSettings, short_for("path")] | None = None
    agent: AgentSettings = Field(default_factory=AgentSettings)
    evaluator: EvaluatorSettings = Field(default_factory=EvaluatorSettings)
    assistant: Annotated[Connection, short_for("model")] | None = None
    embedder: Annotated[Connection, short_for("model")] | None = None
    functions: Annotated[FunctionSettings, short_for("path")] | None = None
    output: OutputSettings = Field(default_factory=OutputSettings)
    concurrency: Count = 8
    repeats: Count = 1
    max_unmeasured: Share = 0
    budget: Amount | None = None
    language: Annotated[Literal["en", "zh"], BeforeValidator(any_case)] | None = None
    pass_score: Share | None = None
    reuse: bool = False
    batch: bool = False
    cluster: str | None = None
    matrix: dict[str, Any] | None = None
    """A loaded plan is one of its variants, and has none."""
    rank_by: str | None = None


Seen = Literal["input", "answer", "steps", "ground_truth", "agent_prompt"]
SEEN_BY_DEFAULT: tuple[Seen, ...] = ("input", "answer", "steps", "ground_truth")


def _by_name(value: Any) -> Any:
    """A part that needs no settings may be named alone, or in a list."""
    used: dict[Any, Any] = {}
    for entry in value if isinstance(value, list) else [value]:
        used |= entry if isinstance(entry, dict) else dict.fromkeys(_as_list(entry))
    return {str(name): {} if settings is None else settings for name, settings in used.items()}


class PromptSettings(KeyGroup):
    version: str | None = None
    mode: Annotated[Literal["agent", "direct"], BeforeValidator(any_case)] = "agent"
    arguments: Names = ()
    max_calls: Count = 1
    errors: str = "errors"
    sees: Annotated[tuple[Seen, ...], BeforeValidator(_as_list)] = SEEN_BY_DEFAULT
    reason: Annotated[Literal["before", "after", "none"], BeforeValidator(any_case)] | None = None
    lists: dict[str, str] = Field(default_factory=dict)
    use: Annotated[dict[str, Any], BeforeValidator(_by_name)] = Field(default_factory=dict)
