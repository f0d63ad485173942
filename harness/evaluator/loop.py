"""One row's calls. They only fill the journal: scoring reads it afterwards."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from harness.core.calls import Caller, Failure, Reply, Service, ToolCall
from harness.core.case import Case
from harness.core.result import Answer, Verdict
from harness.evaluator.answers import read_answer
from harness.evaluator.judgement import has_no_try_left
from harness.evaluator.messages import Messages
from harness.evaluator.verdict_shape import VerdictShape
from harness.evaluator.verdicts import read_verdict
from harness.models.chat import ChatRequest, Message, Tool, ToolResult, UserMessage
from harness.plan.plan import Plan

_JSON_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


@dataclass(frozen=True)
class Row:
    case: Case
    call: Caller
    ask_agent: Callable[[dict[str, Any]], Awaitable[Reply | Failure]]
    is_answer_fixed: bool = False
    """A recorded or reused answer cannot follow the evaluator's arguments."""
    images: tuple[str, ...] = ()
    """The case's, from `Store.image_urls`."""


class Evaluator:
    def __init__(self, plan: Plan, service: Service, *, explains: bool = False) -> None:
        self._plan = plan
        self._settings = plan.prompt.settings
        self._service = service
        self._shape = VerdictShape(plan, explains=explains)
        self._messages = Messages(plan, self._shape)

    async def evaluate(self, row: Row) -> None:
        if self._settings.mode == "direct" or (row.is_answer_fixed and self._settings.arguments):
            await self._directly(row)
            return
        opening = f"{self._messages.row(row.case)}\n\n{self._messages.say('call_first')}"
        request = ChatRequest(
            self._plan.prompt.text, (UserMessage(opening, row.images),), (self._tool(row.case),)
        )
        turn = await row.call("tool_turn", self._service, request)
        if isinstance(turn, Reply) and turn.tool_calls:
            await self._with_tool(row, request, turn)
        elif isinstance(turn, Reply) or turn.code == "NO_TOOLS":
            await self._directly(row)
        elif not self._settings.arguments:
            await row.ask_agent(row.case.input)  # what code computes needs no evaluator

    async def _directly(self, row: Row) -> None:
        if isinstance(reply := await row.ask_agent(row.case.input), Reply):
            await self.judge(row, read_answer([reply], self._plan.settings.output.format))

    async def judge(self, row: Row, answer: Answer) -> None:
        """Asks for a verdict on an answer that is already at hand."""
        text = f"{self._messages.row(row.case)}\n\n{self._messages.answer(row.case, answer)}"
        await self._ask_for_verdict(row, [UserMessage(text, row.images)], (), answer)

    async def _with_tool(self, row: Row, opening: ChatRequest, turn: Reply) -> None:
        history = list(opening.messages)
        replies: list[Reply] = []
        while turn.tool_calls:
            history.append(turn)
            for call in turn.tool_calls:
                if len(replies) >= self._settings.max_calls:
                    history.append(ToolResult(call, self._messages.say("no_call_left")))
                    continue
                if isinstance(reply := await row.ask_agent(self._inputs(row.case, call)), Failure):
                    return
                replies.append(reply)
                answer = read_answer(replies, self._plan.settings.output.format)
                history.append(ToolResult(call, self._messages.answer(row.case, answer)))
            if len(replies) >= self._settings.max_calls or row.is_answer_fixed:
                break
            request = ChatRequest(opening.system, tuple(history), opening.tools)
            if isinstance(outcome := await row.call("tool_turn", self._service, request), Failure):
                return
            turn = outcome
        else:
            history += [turn, UserMessage(self._messages.say("verdict_now"))]
        await self._ask_for_verdict(row, history, opening.tools, answer)

    async def _ask_for_verdict(
        self, row: Row, history: list[Message], tools: tuple[Tool, ...], answer: Answer
    ) -> None:
        replies: list[Reply] = []
        while not replies or not has_no_try_left(replies):
            request = ChatRequest(self._plan.prompt.text, tuple(history), tools, self._shape.wire_schema)
            if isinstance(reply := await row.call("verdict", self._service, request), Failure):
                if reply.code == "NO_TOOLS" and tools:  # the server has tools, but cannot turn them off
                    await self.judge(row, answer)
                return
            if isinstance(reading := read_verdict(reply, self._shape, answer), Verdict):
                return
            replies.append(reply)
            # A server may ignore that the tool is off, and then refuse a history with a call unanswered.
            unanswered = [ToolResult(call, self._messages.say("no_call_left")) for call in reply.tool_calls]
            history += [reply, *unanswered, UserMessage(self._messages.say("again", problem=reading.problem))]

    def _tool(self, case: Case) -> Tool:
        types = {
            name: _JSON_TYPES.get(type(case.input.get(name)), "string") for name in self._settings.arguments
        }
        properties = {
            name: {"type": kind, "items": {}} if kind == "array" else {"type": kind}
            for name, kind in types.items()
        }
        parameters = {"type": "object", "properties": properties, "additionalProperties": False}
        return Tool(self._plan.settings.agent.tool_name, self._messages.say("tool"), parameters)

    def _inputs(self, case: Case, call: ToolCall) -> dict[str, Any]:
        given = call.arguments if isinstance(call.arguments, dict) else {}
        return case.input | {name: given[name] for name in self._settings.arguments if name in given}
