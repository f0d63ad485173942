"""Reads OTLP JSON as a stream of spans and log records, with their attributes as plain values."""

import gzip
import io
import json
import re
import zlib
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import ijson

from harness.core.errors import BadInput
from harness.core.text import shown

_SPANS = "resourceSpans.item.scopeSpans.item.spans.item"
_LOGS = "resourceLogs.item.scopeLogs.item.logRecords.item"
_BEFORE_A_DOCUMENT = re.compile(r'^(?=\{\s*"resource[SLM])', re.M)
_CHUNK = 1 << 18
_ERROR = (2, "STATUS_CODE_ERROR")


@dataclass
class Event:
    name: str
    time: int
    attributes: dict[str, Any]
    body: Any = None


@dataclass
class Span:
    id: str
    parent: str
    name: str
    start: int
    """In nanoseconds, as `end` is."""
    end: int
    has_failed: bool
    attributes: dict[str, Any]
    events: list[Event] = field(default_factory=list)
    """Its own, and the log records that name it."""


def records_in(path: Path) -> Iterator[Any]:
    """Each span and log record as it is written, and None for each document that breaks off."""
    for _, numbered in groupby(_pieces(path), key=itemgetter(0)):
        found, parsers = ijson.sendable_list(), list[Any]()
        try:
            for _, text in numbered:
                parsers = parsers or _parsers(found, "item." if text.lstrip().startswith("[") else "")
                for parser in parsers:
                    parser.send(text.encode())
                yield from found
                found.clear()
            for parser in parsers:
                parser.close()
        except (ijson.JSONError, UnicodeDecodeError):
            yield from [*found, None]


def _parsers(found: list[Any], root: str) -> list[Any]:
    return [
        ijson.items_coro(found, root + at, multiple_values=True, use_float=True) for at in (_SPANS, _LOGS)
    ]


def _pieces(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered anew at each line that opens a document, so that a broken one spoils no other."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as raw:
            number, encoding = 0, json.detect_encoding(raw.peek(4)[:4])
            file = io.TextIOWrapper(raw, encoding, errors="replace")
            while chunk := file.read(_CHUNK) + file.readline(100):
                for place, text in enumerate(_BEFORE_A_DOCUMENT.split(chunk)):
                    number += bool(place)
                    if text and not (number == 0 and text.isspace()):
                        yield number, text
    except (OSError, EOFError, zlib.error) as error:
        why = getattr(error, "strerror", None) or error
        raise BadInput.at(shown(path), "this file cannot be read: {problem}.", why) from None


def id_in(record: dict[str, Any], key: str) -> str:
    """In hex. Protobuf's own JSON has it in base64."""
    written = str(record.get(key) or "")
    return b64decode(written, "-_").hex() if written.endswith("=") else written.lower()


def as_span(record: dict[str, Any]) -> Span:
    """Raises one of MISSHAPEN, as `as_event` does."""
    start, end = (int(record.get(key) or 0) for key in ("startTimeUnixNano", "endTimeUnixNano"))
    return Span(
        id=id_in(record, "spanId"),
        parent=id_in(record, "parentSpanId"),
        name=str(record.get("name", "")),
        start=start,
        end=end,
        has_failed=(record.get("status") or {}).get("code") in _ERROR,
        attributes=_members(record.get("attributes")),
        events=list(map(as_event, record.get("events") or ())),
    )


def as_event(record: dict[str, Any]) -> Event:
    attributes = _members(record.get("attributes"))
    name = record.get("eventName") or record.get("name") or attributes.get("event.name", "")
    time = int(record.get("timeUnixNano") or 0) or int(record.get("observedTimeUnixNano") or 0)
    return Event(str(name), time, attributes, _value(record.get("body")))


def _members(pairs: Any) -> dict[str, Any]:
    return {str(pair["key"]): _value(pair.get("value")) for pair in pairs or ()}


def _value(typed: Any) -> Any:
    for kind, value in (typed or {}).items():
        if kind == "kvlistValue":
            return _members(value.get("values"))
        if kind == "arrayValue":
            return list(map(_value, value.get("values") or ()))
        return int(value) if kind == "intValue" else value
    return None
