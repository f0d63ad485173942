"""A rough forecast of a run's calls and cost."""

from collections.abc import Iterable, Sequence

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
from harness.verdicts.questions import Questions, RowQuestions

ANSWER_TOKENS = 200
VERDICT_TOKENS = 100
_INSTRUCTION_TOKENS = 200
_IMAGE_TOKENS = 1500
_STEPS_WITH_TOOLS = 2
_ITEM_TOKENS = 10
_ITEMS_OF_AN_ANSWER = 5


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
    count = inputs = truths = said = asked_of_each = with_tool = 0
    questions = Questions(plan)
    led = plan.prompt.settings.max_calls if plan.leads_dialogue else 1
    for case in cases:
        count += 1
        asked_of_case = questions.of(case, None)
        asked_of_each += _questions(plan, asked_of_case)
        with_tool += bool(plan.prompt.settings.arguments) or not asked_of_case.whole.shape.is_empty
        said += len(case.turns) or led
        inputs += _tokens(to_json(case.input))
        truths += _tokens(to_json(case.ground_truth))
    rows = count * plan.settings.repeats
    mean_input, mean_truth = inputs // max(count, 1), truths // max(count, 1)
    verdicts = asked_of_each / max(count, 1)
    steps = said / max(count, 1) * (_STEPS_WITH_TOOLS if any(t.is_answered for t in plan.tools) else 1)
    asked = _tokens(plan.agent_prompt.text if plan.agent_prompt else "") + mean_input
    briefed = _tokens(plan.prompt.for_judge) + _INSTRUCTION_TOKENS + mean_input + mean_truth
    answering = Usage(input_tokens=round(steps * asked), output_tokens=round(steps * ANSWER_TOKENS))
    written = VERDICT_TOKENS + _ITEM_TOKENS * max(verdicts - 1, 0)
    judging = Usage(input_tokens=round(verdicts * (briefed + ANSWER_TOKENS)), output_tokens=round(written))
    parts = [_forecast(plan, judge.role, rows, verdicts, judging) for judge in plan.judges]
    if plan.has_tool_turn:
        parts.append(
            _forecast(
                plan, "evaluator", with_tool * plan.settings.repeats, led, Usage(input_tokens=led * briefed)
            )
        )
    return Estimate(
        cases=count,
        rows=rows,
        agent=_forecast(plan, "agent", rows, steps, answering),
        evaluator=_total(parts),
    )


def together(variants: Sequence[Estimate]) -> Estimate:
    return Estimate(
        cases=max(each.cases for each in variants),
        rows=sum(each.rows for each in variants),
        agent=_total([each.agent for each in variants]),
        evaluator=_total([each.evaluator for each in variants]),
    )


def _total(parts: Sequence[Forecast]) -> Forecast:
    costs = [part.cost for part in parts if part.cost is not None]
    return Forecast(calls=sum(p.calls for p in parts), cost=sum(costs) if len(costs) == len(parts) else None)


def _questions(plan: Plan, questions: RowQuestions) -> int:
    unseen = [
        each for each in plan.prompt.checklists if each.asks_each and questions.items.get(each.name) == ()
    ]
    return len(questions.asked) + len(unseen) * _ITEMS_OF_AN_ANSWER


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
