"""The tools of a `model` agent, as a plan or a case declares them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.core.errors import suggestion
from harness.core.strict_json import as_value
from harness.core.values import dig, split_path
from harness.plan.row_templates import RowTemplate

_KEYS = ("name", "description", "parameters", "result", "python")
_TYPES = {
    **{name: name for name in ("object", "array", "string", "integer", "number", "boolean", "null")},
    "dict": "object",
    "list": "array",
    "tuple": "array",
    "str": "string",
    "text": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
}
_LONGEST_NAME = 64


@dataclass(frozen=True)
class AgentTool:
    name: str
    description: str
    parameters: dict[str, Any]
    result: Any = None
    template: RowTemplate | None = field(default=None, compare=False)
    """`result`, where the plan wrote it. A case's text is never a template."""
    python: str | None = None

    @property
    def properties(self) -> dict[str, Any]:
        return dict(self.parameters["properties"])

    @property
    def is_answered(self) -> bool:
        return self.result is not None or self.python is not None


def plan_tools(declared: Any) -> tuple[AgentTool, ...]:
    """Empty where `agent.tools` names an input key. Raises ValueError."""
    if declared is None or isinstance(declared, str):
        return ()
    if not isinstance(declared, list):
        raise ValueError("agent.tools must be a list (start each tool with `- name:`), or an input key.")
    return _tools(declared, is_of_plan=True)


def case_tools(key: str, inputs: dict[str, Any]) -> tuple[AgentTool, ...]:
    """Raises ValueError."""
    declared = as_value(dig(inputs, tools_path(key, inputs)))
    if not isinstance(declared, list):
        raise ValueError(f'agent.tools names the input "{key}", which must be a list of tools, or [].')
    return _tools(declared, is_of_plan=False)


def tools_path(key: str, inputs: dict[str, Any]) -> tuple[str, ...]:
    """`input.tools` is the key `tools`, unless the case has a key that is itself named `input`."""
    path = split_path(key.strip())
    return path[1:] if path[:1] == ("input",) and "input" not in inputs else path


def by_wire_name(tools: Sequence[AgentTool]) -> dict[str, AgentTool]:
    """Providers take only ASCII letters, digits, `_` and `-` in a name."""
    safe = {tool.name: re.sub(r"[^A-Za-z0-9_-]", "_", tool.name)[:_LONGEST_NAME] for tool in tools}
    named: dict[str, AgentTool] = {}
    for number, tool in enumerate(tools, 1):
        name = safe[tool.name] if safe[tool.name].strip("_") else f"tool_{number}"
        is_taken = name != tool.name and (name in named or name in safe)
        named[f"{name[: _LONGEST_NAME - 5]}_{number}" if is_taken else name] = tool
    return named


def _tools(declared: list[Any], *, is_of_plan: bool) -> tuple[AgentTool, ...]:
    tools: dict[str, AgentTool] = {}
    for number, given in enumerate(declared, 1):
        keys = given.get("function", given) if isinstance(given, dict) else None
        if not isinstance(keys, dict) or not isinstance(name := keys.get("name"), str) or not name.strip():
            raise ValueError(f"tool {number} has no name. Write {{name, description, parameters}}.")
        if name in tools:
            raise ValueError(f'two tools are named "{name}". Rename one.')
        try:
            tools[name] = _tool(given | keys, is_of_plan=is_of_plan)
        except ValueError as error:
            raise ValueError(f'the tool "{name}": {error}') from None
    return tuple(tools.values())


def _tool(keys: dict[str, Any], *, is_of_plan: bool) -> AgentTool:
    for key in keys if is_of_plan else ():
        if key not in (*_KEYS, "type", "function", "input_schema", "strict"):
            raise ValueError(f'there is no key "{key}".{suggestion(str(key), _KEYS)}')
    result, python = keys.get("result"), keys.get("python")
    if python is not None and not is_of_plan:
        raise ValueError("a dataset cannot name a function to run. Declare this tool in the plan.")
    if python is not None and result is not None:
        raise ValueError("it has both `result` and `python`. Keep one.")
    return AgentTool(
        name=keys["name"],
        description=str(keys.get("description") or ""),
        parameters=_parameters(keys.get("parameters", keys.get("input_schema")) or {}),
        result=result,
        template=RowTemplate(result) if is_of_plan and result is not None else None,
        python=None if python is None else str(python),
    )


def _parameters(given: Any) -> dict[str, Any]:
    """A JSON schema, or for short its properties alone, all of them required."""
    if not isinstance(given, dict):
        raise ValueError("`parameters` must be a JSON schema, or lines such as `order_id: string`.")
    if "properties" not in given and given.get("type") not in ("object", "dict"):
        given = {"properties": given, "required": list(given)}
    properties, required = given.get("properties") or {}, given.get("required") or []
    if not isinstance(properties, dict) or not isinstance(required, list):
        raise ValueError("in `parameters`, `properties` holds keys and `required` is a list.")
    return {**_schema(given | {"properties": properties, "required": required}), "type": "object"}


def _schema(given: Any) -> Any:
    """With JSON's names for Python's types, which datasets often have and providers refuse."""
    if isinstance(given, str):
        return _schema({"type": given}) if given in _TYPES else {"type": "string", "description": given}
    if not isinstance(given, dict):
        return {} if given is None else given
    schema = dict(given)
    if isinstance(kind := schema.get("type"), str):
        del schema["type"]
        if kind != "any" and kind.lower() not in _TYPES:
            raise ValueError(f'"{kind}" is no type.{suggestion(kind, _TYPES)}')
        schema = ({} if kind == "any" else {"type": _TYPES[kind.lower()]}) | schema
    if isinstance(schema.get("properties"), dict):
        schema["properties"] = {str(name): _schema(inner) for name, inner in schema["properties"].items()}
    if schema.get("type") == "array":
        schema["items"] = _schema(schema.get("items"))
    return schema
