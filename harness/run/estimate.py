"""A rough forecast of a run's calls and cost."""

from collections.abc import Iterable

from pydantic import BaseModel

from harness.core.calls import Usage
from harness.core.case import Case
from harness.core.strict_json import to_json
from harness.models.prices import cost_of
from harness.plan.plan import Plan, Role

ANSWER_TOKENS = 200
VERDICT_TOKENS = 100
_INSTRUCTION_TOKENS = 200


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
    count = inputs = truths = 0
    for case in cases:
        count += 1
        inputs += _tokens(to_json(case.input))
        truths += _tokens(to_json(case.ground_truth))
    rows = count * plan.settings.repeats
    mean_input, mean_truth = inputs // max(count, 1), truths // max(count, 1)
    turns = 1 if plan.prompt.settings.mode == "direct" else 2
    asked = _tokens(plan.agent_prompt.text if plan.agent_prompt else "") + mean_input
    briefed = _tokens(plan.prompt.text) + _INSTRUCTION_TOKENS + mean_input + mean_truth
    answering = Usage(input_tokens=asked, output_tokens=ANSWER_TOKENS)
    judging = Usage(input_tokens=turns * briefed + ANSWER_TOKENS, output_tokens=VERDICT_TOKENS)
    return Estimate(
        cases=count,
        rows=rows,
        agent=_forecast(plan, "agent", rows, 1, answering),
        evaluator=_forecast(plan, "evaluator", rows, turns, judging),
    )


def _forecast(plan: Plan, role: Role, rows: int, calls_a_row: int, a_row: Usage) -> Forecast:
    if not plan.calls(role):
        return Forecast(cost=0)
    cost = cost_of(plan.connection(role), a_row) if plan.connection(role).model else None
    return Forecast(calls=rows * calls_a_row, cost=None if cost is None else cost * rows)


def _tokens(text: str) -> int:
    """About four bytes each: four letters, or a little over one Chinese character."""
    return len(text.encode()) // 4
