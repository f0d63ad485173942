"""The rows, transcripts and pictures that a page carries in its own file, as many as fit."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import sub
from pathlib import Path
from typing import Any

from harness.core.case import Case
from harness.report.files import TextSpool
from harness.report.filters import Filter
from harness.report.render.pictures import thumbnail
from harness.report.render.records import Listing, record_of, transcript_of
from harness.report.row import Row
from harness.report.text import printable

MOST_CHARACTERS = 40_000_000
"""Of rows, and again of transcripts. It keeps a huge run's page small enough to open."""
MOST_IMAGE_CHARACTERS = 12_000_000
_MOST_IMAGES = 2_000
_LARGER = ((25, 1_080), (60, 720))
"""Up to so many pictures, the side that they may have, so that they can be enlarged."""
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
    """`main` is the side whose status and codes a row is listed under."""

    def __init__(self, folder: Path, main: int = -1) -> None:
        self.rows, self.transcripts = _Capped(folder), _Capped(folder)
        self.listing, self._main = Listing(main), main
        self.total = 0
        """Which is also the place of the next."""
        self._places: set[int] = set()

    def add(self, sides: Sequence[Row], others: Sequence[Row] = (), *, is_urgent: bool, **given: Any) -> None:
        """The transcripts of `others` follow those of the sides."""
        place, self.total = self.total, self.total + 1
        if not self.rows.has_room(is_urgent):
            return
        record = record_of(sides, place, self._main, **given)
        self.rows.add(record, is_urgent)
        self.listing.add(record)
        self._places.add(place)
        if record["hasTranscript"] and self.transcripts.has_room(is_urgent):
            self.transcripts.add([place, transcript_of([*sides, *others])], is_urgent)

    def index(self, filters: Iterable[Filter]) -> Iterator[str]:
        """The inside of a JSON list, in pieces. A place is given as the step from the one before."""
        comma = ""
        for each in filters:
            values = []
            for value, places in each.index().items():
                kept = places if len(self._places) == self.total else [p for p in places if p in self._places]
                values.append([value, list(map(sub, kept, [0, *kept]))])
            yield f"{comma}{script_json([printable(each.name), values])}\n"
            comma = ","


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
        hashes = list(self._hashes[True] | self._hashes[False])[:_MOST_IMAGES]
        for image_hash in hashes:
            if small := self._image and _fitted(self._image(image_hash), len(hashes)):
                address = f"data:image/webp;base64,{base64.b64encode(small).decode()}"
                if (room := room - len(address)) < 0:
                    return
                yield f"{comma}{script_json([image_hash, address])}\n"
                comma = ","


def _fitted(content: bytes, count: int) -> bytes | None:
    """One of `count` pictures. It is made larger only within its share of the room."""
    for most, side in _LARGER:
        large = thumbnail(content, "WEBP", side) if count <= most else None
        if large and len(large) * 1.4 * count <= MOST_IMAGE_CHARACTERS:  # base64 adds a third
            return large
    return thumbnail(content, "WEBP")
