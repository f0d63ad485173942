"""A rough forecast of a run's calls and cost."""

from collections.abc import Iterable

from pydantic import BaseModel

from harness.core.calls import Usage
from harness.core.case import Case
from harness.core.strict_json import to_json
from harness.models.batch import PRICE_SHARE
from harness.models.chat import ChatRequest, UserMessage
from harness.models.prices import cost_of
from harness.models.settings import Connection
from harness.plan.plan import Plan, Role
from harness.store.store import RoleUsage

ANSWER_TOKENS = 200
VERDICT_TOKENS = 100
_INSTRUCTION_TOKENS = 200
_IMAGE_TOKENS = 1500
_STEPS_WITH_TOOLS = 2


class Forecast(BaseModel, frozen=True):
    calls: int = 0
    cost: float | None = None
    """USD. None where the price is not known."""


class Estimate(BaseModel, frozen=True):
    cases: int
    rows: int
    agent: Forecast
    evaluator: Forecast


def estimate(plan: Plan, cases: Iterable[Case]) -> Estimate:
    count = inputs = truths = said = 0
    led = plan.prompt.settings.max_calls if plan.leads_dialogue else 1
    for case in cases:
        count += 1
        said += len(case.turns) or led
        inputs += _tokens(to_json(case.input))
        truths += _tokens(to_json(case.ground_truth))
    rows = count * plan.settings.repeats
    mean_input, mean_truth = inputs // max(count, 1), truths // max(count, 1)
    turns = 1 if plan.prompt.settings.mode == "direct" else led + 1
    steps = said / max(count, 1) * (_STEPS_WITH_TOOLS if any(t.is_answered for t in plan.tools) else 1)
    asked = _tokens(plan.agent_prompt.text if plan.agent_prompt else "") + mean_input
    briefed = _tokens(plan.prompt.text) + _INSTRUCTION_TOKENS + mean_input + mean_truth
    answering = Usage(input_tokens=round(steps * asked), output_tokens=round(steps * ANSWER_TOKENS))
    judging = Usage(input_tokens=turns * briefed + ANSWER_TOKENS, output_tokens=VERDICT_TOKENS)
    return Estimate(
        cases=count,
        rows=rows,
        agent=_forecast(plan, "agent", rows, steps, answering),
        evaluator=_forecast(plan, "evaluator", rows, turns, judging),
    )


def _forecast(plan: Plan, role: Role, rows: int, calls_a_row: float, a_row: Usage) -> Forecast:
    if not plan.calls(role):
        return Forecast(cost=0)
    cost = cost_of(plan.connection(role), a_row) if plan.connection(role).model else None
    share = PRICE_SHARE if plan.is_batched(role) else 1
    return Forecast(calls=round(rows * calls_a_row), cost=None if cost is None else cost * rows * share)


def request_tokens(request: ChatRequest) -> int:
    texts = [request.system, to_json(request.schema), *(message.text for message in request.messages)]
    images = sum(len(message.images) for message in request.messages if isinstance(message, UserMessage))
    return sum(map(_tokens, texts)) + images * _IMAGE_TOKENS


def batch_cost(connection: Connection, role: Role, requests: int, tokens: int, so_far: RoleUsage) -> float:
    """USD, or 0 at an unknown price. The role's calls so far correct the guess."""
    usual = ANSWER_TOKENS if role == "agent" else VERDICT_TOKENS
    reply = so_far.output_tokens // so_far.calls if so_far.output_tokens else usual
    asked = max(tokens // requests, so_far.input_tokens // max(so_far.calls, 1))
    a_request = Usage(input_tokens=asked, output_tokens=reply)
    return (cost_of(connection, a_request) or 0) * requests * PRICE_SHARE


def _tokens(text: str) -> int:
    """About four bytes each: four letters, or a little over one Chinese character."""
    return len(text.encode()) // 4
