"""Answers the tool calls of a `model` agent."""

from typing import Any

from harness.agents.agent import Agent, InputRequest, Inputs
from harness.core.calls import Caller, Failure, ToolCall
from harness.core.strict_json import as_value, to_json
from harness.models.chat import Tool
from harness.plan.plan import Plan
from harness.plan.tools import AgentTool, by_wire_name, case_tools


class Toolbox:
    """One row's tools. A call that the agent got wrong has an error as its result, so it can try again."""

    def __init__(self, plan: Plan, agent: Agent, call: Caller, inputs: Inputs) -> None:
        key = plan.settings.agent.tools
        self._tools = by_wire_name(case_tools(key, inputs) if isinstance(key, str) else plan.tools)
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
            return Failure(code=outcome.code, message=f'the tool "{tool.name}" failed: {outcome.message}')
        return as_value(outcome.text)


def _problem(tool: AgentTool, arguments: Any) -> str | None:
    if not isinstance(arguments, dict):
        return "The arguments must be a JSON object."
    if missing := [name for name in tool.parameters["required"] if name not in arguments]:
        return f"These arguments are missing: {', '.join(map(str, missing))}."
    if unknown := [name for name in arguments if name not in tool.properties]:
        return f"These arguments are unknown: {', '.join(unknown)}."
    return None
