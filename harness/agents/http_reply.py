"""The keys of `agent.http`, and how they find the answer in a reply, whole or as an event stream."""

from __future__ import annotations

import ast
import json
from collections.abc import AsyncIterator
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from harness.agents.agent import (
    answered,
    too_large,
)
from harness.checks.engine import Computed, compute
from harness.checks.syntax import Check, parse_check
from harness.core.calls import CallError, FailureCode, Reply
from harness.core.language import msg
from harness.core.limits import MAX_TEXT_BYTES
from harness.core.settings import KeyGroup, Url, any_case
from harness.core.values import dig, split_path

if TYPE_CHECKING:
    import httpx2

MOST_REPLY_BYTES = 4 * MAX_TEXT_BYTES
"""Escapes and other fields make a reply larger than the answer in it."""
_USUAL_END = "[DONE]"
_KIND_KEYS = ("event", "type", "status")
_ABSENT = object()
_EVENT_NAMES = ("event", "data")
_FAILED = ("error", "conversation.chat.failed", "conversation.chat.requires_action", "response.failed")


def _end_marker(value: Any) -> Any:
    return f"[{value[0]}]" if isinstance(value, list) and len(value) == 1 else value  # YAML's view of [DONE]


@cache
def _alternatives(text: str) -> tuple[Check, ...]:
    """The sides of an `or`, apart: an event may lack the field that one of them reads."""
    whole = parse_check(text.strip().strip("`"), _EVENT_NAMES)
    if isinstance(whole.tree, ast.BoolOp) and isinstance(whole.tree.op, ast.Or):
        return tuple(parse_check(ast.unparse(side), _EVENT_NAMES) for side in whole.tree.values)
    return (whole,)


def _event_check(text: str) -> str:
    _alternatives(text)
    return text


def _holds(text: str, name: str, data: Any) -> bool:
    outcomes = (compute(check, {"event": name, "data": data}) for check in _alternatives(text))
    return any(isinstance(outcome, Computed) and outcome.value for outcome in outcomes)


EventCheck = Annotated[str, AfterValidator(_event_check)]


class EventStream(KeyGroup):
    join: Annotated[Literal["concat", "last"], BeforeValidator(any_case)] = "concat"
    done: Annotated[str, BeforeValidator(_end_marker)] | None = None
    keep: EventCheck | None = None
    replace: EventCheck | None = None
    fail: EventCheck | None = None


class HttpSettings(KeyGroup):
    url: Url
    headers: dict[str, str] = Field(default_factory=dict)
    body: Any = None
    answer: str | None = None
    error: str | None = None
    stream: Annotated[EventStream | None, BeforeValidator(lambda v: {} if v is True else v or None)] = None


async def read_body(response: httpx2.Response, most: int) -> bytes:
    """Stops once it has more than `most` bytes."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > most:
            break
    return bytes(body)


async def read_reply(response: httpx2.Response, http: HttpSettings) -> Reply:
    kind = response.headers.get("content-type", "").lower()
    if "event-stream" in kind or (http.stream and "json" not in kind):
        return await _Stream(http).read(response)
    body = await read_body(response, MOST_REPLY_BYTES)
    text = body.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
    if len(body) > MOST_REPLY_BYTES:
        return too_large(text)
    data = _parsed(text) if http.answer or http.error else None
    _raise_any_error(data, http)
    if not http.answer:
        return answered(text)
    if (answer := _answer_in(data, http.answer)) is _ABSENT:
        # A gateway's page or an empty object may be a passing fault. Other JSON means a wrong path.
        raise _no_answer(http, text, may_pass=not data)
    return answered(answer)


def _parsed(text: str) -> Any:
    """Not `parse_json`: a NaN beside the answer spoils nothing, and half an emoji awaits the rest."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _answer_in(data: Any, path: str) -> Any:
    """Text, or _ABSENT. A null is an empty answer."""
    *parents, last = split_path(path) or ("",)
    parent = dig(data, parents)
    if (value := dig(parent, [last])) is None:
        return "" if isinstance(parent, dict) and last in parent else _ABSENT
    return _text(value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _raise_any_error(data: Any, http: HttpSettings) -> None:
    if http.error and _says_something(error := dig(data, split_path(http.error))):
        raise CallError(
            "CALL_FAILED",
            msg("the agent reported an error: {error}. Reply: {data}", _text(error), _text(data)),
        )


def _says_something(error: Any) -> bool:
    """Coze's success is `{"code": 0, "msg": ""}`."""
    return (
        any(map(_says_something, error.values())) if isinstance(error, dict) else bool(error) and error != "0"
    )


def _is_failure(name: str, data: Any) -> bool:
    """As Coze, Dify and OpenAI tell of one in a stream that began well."""
    is_dify_workflow = name == "workflow_finished"
    return name in _FAILED or (is_dify_workflow and dig(data, ("data", "status")) in ("failed", "stopped"))


def _no_answer(http: HttpSettings, text: str, *, may_pass: bool) -> CallError:
    message = msg(
        'the reply has nothing at "{answer}". Check agent.http.answer. Reply: {text}', http.answer, text
    )
    return CallError("CALL_FAILED", message, may_pass=may_pass)


class _Stream:
    def __init__(self, http: HttpSettings) -> None:
        self._http = http
        self._settings = http.stream or EventStream()
        self._pieces: list[str] = []
        self._length = 0
        self._sample = ""
        self._last_name = ""
        """Of the event that brought the last piece."""
        self._ends_mid_line = False

    async def read(self, response: httpx2.Response) -> Reply:
        import httpx2

        kind = {"content-type": "text/event-stream; charset=utf-8-sig"}
        closed = httpx2.Response(200, headers=kind, content=self._closed(response), request=response.request)
        try:
            async for event in httpx2.EventSource(closed, max_event_size=MOST_REPLY_BYTES):
                if self._take(event) or self._length > MAX_TEXT_BYTES:
                    return self._reply()
        except httpx2.SSEError:
            return too_large("".join(self._pieces))
        if self._settings.done or self._ends_mid_line or not self._sample:
            end = f'"{self._settings.done}"' if self._settings.done else msg("its answer was complete")
            raise CallError("CALL_FAILED", msg("the stream ended before {end}.", end), may_pass=True)
        return self._reply()

    async def _closed(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        """The parser would silently drop a last event that no blank line follows."""
        last = b"\n"
        async for chunk in response.aiter_bytes():
            last = chunk[-1:] or last
            yield chunk
        self._ends_mid_line = last not in b"\r\n"
        yield b"\n\n"

    def _take(self, event: httpx2.ServerSentEvent) -> bool:
        """Whether the event ends the stream."""
        settings, path = self._settings, self._http.answer
        done, data = settings.done or _USUAL_END, _parsed(event.data)
        if event.data.strip() == done:
            return True
        _raise_any_error(data, self._http)
        inner = dig(data, ["event"])  # where Dify names its events
        name = inner if event.event == "message" and isinstance(inner, str) else event.event
        seen = event.data if data is None else data
        if _is_failure(name, data) or (settings.fail and _holds(settings.fail, name, seen)):
            is_throttle = dig(data, ["status"]) == 429
            code: FailureCode = "RATE_LIMITED" if is_throttle else "CALL_FAILED"
            raise CallError(
                code, msg("the agent reported an error: {data}", event.data), may_pass=is_throttle
            )
        kinds = [event.event, *(_text(data[k]) for k in _KIND_KEYS if isinstance(data, dict) and k in data)]
        self._sample = event.data or self._sample
        piece = _answer_in(data, path) if path else event.data
        if _holds(settings.replace, name, seen) if settings.replace else name == "message_replace":
            if piece is _ABSENT:
                raise _no_answer(self._http, event.data, may_pass=False)
            self._pieces, self._length = [piece], len(piece)
        elif piece is not _ABSENT and (
            _holds(settings.keep, name, seen)
            if settings.keep
            else path or self._is_piece(event, is_end=done in kinds)
        ):
            self._refuse_any_doubt(piece, name, data)
            self._add(piece)
        return done in kinds

    def _refuse_any_doubt(self, piece: str, name: str, data: Any) -> None:
        """Where the pieces would add up to a text that the agent never gave."""
        kind, settings = dig(data, ["type"]) or "answer", self._settings
        is_repeat = name != self._last_name and len(piece) == self._length and piece == "".join(self._pieces)
        if piece and is_repeat and settings.join == "concat":
            problem = msg('the event "{name}" repeats the text of "{last_name}"', name, self._last_name)
        elif name.startswith("conversation.message.") and kind != "answer" and not settings.keep:
            problem = msg('the stream holds a "{kind}" message beside the answer', kind)
        else:
            self._last_name = name if piece else self._last_name
            return
        advice = msg(
            "Say which events are the answer in agent.http.stream.keep, as the recipe for Coze does."
        )
        raise CallError("CALL_FAILED", msg("{problem}. {advice}", problem, advice))

    def _is_piece(self, event: httpx2.ServerSentEvent, *, is_end: bool) -> bool:
        if event.event in ("ping", "heartbeat") or event.data == _USUAL_END:
            return False
        return not is_end or (self._settings.join == "last" and event.data.strip() != "{}")

    def _add(self, piece: str) -> None:
        if not piece and self._pieces:
            return
        if self._settings.join == "last":
            self._pieces, self._length = [], 0
        self._pieces.append(piece)
        self._length += len(piece)

    def _reply(self) -> Reply:
        if self._settings.keep and not self._pieces:
            message = msg("no event gave an answer. Check agent.http.stream.keep and agent.http.answer.")
            raise CallError("CALL_FAILED", msg("{problem} The last event: {sample}", message, self._sample))
        if self._http.answer and self._sample and not self._pieces:
            raise _no_answer(self._http, self._sample, may_pass=False)
        # Java and JavaScript services cut text between the two halves of a rare character.
        return answered("".join(self._pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
