"""Asks the model for one JSON object, and tells it when its reply is none."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from harness.core.calls import Failure, Reply
from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.core.loose_json import whole_values
from harness.features.draft.design import say
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.prompts import Schema
from harness.run.session import Session
from harness.verdicts.asking import MOST_TRIES, Ask, Unreadable
from harness.verdicts.shape import portable

_MOST_PROBLEMS = 8
MOST_ITEMS = 8
_BOUNDS = {"array": {"maxItems": MOST_ITEMS}, "string": {"maxLength": 240}}

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass
class Assistant:
    is_embedded: bool
    asked: int = 0

    async def ask(
        self, session: Session, system: str, request: str, shape: type[Shape], schema: Schema
    ) -> Shape:
        """Raises RunStopped."""
        wire = _bounded(portable(schema, ())) if self.is_embedded else portable(schema, ())
        ask = Ask(
            ChatRequest(system, (UserMessage(request),), schema=wire),
            read=lambda reply: _read(reply, shape),
            again=lambda problem: say("again", problem=problem),
            sends_spoilt_reply=False,
        )
        self.asked += 1
        match await session.ask(ask, name=str(self.asked)):
            case Failure(message=why):
                raise RunStopped(msg("the model's call failed: {problem}", why))
            case Unreadable(is_final=True):
                raise RunStopped(msg("the model refused the request. Try another model."))
            case Unreadable(problem=why):
                raise RunStopped(
                    msg(
                        "none of the model's {n} replies could be used. Of the last, {problem}.",
                        MOST_TRIES,
                        why,
                    )
                )
            case read:
                return read


def _bounded(schema: Schema) -> Schema:
    """A small model repeats itself until it is cut off, unless its grammar ends each list and text."""
    bounded = schema | ({} if "enum" in schema else _BOUNDS.get(schema.get("type", ""), {}))
    if "items" in schema:
        bounded["items"] = _bounded(schema["items"])
    if "properties" in schema:
        bounded["properties"] = {key: _bounded(part) for key, part in schema["properties"].items()}
    return bounded


def _read(reply: Reply, shape: type[Shape]) -> Shape | Unreadable:
    if reply.stop != "end":
        return Unreadable(
            msg("it was too long, and was cut off"), is_final=reply.stop in ("refusal", "filtered")
        )
    if not (found := whole_values(reply.text)):
        return Unreadable(msg("it held no whole JSON object"))
    try:
        return shape.model_validate(max(found, key=lambda each: each.end - each.start).value)
    except ValidationError as invalid:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in invalid.errors()[:_MOST_PROBLEMS]]
        return Unreadable(msg("it had the wrong shape ({problems})", "; ".join(problems)))
