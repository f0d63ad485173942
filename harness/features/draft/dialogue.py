"""Asks the model for one JSON object, and tells it when its reply is none."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from harness.core.calls import Failure, Reply
from harness.core.errors import RunStopped
from harness.core.loose_json import AROUND_JSON, find_json
from harness.evaluator.verdict_shape import portable
from harness.features.draft.design import say
from harness.models.chat import ChatRequest, Message, UserMessage
from harness.plan.prompts import Schema
from harness.run.session import Session

MOST_TRIES = 3
_MOST_PROBLEMS = 8
MOST_ITEMS = 8
_BOUNDS = {"array": {"maxItems": MOST_ITEMS}, "string": {"maxLength": 240}}

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass
class Dialogue:
    is_embedded: bool
    calls: int = 0
    cost: float | None = 0.0

    async def ask(
        self, session: Session, system: str, request: str, shape: type[Shape], schema: Schema
    ) -> Shape:
        """Raises RunStopped."""
        messages: tuple[Message, ...] = (UserMessage(request),)
        wire = _bounded(portable(schema, ())) if self.is_embedded else portable(schema, ())
        for _ in range(MOST_TRIES):
            reply = await self._reply(session, ChatRequest(system, messages, schema=wire))
            try:
                return _read(reply, shape)
            except ValueError as error:
                problem = str(error)
            # A spoilt reply is not sent back: two of them would fill a small model's context.
            messages = (UserMessage(f"{request}\n{say('again', problem=problem)}"),)
        raise RunStopped(f"none of the model's {MOST_TRIES} replies could be used. Of the last, {problem}.")

    async def _reply(self, session: Session, request: ChatRequest) -> Reply:
        outcome = await session.caller(f"draft {self.calls}")("assistant", session.service, request)
        if isinstance(outcome, Failure):
            raise RunStopped(f"the model's call failed: {outcome.message}")
        self.calls += 1
        self.cost = None if self.cost is None or outcome.cost is None else self.cost + outcome.cost
        if outcome.stop in ("refusal", "filtered"):
            raise RunStopped("the model refused the request. Try another model.")
        return outcome


def _bounded(schema: Schema) -> Schema:
    """A small model repeats itself until it is cut off, unless its grammar ends each list and text."""
    bounded = schema | ({} if "enum" in schema else _BOUNDS.get(schema.get("type", ""), {}))
    if "items" in schema:
        bounded["items"] = _bounded(schema["items"])
    if "properties" in schema:
        bounded["properties"] = {key: _bounded(part) for key, part in schema["properties"].items()}
    return bounded


def _read(reply: Reply, shape: type[Shape]) -> Shape:
    if reply.stop != "end":
        raise ValueError("it was too long, and was cut off")
    found = [each for each in find_json(AROUND_JSON.removed_from(reply.text)) if each.state == "whole"]
    if not found:
        raise ValueError("it held no whole JSON object")
    try:
        return shape.model_validate(max(found, key=lambda each: each.end - each.start).value)
    except ValidationError as invalid:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in invalid.errors()[:_MOST_PROBLEMS]]
        raise ValueError(f"it had the wrong shape ({'; '.join(problems)})") from None
