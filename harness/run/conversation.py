"""One row's turns with the agent under test."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from harness.agents.agent import Agent, Inputs, request_with_images
from harness.agents.history import Said, earlier_messages, history_path
from harness.agents.kinds.model import without, without_tools
from harness.agents.templates import RowTemplate
from harness.agents.tools import Steps, Toolbox, case_tools
from harness.core.calls import Failure, Purpose, Reply, Request, Service
from harness.core.case import Case, in_words
from harness.core.language import msg
from harness.dataset.columns import ID_KEYS
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.plan import Plan
from harness.run.caller import RowCaller

HISTORY, CONVERSATION_ID = "history", "conversation_id"
_ROLES_OF_USER = ("user", "human")


def scripted(plan: Plan, case: Case) -> list[Inputs]:
    """The input keys that each of the case's `turns` sets. Raises ValueError."""
    key = next(iter(plan.prompt.settings.arguments), "message")
    return [_said(turn, key) for turn in case.turns]


def _said(turn: Any, key: str) -> Inputs:
    if isinstance(turn, dict) and "role" in turn and "content" in turn:
        if turn["role"] not in _ROLES_OF_USER:
            raise ValueError(
                msg('`turns` holds the user\'s messages alone. Remove those of "{role}".', turn["role"])
            )
        turn = turn["content"]
    if turn in (None, "", {}):
        raise ValueError(msg("one of the `turns` is empty. Remove it."))
    return turn if isinstance(turn, dict) else {key: turn}


def trial_inputs(plan: Plan, case: Case) -> list[Inputs]:
    """What the agent's templates will be filled with, as far as a case can tell. Raises ValueError."""
    agent, turns = plan.settings.agent, scripted(plan, case)
    earlier = earlier_messages(agent.history, case.input)
    if not turns and plan.leads_dialogue:
        turns = [{name: "" for name in plan.prompt.settings.arguments if name not in case.input}]
    if agent.model:
        inputs = case.input | next(iter(turns), {})
        if plan.agent_prompt:
            plan.agent_prompt.filled(inputs)
        if agent.history and not (agent.user or _news(plan, inputs) or _ends_with_user(earlier)):
            raise ValueError(
                msg('nothing is said after "{history}". End it with a message of the user.', agent.history)
            )
        return [inputs]
    if not (turns or agent.history):
        return [case.input]
    for key in (HISTORY, CONVERSATION_ID) if turns else ():
        if key in case.input and (key,) != history_path(agent.history or ""):
            raise ValueError(
                msg('in a dialogue the runtime gives the agent "{key}". Rename this input.', key)
            )
    return [{CONVERSATION_ID: ""} | case.input | said | {HISTORY: earlier} for said in turns or [{}]]


def _news(plan: Plan, inputs: Inputs) -> Inputs:
    """The input without its id, its tools and its earlier messages."""
    agent = plan.settings.agent
    kept = without(without_tools(agent.tools, inputs), history_path(agent.history or ""))
    return {name: value for name, value in kept.items() if name not in ID_KEYS}


def _ends_with_user(messages: list[Said]) -> bool:
    return bool(messages) and messages[-1]["role"] == "user"


@dataclass
class Conversation:
    plan: Plan
    agent: Agent
    call: RowCaller
    case: Case
    image_urls: Mapping[str, str]
    name: str
    """Of this row of this run. The conversation's id follows from it, and so outlasts a resume."""
    _turns: list[Reply] = field(default_factory=list)
    _parts: list[Reply] = field(default_factory=list)
    """The replies of model and tools within the turn that is going on."""

    async def ask(self, said: Inputs) -> list[Reply] | Failure:
        """All the turns so far. `said` sets input keys for this turn; a scripted case is played whole."""
        for turn in scripted(self.plan, self.case)[len(self._turns) :] if self.case.turns else [said]:
            if self._turns and self._turns[-1].stop == "too_many_steps":
                break
            if isinstance(outcome := await self._turn(turn), Failure):
                return outcome
            self._turns.append(outcome)
        return list(self._turns)

    @cached_property
    def _is_dialogue(self) -> bool:
        return bool(self.case.turns) or self.plan.leads_dialogue

    async def _turn(self, said: Inputs) -> Reply | Failure:
        try:
            request = self._request(said)
        except ValueError as error:  # every case was tried beforehand, so the evaluator's arguments did this
            failure = Failure(
                code="REFUSED_REQUEST", message=msg("the request could not be made: {problem}", error)
            )
            self.call.keep("agent", failure, "", [])
            return failure
        if not (self._is_dialogue or self.plan.settings.agent.tools):
            return await self.call("agent", self.agent.service, request)
        self._parts.clear()
        if isinstance(request, ChatRequest):
            outcome = await (self._steps if self._is_dialogue else self._new_steps()).turn(request)
        else:
            outcome = await self._part("step", self.agent.service, request)
        if isinstance(outcome, Reply):
            outcome = self._summed(outcome, in_words(said) if self._is_dialogue else "")
        self.call.keep_turn(outcome, request.news())
        return outcome

    def _request(self, said: Inputs) -> Request:
        inputs, agent = self.case.input | said, self.plan.settings.agent
        if not agent.model:
            inputs |= {HISTORY: self._history()} if self._is_dialogue or agent.history else {}
            inputs |= {CONVERSATION_ID: str(uuid5(NAMESPACE_OID, self.name))} if self._is_dialogue else {}
            return self._with_images(inputs)
        request = self._with_images(inputs)
        assert isinstance(request, ChatRequest)
        whole = request.messages[0]
        assert isinstance(whole, UserMessage)
        earlier = [] if self._turns else self._history()
        if agent.history and not (agent.user or self._turns):
            news = _news(self.plan, inputs)
            text = in_words(news) if news or not _ends_with_user(earlier) else earlier.pop()["content"]
        else:
            text = self._next_message(said, whole.text) if self._is_dialogue else whole.text
        messages = [(UserMessage if m["role"] == "user" else Reply)(text=m["content"]) for m in earlier]
        system = self.plan.agent_prompt.filled(inputs) if self.plan.agent_prompt else request.system
        last = UserMessage(text, () if self._turns else whole.images)
        return replace(request, system=system, messages=(*messages, last))

    def _with_images(self, inputs: Inputs) -> Request:
        dataset = self.plan.settings.dataset
        return request_with_images(self.agent, inputs, dataset.images if dataset else (), self.image_urls)

    def _history(self) -> list[Said]:
        messages = earlier_messages(self.plan.settings.agent.history, self.case.input)
        for turn in self._turns:
            messages += [{"role": "user", "content": turn.asked}, {"role": "assistant", "content": turn.text}]
        return messages

    def _next_message(self, said: Inputs, whole: str) -> str:
        """The case's other input goes with the first message alone, unless `agent.user` frames each."""
        user = self.plan.settings.agent.user
        if user and _names_in(user) & said.keys():
            return whole
        if self._turns or (not user and self.case.input.keys() - said.keys() <= set(ID_KEYS)):
            return in_words(said)
        return f"{whole}\n\n{in_words(said)}" if user else whole

    @cached_property
    def _steps(self) -> Steps:
        return self._new_steps()

    def _new_steps(self) -> Steps:
        key = self.plan.settings.agent.tools
        tools = case_tools(key, self.case.input) if isinstance(key, str) else self.plan.tools
        toolbox = Toolbox(tools, self.agent, self._part, self.case.input)
        return Steps(self._part, self.agent.service, toolbox, self.plan.settings.agent.max_steps)

    async def _part(self, purpose: Purpose, service: Service, request: Request) -> Reply | Failure:
        outcome = await self.call(purpose, service, request)
        if isinstance(outcome, Reply):
            self._parts.append(outcome if purpose == "step" else Reply(seconds=outcome.seconds, cost=0))
        return outcome

    def _summed(self, turn: Reply, asked: str) -> Reply:
        seconds, cost = (
            _total([getattr(part, name) for part in self._parts]) for name in ("seconds", "cost")
        )
        reused = max((part.reused for part in self._parts), default="")
        sums = {"seconds": seconds, "cost": cost, "usage": None, "reused": reused}
        return turn.model_copy(update={"asked": asked, **sums})


@cache
def _names_in(template: str) -> frozenset[str]:
    return frozenset(RowTemplate(template).names)


def _total(values: list[float | None]) -> float | None:
    return None if None in values else round(sum(filter(None, values)), 10)
