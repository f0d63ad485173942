"""The tools of a `model` agent: how they are declared, and how its calls to them are answered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from harness.agents.agent import Agent, InputRequest, Inputs
from harness.agents.templates import RowTemplate
from harness.core.calls import Caller, Failure, Reply, Service, ToolCall
from harness.core.errors import RunStopped, suggestion
from harness.core.language import msg
from harness.core.strict_json import as_text, as_value, to_json
from harness.core.values import dig, split_path
from harness.models.chat import ChatRequest, Message, Tool, ToolResult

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
        raise ValueError(msg("agent.tools must be a list (start each tool with `- name:`), or an input key."))
    return _tools(declared, is_of_plan=True)


def case_tools(key: str, inputs: dict[str, Any]) -> tuple[AgentTool, ...]:
    """Raises ValueError."""
    declared = as_value(dig(inputs, tools_path(key, inputs)))
    if not isinstance(declared, list):
        raise ValueError(
            msg('agent.tools names the input "{key}", which must be a list of tools, or [].', key)
        )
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
            raise ValueError(msg("tool {number} has no name. Write {name, description, parameters}.", number))
        if name in tools:
            raise ValueError(msg('two tools are named "{name}". Rename one.', name))
        try:
            tools[name] = _tool(given | keys, is_of_plan=is_of_plan)
        except ValueError as error:
            raise ValueError(msg('the tool "{name}": {problem}', name, error)) from None
    return tuple(tools.values())


def _tool(keys: dict[str, Any], *, is_of_plan: bool) -> AgentTool:
    for key in keys if is_of_plan else ():
        if key not in (*_KEYS, "type", "function", "input_schema", "strict"):
            raise ValueError(msg('there is no key "{key}".{advice}', key, suggestion(str(key), _KEYS)))
    result, python = keys.get("result"), keys.get("python")
    if python is not None and not is_of_plan:
        raise ValueError(msg("a dataset cannot name a function to run. Declare this tool in the plan."))
    if python is not None and result is not None:
        raise ValueError(msg("it has both `result` and `python`. Keep one."))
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
        raise ValueError(msg("`parameters` must be a JSON schema, or lines such as `order_id: string`."))
    if "properties" not in given and given.get("type") not in ("object", "dict"):
        given = {"properties": given, "required": list(given)}
    properties, required = given.get("properties") or {}, given.get("required") or []
    if not isinstance(properties, dict) or not isinstance(required, list):
        raise ValueError(msg("in `parameters`, `properties` holds keys and `required` is a list."))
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
            raise ValueError(msg('"{kind}" is no type.{advice}', kind, suggestion(kind, _TYPES)))
        schema = ({} if kind == "any" else {"type": _TYPES[kind.lower()]}) | schema
    if isinstance(schema.get("properties"), dict):
        schema["properties"] = {str(name): _schema(inner) for name, inner in schema["properties"].items()}
    if schema.get("type") == "array":
        schema["items"] = _schema(schema.get("items"))
    return schema


class Toolbox:
    """One row's tools. A call that the agent got wrong has an error as its result, so it can try again."""

    def __init__(self, tools: Sequence[AgentTool], agent: Agent, call: Caller, inputs: Inputs) -> None:
        self._tools = by_wire_name(tools)
        self._functions, self._call, self._inputs = agent.functions, call, inputs
        self.declared = tuple(Tool(name, t.description, t.parameters) for name, t in self._tools.items())

    def has_no_result(self, call: ToolCall) -> bool:
        return call.name in self._tools and not self._tools[call.name].is_answered

    def as_declared(self, call: ToolCall, result: Any = None) -> ToolCall:
        name = self._tools[call.name].name if call.name in self._tools else call.name
        return call.model_copy(update={"name": name, "result": result})

    async def result(self, call: ToolCall) -> Any | Failure:
        arguments = {} if call.arguments is None else call.arguments
        if not (tool := self._tools.get(call.name)):
            return {"error": f"There is no tool {call.name}. The tools are: {', '.join(self._tools)}."}
        if problem := _problem(tool, arguments):
            return {"error": problem}
        if tool.python:
            return await self._run(tool, arguments)
        if not tool.template:
            return tool.result
        try:
            return tool.template.fill(
                self._inputs | arguments | {"input": self._inputs, "arguments": arguments}
            )
        except ValueError as error:
            return {"error": f"Nothing was found for these arguments: {error}"}

    async def _run(self, tool: AgentTool, arguments: dict[str, Any]) -> Any | Failure:
        outcome = await self._call("tool", self._functions[tool.name], InputRequest({}, to_json(arguments)))
        if isinstance(outcome, Failure):
            return Failure(
                code=outcome.code,
                message=msg('the tool "{name}" failed: {problem}', tool.name, outcome.message),
            )
        return as_value(outcome.text)


def _problem(tool: AgentTool, arguments: Any) -> str | None:
    if not isinstance(arguments, dict):
        return "The arguments must be a JSON object."
    if missing := [name for name in tool.parameters["required"] if name not in arguments]:
        return f"These arguments are missing: {', '.join(map(str, missing))}."
    if unknown := [name for name in arguments if name not in tool.properties]:
        return f"These arguments are unknown: {', '.join(unknown)}."
    return None


_NO_RESULT = {"status": "accepted"}


@dataclass
class Steps:
    call: Caller
    service: Service
    toolbox: Toolbox
    most: int
    _history: list[Message] = field(default_factory=list)

    async def turn(self, opening: ChatRequest) -> Reply | Failure:
        self._history += opening.messages
        calls: list[ToolCall] = []
        for step in range(1, self.most + 1):
            request = replace(opening, messages=tuple(self._history), tools=self.toolbox.declared)
            if isinstance(reply := await self._step(request), Failure):
                return reply
            self._history.append(reply)
            is_answer = not reply.tool_calls or any(map(self.toolbox.has_no_result, reply.tool_calls))
            for call in reply.tool_calls:
                is_run = not self.toolbox.has_no_result(call) and (is_answer or step < self.most)
                if isinstance(result := await self.toolbox.result(call) if is_run else None, Failure):
                    return result
                self._history.append(ToolResult(call, as_text(_NO_RESULT if result is None else result)))
                calls.append(self.toolbox.as_declared(call, result))
            if is_answer:
                text = _as_answer(calls[-len(reply.tool_calls) :]) if reply.tool_calls else reply.text
                return Reply(text=text, stop=reply.stop, tool_calls=tuple(calls), steps=step)
        return Reply(stop="too_many_steps", tool_calls=tuple(calls), steps=self.most)

    async def _step(self, request: ChatRequest) -> Reply | Failure:
        outcome = await self.call("step", self.service, request)
        if isinstance(outcome, Failure) and outcome.code == "NO_TOOLS":
            raise RunStopped(msg("the agent has tools, but {problem} Turn them on there.", outcome.message))
        return outcome


def _as_answer(calls: list[ToolCall]) -> str:
    return to_json([{"name": call.name, "arguments": call.as_json()["arguments"]} for call in calls])
