"""The reference for plans, evaluator prompts and Checks: the code's own names, with a description of each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from harness.agents.kinds import KINDS
from harness.checks.functions import METHODS, functions
from harness.checks.syntax import ROW_NAMES
from harness.core.calls import FailureCode
from harness.core.result import RUNTIME_CODES
from harness.core.strict_json import as_text
from harness.core.templates import Templates
from harness.metrics.measures import measures
from harness.models.providers import providers
from harness.models.settings import Connection
from harness.plan import requirements, source
from harness.plan.body import SCHEMA_HEADINGS
from harness.plan.front_matter import _model_in
from harness.plan.library import shipped
from harness.plan.load import _ERRORS, _GOAL_HEADINGS, _template_names
from harness.plan.markdown import TableFormat
from harness.plan.metric_table import _METRICS
from harness.plan.rules import _RULES
from harness.plan.settings import PromptSettings, Settings


@dataclass(frozen=True)
class Key:
    choices: tuple[str, ...]
    default: str


def inventory() -> dict[str, Any]:
    """Each group that has descriptions is a collection of their names."""
    dataset = {"cases": requirements._CASES, "at least": requirements._AT_LEAST}
    tables = (_METRICS, _ERRORS, TableFormat("Dataset", requirements._HEADINGS, dataset, ()), _RULES)
    return {
        "plan_keys": dict(_keys(Settings, "", ())) | {source.KEY: Key((), "")},
        "model_keys": dict(_keys(Connection, "", ())),
        "prompt_keys": dict(_keys(PromptSettings, "", ())),
        "template_names": list(_template_names(Settings())),
        "measures": measures(),
        "names": ROW_NAMES,
        "functions": _functions_by_description(),
        "methods": {kind.__name__: sorted(methods) for kind, methods in METHODS.items()},
        "codes": RUNTIME_CODES,
        "causes": (
            *get_args(FailureCode),
            "UNREADABLE_VERDICT",
            "TOO_MANY_ITEMS",
            "CHECK_STOPPED",
            "SCORER_FAILED",
            "NOT_COMPUTED",
            "NO_VERDICT",
        ),
        "headings": {"Goal": _GOAL_HEADINGS, "Output schema": SCHEMA_HEADINGS},
        "tables": tables,
        "library": shipped(),
    }


def _functions_by_description() -> dict[str, list[str]]:
    alike: dict[str, list[str]] = {}
    for name, each in functions().items():
        alike.setdefault(each.description, []).append(name)
    return alike


def _keys(
    model: type[BaseModel], prefix: str, listed_elsewhere: Collection[str]
) -> Iterator[tuple[str, Key]]:
    for name, field in model.model_fields.items():
        if name not in listed_elsewhere:
            yield f"{prefix}{name}", Key(_choices(field.annotation), _default(field))
            if inner := _model_in(field.annotation):
                shared = Connection.model_fields if issubclass(inner, Connection) else ()
                yield from _keys(inner, f"{prefix}{name}.", shared)


def _choices(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for inner in get_args(annotation) for choice in _choices(inner))


def _default(field: FieldInfo) -> str:
    return as_text(field.default) if isinstance(field.default, str | int | float) else ""


PARTS = ("opening", "plan", "measures", "prompt", "library", "checks", "errors", "spellings")


def descriptions() -> dict[str, dict[str, str]]:
    text = files(__package__).joinpath("templates/descriptions.yaml").read_text(encoding="utf-8")
    forms = (f"`{name}/ID`" + f" ({each.about})" * bool(each.about) for name, each in providers().items())
    text = text.replace("$providers", ", ".join(forms)).replace("$kinds", ", ".join(f"`{k}`" for k in KINDS))
    described: dict[str, dict[str, str]] = yaml.load(text, yaml.BaseLoader)
    for kind in KINDS.values():
        described["plan_keys"] |= {f"agent.{key}": about for key, about in kind.about.items()}
    return described


def reference(parts: Sequence[str] = PARTS) -> str:
    """As Markdown."""
    templates = Templates(
        "harness.features.workspace", text=as_text, codes=lambda names: ", ".join(f"`{n}`" for n in names)
    )
    names = {**inventory(), "about": descriptions()}
    return "\n".join(templates.render(f"{part}.md", **names) for part in parts)
