"""One row's calls. They only fill the journal: scoring reads it afterwards."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from harness.core.calls import Failure, JournalledCaller, Reply, Service, ToolCall
from harness.core.case import Case
from harness.core.result import Answer
from harness.evaluator.messages import Messages
from harness.models.chat import ChatRequest, Message, Tool, ToolResult, UserMessage
from harness.plan.plan import Plan
from harness.scoring.answers import read_answer
from harness.verdicts.asking import Ask
from harness.verdicts.reading import read_verdict, salvage_verdict
from harness.verdicts.shape import VerdictShape

_JSON_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_NEVER_SPOKE = Failure(
    code="REFUSED_REQUEST",
    message="it said nothing to the agent. A dialogue needs a model and a server that call tools.",
)


AskAgent = Callable[[dict[str, Any]], Awaitable[list[Reply] | Failure]]
"""Takes the input keys that the evaluator sets, and gives all the agent's turns so far."""


@dataclass(frozen=True)
class Row:
    case: Case
    call: JournalledCaller
    ask_agent: AskAgent
    is_answer_fixed: bool = False
    """A recorded, reused or scripted answer cannot follow the evaluator's arguments."""
    images: tuple[str, ...] = ()
    """The case's, from `Store.image_urls`."""


class Evaluator:
    def __init__(self, plan: Plan, service: Service, *, explains: bool = False) -> None:
        self._plan = plan
        self._settings = plan.prompt.settings
        self._service = service
        self._shape = VerdictShape(plan, explains=explains)
        self._messages = Messages(plan, self._shape)

    async def evaluate(self, row: Row) -> Failure | None:
        """A Failure where the evaluator would not speak in a dialogue, which no stored reply shows."""
        if self._settings.mode == "direct" or (row.is_answer_fixed and self._settings.arguments):
            await self._directly(row)
            return None
        is_dialogue = self._plan.leads_dialogue
        task = self._messages.say("play_user" if is_dialogue else "call_first")
        opening = f"{self._messages.row(row.case)}\n\n{task}"
        request = ChatRequest(
            self._plan.prompt.text, (UserMessage(opening, row.images),), (self._tool(row.case),)
        )
        turn = await row.call("tool_turn", self._service, request)
        if isinstance(turn, Reply) and turn.tool_calls:
            return await self._with_tool(row, request, turn)
        if isinstance(turn, Reply) or turn.code == "NO_TOOLS":
            if is_dialogue:
                return _NEVER_SPOKE
            await self._directly(row)
        elif not self._settings.arguments:
            await row.ask_agent({})  # what code computes needs no evaluator
        return None

    async def _directly(self, row: Row) -> None:
        if not isinstance(turns := await row.ask_agent({}), Failure):
            await self.judge(row, read_answer(turns, self._plan.settings.output.format))

    async def judge(self, row: Row, answer: Answer) -> None:
        """Asks for a verdict on an answer that is already at hand."""
        text = f"{self._messages.row(row.case)}\n\n{self._messages.answer(row.case, answer)}"
        await self._ask_for_verdict(row, [UserMessage(text, row.images)], (), answer)

    async def _with_tool(self, row: Row, opening: ChatRequest, turn: Reply) -> Failure | None:
        history = list(opening.messages)
        answer: Answer | None = None
        calls_left = self._settings.max_calls
        while turn.tool_calls:
            history.append(turn)
            for call in turn.tool_calls:
                said = self._said(row.case, call, is_first=not answer)
                if calls_left <= 0 or said is None:
                    refusal = "no_call_left" if calls_left <= 0 else "say_something"
                    history.append(ToolResult(call, self._messages.say(refusal)))
                elif isinstance(turns := await row.ask_agent(said), Failure):
                    return None
                else:
                    seen = len(answer.turns) if answer else 0
                    answer = read_answer(turns, self._plan.settings.output.format)
                    history.append(ToolResult(call, self._messages.answer(row.case, answer, seen)))
                calls_left = 0 if answer and answer.format_fault == "too_many_steps" else calls_left - 1
            if calls_left <= 0 or row.is_answer_fixed:
                break
            request = ChatRequest(opening.system, tuple(history), opening.tools)
            if isinstance(outcome := await row.call("tool_turn", self._service, request), Failure):
                return None
            turn = outcome
        else:
            history += [turn, UserMessage(self._messages.say("verdict_now"))]
        if not answer:
            return _NEVER_SPOKE
        await self._ask_for_verdict(row, history, opening.tools, answer)
        return None

    async def _ask_for_verdict(
        self, row: Row, history: list[Message], tools: tuple[Tool, ...], answer: Answer
    ) -> None:
        outcome = await Ask(
            ChatRequest(self._plan.prompt.text, tuple(history), tools, self._shape.wire_schema),
            read=lambda reply: read_verdict(reply, self._shape, answer),
            salvage=lambda reply: salvage_verdict(reply, self._shape, answer),
            again=lambda problem: self._messages.say("again", problem=problem),
            no_call=self._messages.say("no_call_left"),
        ).of(self._service, row.call, "verdict")
        if isinstance(outcome, Failure) and outcome.code == "NO_TOOLS" and tools:
            await self.judge(row, answer)  # the server has tools, but cannot turn them off

    def _tool(self, case: Case) -> Tool:
        types = {
            name: _JSON_TYPES.get(type(case.input.get(name)), "string") for name in self._settings.arguments
        }
        properties = {
            name: {"type": kind, "items": {}} if kind == "array" else {"type": kind}
            for name, kind in types.items()
        }
        parameters = {"type": "object", "properties": properties, "additionalProperties": False}
        parameters |= {"required": list(properties)} if self._plan.leads_dialogue else {}
        return Tool(self._plan.settings.agent.tool_name, self._messages.say("tool"), parameters)

    def _said(self, case: Case, call: ToolCall, *, is_first: bool) -> dict[str, Any] | None:
        """None for a turn of a dialogue in which nothing is said. The case's own words may open one."""
        given = call.arguments if isinstance(call.arguments, dict) else {}
        if not self._plan.leads_dialogue:
            return {name: given[name] for name in self._settings.arguments if name in given}
        given = (case.input if is_first else {}) | {k: v for k, v in given.items() if v not in (None, "")}
        return {name: given[name] for name in self._settings.arguments if name in given} or None
