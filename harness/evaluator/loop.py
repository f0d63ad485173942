"""One row's calls. They only fill the journal: scoring reads it afterwards."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from harness.core.calls import (
    SOLE_JUDGE,
    Exchange,
    Failure,
    JournalledCaller,
    Parked,
    Reply,
    Service,
    ToolCall,
    verdict_purpose,
)
from harness.core.case import Case
from harness.core.language import msg
from harness.core.result import Answer
from harness.evaluator.messages import Messages
from harness.models.chat import ChatRequest, Tool, ToolResult, UserMessage
from harness.plan.judges import Judge
from harness.plan.plan import Plan, Role
from harness.scoring.answers import read_answer
from harness.verdicts.asking import Ask
from harness.verdicts.expected import ALTERNATIVES
from harness.verdicts.judgement import Judgement, row_judgement
from harness.verdicts.questions import Question, Questions, RowQuestions
from harness.verdicts.reading import read_verdict, salvage_verdict

_JSON_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_NEVER_SPOKE = Failure(
    code="REFUSED_REQUEST",
    message=msg("it said nothing to the agent. A dialogue needs a model and a server that call tools."),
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
    def __init__(self, plan: Plan, services: Mapping[Role, Service], *, explains: bool = False) -> None:
        self._plan = plan
        self._settings = plan.prompt.settings
        self._services = services
        self._questions = Questions(plan, explains=explains)
        self._messages = Messages(plan)
        self._top_logprobs = ALTERNATIVES if plan.settings.evaluator.scores == "expected" else 0

    async def evaluate(self, row: Row) -> Failure | None:
        """A Failure where the evaluator would not speak in a dialogue, which no stored reply shows."""
        questions = self._questions.of(row.case, None)
        is_of_use = (
            not row.is_answer_fixed if self._settings.arguments else not questions.whole.shape.is_empty
        )
        if not (self._plan.has_tool_turn and is_of_use):
            await self._directly(row)
            return None
        opening = UserMessage(self._messages.opening(row.case, questions), self._images(row))
        request = ChatRequest(self._messages.system, (opening,), (self._tool(row.case),))
        turn = await row.call("tool_turn", self._services["evaluator"], request)
        if isinstance(turn, Reply) and turn.tool_calls:
            return await self._with_tool(row, request, turn)
        if isinstance(turn, Reply) or turn.code == "NO_TOOLS":
            if self._plan.leads_dialogue:
                return _NEVER_SPOKE
            await self._directly(row)
        elif not self._settings.arguments:
            await row.ask_agent({})  # what code computes needs no evaluator
        return None

    async def _directly(self, row: Row) -> None:
        if not isinstance(turns := await row.ask_agent({}), Failure):
            await self.judge(row, read_answer(turns, self._plan.settings.output.format))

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
                    questions = self._questions.of(row.case, answer)
                    history.append(
                        ToolResult(call, self._messages.tool_result(row.case, answer, seen, questions))
                    )
                calls_left = 0 if answer and answer.format_fault == "too_many_steps" else calls_left - 1
            if calls_left <= 0 or row.is_answer_fixed:
                break
            request = replace(opening, messages=tuple(history))
            if isinstance(
                outcome := await row.call("tool_turn", self._services["evaluator"], request), Failure
            ):
                return None
            turn = outcome
        else:
            history += [turn, UserMessage(self._messages.say("verdict_now"))]
        if not answer:
            return _NEVER_SPOKE
        await self.judge(row, answer, replace(opening, messages=tuple(history)))
        return None

    async def judge(self, row: Row, answer: Answer, so_far: ChatRequest | None = None) -> None:
        """Puts each question to each judge. In `so_far`, a sole judge has called the agent."""
        questions, parked = self._questions.of(row.case, answer), None
        for judge in self._plan.judges:
            for question in questions.asked:
                ask = partial(self._ask, row, answer, judge, question)
                alone = partial(self._request, row, answer, questions, question)
                try:
                    if so_far and judge.name == SOLE_JUDGE and not question.checklist:
                        failure = await ask(so_far)
                        if failure and failure.code == "NO_TOOLS":  # the server cannot turn its tools off
                            failure = await ask(alone())
                    else:
                        failure = await ask(alone())
                except Parked as waiting:  # the other questions go in the same batch
                    failure, parked = None, waiting
                if failure:
                    break
        if parked:
            raise parked

    async def _ask(
        self, row: Row, answer: Answer, judge: Judge, question: Question, request: ChatRequest
    ) -> Failure | None:
        shape = question.shape
        schema = shape.grammar if judge.is_embedded and self._plan.prompt.edition > 1 else shape.wire_schema
        outcome = await Ask(
            replace(request, schema=schema, top_logprobs=self._top_logprobs),
            read=lambda reply: read_verdict(reply, shape, answer),
            salvage=lambda reply: salvage_verdict(reply, shape, answer),
            again=partial(self._messages.again, shape),
            no_call=self._messages.say("no_call_left"),
        ).of(self._services[judge.role], row.call, verdict_purpose(judge.name, question.name))
        return outcome if isinstance(outcome, Failure) else None

    def judgement(self, case: Case, answer: Answer, exchange: Exchange) -> Judgement | None:
        judges = [judge.name for judge in self._plan.judges]
        return row_judgement(self._questions.of(case, answer), judges, exchange.verdicts, answer)

    def _request(self, row: Row, answer: Answer, questions: RowQuestions, question: Question) -> ChatRequest:
        text = self._messages.question(row.case, answer, questions, question)
        if not ((checklist := question.checklist) and checklist.given):
            return ChatRequest(self._messages.system, (UserMessage(text, self._images(row)),))
        read = {path[:2] for check in checklist.given.values() for path in check.paths}
        dataset = self._plan.settings.dataset
        pictured = {("input",), *(("input", key) for key in (dataset.images if dataset else ()))}
        return ChatRequest(checklist.briefing, (UserMessage(text, row.images if read & pictured else ()),))

    def _images(self, row: Row) -> tuple[str, ...]:
        return row.images if "input" in self._settings.sees else ()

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
