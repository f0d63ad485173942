"""Finds the answer in an `http` agent's reply, whole or streamed."""

import json
from collections.abc import AsyncIterator
from typing import Any

import httpx2

from harness.agents.agent import answered, too_large
from harness.core.calls import CallError, Reply
from harness.core.limits import MAX_TEXT_BYTES
from harness.core.strict_json import as_text
from harness.core.values import dig, split_path
from harness.plan.settings import EventStream, HttpSettings

MOST_REPLY_BYTES = 4 * MAX_TEXT_BYTES
"""Escapes and other fields make a reply larger than the answer in it."""

_USUAL_END = "[DONE]"
_KIND_KEYS = ("event", "type", "status")
_ABSENT = object()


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
    if http.error and (error := dig(data, split_path(http.error))) and error != "0":
        raise CallError("CALL_FAILED", f"the agent reported an error: {_text(error)}. Reply: {_text(data)}")


def _no_answer(http: HttpSettings, text: str, *, may_pass: bool) -> CallError:
    message = f'the reply has nothing at "{http.answer}". Check agent.http.answer. Reply: {text}'
    return CallError("CALL_FAILED", message, may_pass=may_pass)


class _Stream:
    def __init__(self, http: HttpSettings) -> None:
        self._http = http
        self._settings = http.stream or EventStream()
        self._pieces: list[str] = []
        self._length = 0
        self._sample = ""
        self._ends_mid_line = False

    async def read(self, response: httpx2.Response) -> Reply:
        kind = {"content-type": "text/event-stream; charset=utf-8-sig"}
        closed = httpx2.Response(200, headers=kind, content=self._closed(response), request=response.request)
        try:
            async for event in httpx2.EventSource(closed, max_event_size=MOST_REPLY_BYTES):
                if self._take(event) or self._length > MAX_TEXT_BYTES:
                    return self._reply()
        except httpx2.SSEError:
            return too_large("".join(self._pieces))
        if self._settings.done or self._ends_mid_line or not self._sample:
            end = f'"{self._settings.done}"' if self._settings.done else "its answer was complete"
            raise CallError("CALL_FAILED", f"the stream ended before {end}.", may_pass=True)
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
        done, data = self._settings.done or _USUAL_END, _parsed(event.data)
        if event.data.strip() == done:
            return True
        _raise_any_error(data, self._http)
        if event.event == "error":
            raise CallError("CALL_FAILED", f"the agent reported an error: {event.data}")
        kinds = [event.event, *(as_text(data[k]) for k in _KIND_KEYS if isinstance(data, dict) and k in data)]
        self._sample = event.data or self._sample
        if self._http.answer:
            self._add(_answer_in(data, self._http.answer))
        elif self._is_piece(event, is_end=done in kinds):
            self._add(event.data)
        return done in kinds

    def _is_piece(self, event: httpx2.ServerSentEvent, *, is_end: bool) -> bool:
        if event.event in ("ping", "heartbeat") or event.data == _USUAL_END:
            return False
        return not is_end or (self._settings.join == "last" and event.data.strip() != "{}")

    def _add(self, piece: Any) -> None:
        if piece is _ABSENT or (not piece and self._pieces):
            return
        if self._settings.join == "last":
            self._pieces, self._length = [], 0
        self._pieces.append(piece)
        self._length += len(piece)

    def _reply(self) -> Reply:
        if self._http.answer and self._sample and not self._pieces:
            raise _no_answer(self._http, self._sample, may_pass=False)
        # Java and JavaScript services cut text between the two halves of a rare character.
        return answered("".join(self._pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
