"""The forms of a request and a reply that providers speak. Nothing here sends anything."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, Protocol

from harness.core.calls import Reply, Token, Usage
from harness.core.loose_json import tool_arguments
from harness.core.text import well_formed
from harness.models.chat import ChatRequest

Json = dict[str, Any]
Form = Literal["json_schema", "json_object", "no_schema"]
"""How firmly JSON is asked for."""

DONE: Json = {"type": "[DONE]"}
SCHEMA_NAME = "reply"
_LEAST_LOGPROB = -9999.0  # as servers write "never"
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError)
"""What reading JSON of another shape raises."""


class Wire(Protocol):
    path: str
    forms: tuple[Form, ...]
    """The firmest first."""

    def defaults(self, *, stream: bool) -> Json:
        """The keys of a request that `params` may change."""

    def body(self, request: ChatRequest, form: Form) -> Json: ...

    def reply(self, data: Json) -> Reply:
        """Raises one of MISSHAPEN, or CallError."""

    def assemble(self, events: Iterable[Json]) -> Json | None:
        """The reply that a stream amounts to. None if the stream was cut short."""


def arguments(given: Any) -> Any:
    is_blank = given is None or (isinstance(given, str) and not given.strip())
    return {} if is_blank else tool_arguments(given)


def usage_in(data: Json, read: Callable[[Json], Usage]) -> Usage | None:
    """A reply is worth keeping without its counts."""
    try:
        usage = read(data["usage"])
    except MISSHAPEN:
        return None
    return usage if all(0 <= count < 2**40 for count in vars(usage).values()) else None


def tokens_in(read: Callable[[], Iterable[Json]]) -> tuple[Token, ...]:
    """A reply is worth keeping without its probabilities."""

    def scored(token: Json) -> tuple[str, float]:
        logprob = _LEAST_LOGPROB if token["logprob"] is None else float(token["logprob"])
        return well_formed(token["token"]), round(min(0.0, max(_LEAST_LOGPROB, logprob)), 10)

    try:
        return tuple(Token(*scored(t), tuple(map(scored, t.get("top_logprobs") or ()))) for t in read())
    except (*MISSHAPEN, OverflowError):
        return ()


def user_turn(text: str, images: list[Any], text_type: str = "text") -> Json:
    """Plain text goes as a string, which every server takes."""
    return {"role": "user", "content": [*images, {"type": text_type, "text": text}] if images else text}
