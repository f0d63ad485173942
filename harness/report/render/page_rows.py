"""Rows and thumbnails, as the script of a page reads them."""

import base64
import io
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from harness.core.calls import SOLE_JUDGE
from harness.core.case import Case
from harness.core.result import Result, Said
from harness.core.strict_json import as_text, to_json
from harness.report.files import TextSpool
from harness.report.row import Row, agrees, comparison_name
from harness.report.text import clipped, number, printable
from harness.report.words import Words

MOST_CHARACTERS = 40_000_000
"""Of rows, and again of transcripts. It keeps a huge run's page small enough to open."""
_LONGEST_TEXT = 20_000
_MOST_LINES = 200
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


def script_json(value: Any) -> str:
    """Without a `<`, no text can end the element that holds it."""
    return _ENCODER.encode(value).replace("<", "\\u003c")


class _Capped:
    """As many records as fit, in their order. Where not all do, the urgent have the room first."""

    def __init__(self, folder: Path) -> None:
        self._spool, self._is_urgent = TextSpool(folder), bytearray()
        self._sizes = {True: 0, False: 0}

    def has_room(self, is_urgent: bool) -> bool:
        return (self._sizes[True] if is_urgent else sum(self._sizes.values())) < MOST_CHARACTERS

    def add(self, record: Any, is_urgent: bool) -> None:
        line = f"{',' if self._is_urgent else ''}{script_json(record)}\n"
        self._sizes[is_urgent] += len(line)
        self._spool.append(line)
        self._is_urgent.append(is_urgent)

    def __iter__(self) -> Iterator[str]:
        """The inside of a JSON list, in pieces."""
        room = MOST_CHARACTERS - self._sizes[True]
        if room >= self._sizes[False]:
            yield from self._spool.pieces()
            return
        comma = ""
        for is_urgent, line in zip(self._is_urgent, self._spool.lines(), strict=True):
            if is_urgent or room > 0:
                room -= 0 if is_urgent else len(line)
                yield comma + line.removeprefix(",")
                comma = ","


class Records:
    def __init__(self, folder: Path) -> None:
        self.rows, self.transcripts = _Capped(folder), _Capped(folder)
        self.total = 0

    def add(self, sides: Sequence[Row], *, is_urgent: bool, **given: Any) -> None:
        """`sides` holds one run's row, or run A's and run B's. What is `given` joins the record."""
        place, self.total = self.total, self.total + 1
        if not self.rows.has_room(is_urgent):
            return
        has_transcript = any(row.result.transcript for row in sides)
        record = {"place": place, "hasTranscript": has_transcript}
        self.rows.add(record | _case(sides[-1]) | {"sides": list(map(_side, sides))} | given, is_urgent)
        if has_transcript and self.transcripts.has_room(is_urgent):
            exchanges = [[_said(said, row.words) for said in row.result.transcript] for row in sides]
            self.transcripts.add([place, exchanges], is_urgent)


def _case(row: Row) -> dict[str, Any]:
    case, words = row.result.case, row.words
    shown_apart = (*case.recorded, "evidence")
    optional = {
        "evidence": _lines(case.evidence, words),
        "images": [[printable(image.name), image.hash] for image in case.images],
    }
    return {
        "id": printable(case.id),
        "name": printable(row.name),
        "tags": list(map(printable, case.tags)),
        "input": _lines(case.input, words),
        "truth": _lines(case.ground_truth, words),
        "metadata": _lines({k: v for k, v in case.metadata.items() if k not in shown_apart}, words),
        **{key: value for key, value in optional.items() if value},
    }


def _side(row: Row) -> dict[str, Any]:
    result, words = row.result, row.words
    why = zip(result.findings[:_MOST_LINES], row.why, strict=False)
    side = {
        "status": result.status,
        "score": result.score,
        "errors": list(map(printable, result.errors)),
        "why": [[printable(finding.code), printable(text)] for finding, text in why],
        "answer": None if row.answer is None else _text(row.answer, words),
        "fields": list(_fields(row)),
        "checks": list(_checks(row)),
        "verdict": _lines(_verdict(result), words),
        "unreadable": [_text(reply, words) for reply in result.unreadable],
        "latency": None if row.latency is None else words("seconds", seconds=number(row.latency)),
    }
    return {key: value for key, value in side.items() if value not in (None, [])}


def _fields(row: Row) -> Iterator[list[Any]]:
    """Name, expected, actual, and whether the two agree."""
    for key, pairs in row.result.pairs.items():
        for pair in pairs[:_MOST_LINES]:
            name = comparison_name(row.plan, *key) if pair.element is None else key[0].name(pair.element)
            values = (None if v is None else _text(v, row.words) for v in (pair.expected, pair.actual))
            yield [printable(name), *values, agrees(row.plan, key, pair)]


def _checks(row: Row) -> Iterator[list[Any]]:
    """Name, value, whether it passed, and the words that it found."""
    for name, grade in row.result.grades.items():
        value = number(grade.value, 4) if isinstance(grade.value, float) else to_json(grade.value)
        shown = row.words("no_data") if grade.value is None else value
        yield [printable(name), shown, grade.passed, printable(row.words.listed(grade.hits, _MOST_LINES))]


def _said(said: Said, words: Words) -> list[str]:
    title = words(f"said.{said.role}", party=words(f"role.{said.party}"))
    return [said.role, title, _text(said.text, words)]


def _lines(value: Any, words: Words) -> list[list[str]]:
    if not isinstance(value, dict):
        return [] if value is None else [["", _text(value, words)]]
    return [[printable(key), _text(inner, words)] for key, inner in value.items()]


def _text(value: Any, words: Words) -> str:
    return printable(clipped(as_text(value), _LONGEST_TEXT, words))


MOST_IMAGE_CHARACTERS = 12_000_000
_MOST_IMAGES = 2_000
_SIZE = (360, 360)
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")


class Thumbnails:
    """Where not all fit, those of the urgent rows have the room first. The rest are shown by name."""

    def __init__(self, image: Callable[[str], bytes] | None) -> None:
        self._image = image
        self._hashes: dict[bool, dict[str, None]] = {True: {}, False: {}}

    def add(self, case: Case, *, is_urgent: bool) -> None:
        if case.images and len(hashes := self._hashes[is_urgent]) < _MOST_IMAGES:
            hashes.update(dict.fromkeys(image.hash for image in case.images))

    def __iter__(self) -> Iterator[str]:
        """The inside of a JSON list, in pieces."""
        room, comma = MOST_IMAGE_CHARACTERS, ""
        for image_hash in list(self._hashes[True] | self._hashes[False])[:_MOST_IMAGES]:
            if address := self._image and _thumbnail(self._image(image_hash)):
                if (room := room - len(address)) < 0:
                    return
                yield f"{comma}{script_json([image_hash, address])}\n"
                comma = ","


def _thumbnail(content: bytes) -> str | None:
    from PIL import Image, ImageOps

    small = io.BytesIO()
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            image.draft(None, _SIZE)
            upright = ImageOps.exif_transpose(image).convert("RGBA")
        upright.thumbnail(_SIZE)
        upright.save(small, "WEBP", quality=70, method=2)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):  # Pillow's words for a bad file
        return None
    return f"data:image/webp;base64,{base64.b64encode(small.getvalue()).decode()}"


def _verdict(result: Result) -> dict[str, Any] | None:
    """With several judges, each one's own stands below what they come to."""
    own = {judge: verdict.fields for judge, verdict in result.verdicts.items() if judge != SOLE_JUDGE}
    return (result.verdict.fields if result.verdict else {}) | own or None
