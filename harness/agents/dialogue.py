"""What each turn of a dialogue gives the agent."""

from typing import Any

from harness.agents.agent import Inputs
from harness.core.case import Case
from harness.core.strict_json import as_text
from harness.plan.plan import Plan

HISTORY, CONVERSATION_ID = "history", "conversation_id"
_ROLES_OF_USER = ("user", "human")


def scripted(plan: Plan, case: Case) -> list[Inputs]:
    """The input keys that each of the case's `turns` sets. Raises ValueError."""
    key = next(iter(plan.prompt.settings.arguments), "message")
    return [_said(turn, key) for turn in case.turns]


def _said(turn: Any, key: str) -> Inputs:
    if isinstance(turn, dict) and "role" in turn and "content" in turn:
        if turn["role"] not in _ROLES_OF_USER:
            raise ValueError(f'`turns` holds the user\'s messages alone. Remove those of "{turn["role"]}".')
        turn = turn["content"]
    if turn in (None, "", {}):
        raise ValueError("one of the `turns` is empty. Remove it.")
    return turn if isinstance(turn, dict) else {key: turn}


def in_words(said: Inputs) -> str:
    return as_text(next(iter(said.values())) if len(said) == 1 else said)


def trial_inputs(plan: Plan, case: Case) -> list[Inputs]:
    """What the agent's templates will be filled with, as far as a case can tell. Raises ValueError."""
    turns = scripted(plan, case)
    if not turns:
        unsaid = {name: "" for name in plan.prompt.settings.arguments if name not in case.input}
        if not plan.leads_dialogue:
            return [case.input]
        turns = [unsaid]
    if plan.settings.agent.model:
        return [case.input | turns[0]]
    for key in (HISTORY, CONVERSATION_ID):
        if key in case.input:
            raise ValueError(f'in a dialogue the runtime gives the agent "{key}". Rename this input.')
    return [case.input | said | {HISTORY: [], CONVERSATION_ID: ""} for said in turns]
