"""Reads a response into one JSON document, whole or streamed, up to a size."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

import httpx2

from harness.core.limits import MAX_TEXT_BYTES
from harness.core.strict_json import parse_json
from harness.models.wires.wire import DONE, Json, Wire

# Escapes make an answer within the limit several times larger, and a stream wraps every token.
MOST_BODY_BYTES = 4 * MAX_TEXT_BYTES
MOST_STREAM_CHARACTERS = 16 * MAX_TEXT_BYTES


class TooLarge(Exception):
    pass


async def read_text(response: httpx2.Response) -> str:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MOST_BODY_BYTES:
            raise TooLarge
    return content.decode("utf-8-sig", errors="replace")


async def read_lines(response: httpx2.Response) -> AsyncIterator[str]:
    """Split at line feeds alone: JSON text may hold the other line breaks of Unicode."""
    rest = bytearray()
    async for chunk in response.aiter_bytes():
        rest += chunk
        if b"\n" in chunk:
            *lines, rest = rest.split(b"\n")
            for line in lines:
                yield line.decode("utf-8-sig", errors="replace")
        if len(rest) > MOST_STREAM_CHARACTERS:
            raise TooLarge
    yield rest.decode("utf-8-sig", errors="replace")


def json_or_text(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError:
        return text


def is_event_stream(response: httpx2.Response) -> bool:
    media_type: str = response.headers.get("content-type", "").partition(";")[0]
    return media_type.strip().lower() == "text/event-stream"


async def read_events(response: httpx2.Response) -> list[str]:
    events, size = [], 0
    try:
        async for event in httpx2.EventSource(response, max_event_size=MOST_BODY_BYTES):
            if (size := size + len(event.data)) > MOST_STREAM_CHARACTERS:
                raise TooLarge
            if data := event.data.strip():
                events.append(data)
            if data == "[DONE]":
                break
    except httpx2.SSEError:  # with the content type checked, only an event's size can be at fault
        raise TooLarge from None
    return events


def assembled(events: list[str], wire: Wire) -> Any:
    """What the server would have sent without streaming, be that an error."""
    errors: list[Json] = []

    def until_error() -> Iterator[Json]:
        for data in events:
            event = DONE if data == "[DONE]" else parse_json(data)
            if event.get("error") or event.get("type") == "error":
                errors.append({"error": event.get("error") or event})
                return
            yield event

    whole = wire.assemble(until_error())
    return errors[0] if errors else whole
