"""Asks the evaluator which of two answers is better."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from harness.core.calls import Caller, Failure, Reply, Service
from harness.core.case import Case
from harness.core.loose_json import find_json
from harness.core.strict_json import as_text
from harness.core.text import fold
from harness.evaluator.answers import is_spoilt_json
from harness.evaluator.asides import AROUND_JSON
from harness.evaluator.judgement import has_no_try_left
from harness.evaluator.messages import Messages, quoted, quoted_row
from harness.evaluator.verdict_shape import VerdictShape
from harness.models.chat import ChatRequest, Message, UserMessage
from harness.plan.plan import Plan

Side = Literal["first", "second", "tie"]

_SIDES: tuple[Side, ...] = get_args(Side)
_SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "better": {"type": "string", "enum": list(_SIDES)}},
    "required": ["reason", "better"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Pick:
    better: Side
    reason: str


@dataclass(frozen=True)
class NoPick:
    problem: str | None
    """Why the call failed. None where its replies could not be read."""


class PairJudge:
    def __init__(self, plan: Plan, service: Service) -> None:
        self._plan, self._service = plan, service
        self._messages = Messages(plan, VerdictShape(plan))

    async def pick(
        self, call: Caller, case: Case, answers: Sequence[str], images: tuple[str, ...]
    ) -> Pick | NoPick:
        history: list[Message] = [UserMessage(self._question(case, answers), images)]
        replies: list[Reply] = []
        while not replies or not has_no_try_left(replies):
            request = ChatRequest(self._plan.prompt.text, tuple(history), (), _SCHEMA)
            if isinstance(reply := await call("pairwise", self._service, request), Failure):
                return NoPick(reply.message)
            if pick := read_pick(reply, answers):
                return pick
            replies.append(reply)
            history += [reply, UserMessage(self._messages.say("pair_again"))]
        return NoPick(None)

    def _question(self, case: Case, answers: Sequence[str]) -> str:
        task = self._messages.say("pair", goal="" if self._plan.prompt.text else self._plan.goal)
        return "\n\n".join([task, quoted_row(case), *map(quoted, ("first", "second"), answers)])


def read_pick(reply: Reply, answers: Sequence[str]) -> Pick | None:
    """Nothing is guessed, and what an answer itself says is no pick."""
    text = AROUND_JSON.removed_from(reply.text)
    found = find_json(text)
    if reply.stop != "end" or any(is_spoilt_json(each, text) for each in found):
        return None
    tries = [each for each in found if isinstance(each.value, dict) and "better" in each.value]
    own = [each.value for each in tries if not any(text[each.start : each.end] in a for a in answers)]
    said = {fold(as_text(each.value["better"])) for each in tries}
    side = next((side for side in _SIDES if said == {side}), None)
    return Pick(side, as_text(own[-1].get("reason", ""))) if own and side else None
