"""One turn of a `model` agent: its steps, until it calls no more tools."""

from dataclasses import dataclass, field, replace

from harness.agents.toolbox import Toolbox
from harness.core.calls import Caller, Failure, Reply, Service, ToolCall
from harness.core.errors import RunStopped
from harness.core.strict_json import as_text, to_json
from harness.models.chat import ChatRequest, Message, ToolResult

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
            raise RunStopped(f"the agent has tools, but {outcome.message} Turn them on there.")
        return outcome


def _as_answer(calls: list[ToolCall]) -> str:
    return to_json([{"name": call.name, "arguments": call.as_json()["arguments"]} for call in calls])
