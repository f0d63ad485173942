"""Finds inputs that are nearly the same. MinHash picks one likely twin for each, so the work is linear."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from harness.core.case import Case
from harness.core.strict_json import as_text, parse_json, to_json
from harness.core.text import digest, fold
from harness.dataset.columns import is_id

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Pieces = NDArray[np.uint32]

ALIKE = 0.7
"""The share of their four-byte pieces that two inputs have in common. Bytes need no splitting into words."""
_BANDS, _ROWS = 24, 4
_PIECES_AT_ONCE = 4096
_NOT_A_LETTER = re.compile(r"[\W_]+")


class NearDuplicates(BaseModel, frozen=True):
    ids: tuple[str, ...]
    similarity: float
    """Of the least alike pair that joins the group."""
    labels_differ: bool


class DuplicateFinder:
    """Keeps the inputs on disk until it has seen them all."""

    def __init__(self, image_keys: tuple[str, ...]) -> None:
        self._image_keys = image_keys
        self._cases = sqlite3.connect("")
        self._cases.execute("CREATE TABLE cases (id, texts, images, truth)")
        self._count = 0
        self._constant: dict[str, str] | None = None
        """What every case has, such as a fixed instruction, makes none of them more alike."""

    def add(self, case: Case) -> None:
        texts = {
            key: " ".join(_words(value))
            for key, value in sorted(case.input.items())
            if not is_id(key) and key not in self._image_keys
        }
        constant = texts if self._constant is None else self._constant
        self._constant = {key: text for key, text in constant.items() if texts.get(key) == text}
        images = to_json([case.input.get(key) for key in self._image_keys])
        truth = None if case.ground_truth is None else digest(to_json(_sorted(case.ground_truth)))
        self._cases.execute("INSERT INTO cases VALUES (?, ?, ?, ?)", (case.id, to_json(texts), images, truth))
        self._count += 1

    def groups(self) -> list[NearDuplicates]:
        import numpy as np

        with closing(self._cases):
            signatures = np.zeros((self._count, _BANDS * _ROWS), np.uint16)
            factors = np.random.default_rng(0).integers(1 << 63, size=_BANDS * _ROWS, dtype=np.uint64)
            factors |= np.uint64(1)
            for index in range(self._count):
                signatures[index] = _signature(self._pieces(index), factors)
            first_of: dict[int, int] = {}
            groups: dict[int, dict[int, float]] = {}
            for index, twin in _likely_twins(signatures):
                if (similarity := _similarity(self._pieces(index), self._pieces(twin))) >= ALIKE:
                    first_of[index] = first = first_of.get(twin, twin)
                    groups.setdefault(first, {first: 1.0})[index] = similarity
            return [self._group(members) for members in groups.values()]

    def _row(self, index: int) -> Any:
        return self._cases.execute("SELECT * FROM cases WHERE rowid = ?", (index + 1,)).fetchone()

    def _pieces(self, index: int) -> Pieces:
        import numpy as np

        _, stored, images, _ = self._row(index)
        texts: dict[str, str] = parse_json(stored)
        text = "".join(text for key, text in texts.items() if key not in (self._constant or ()))
        letters = (_NOT_A_LETTER.sub("", fold(text)) or text).encode().ljust(4)
        pieces = np.ndarray((len(letters) - 3,), "<u4", letters, strides=(1,))
        # The same words about other pictures are another case.
        return np.unique(pieces ^ np.uint32(int(digest(images)[:8], 16)))

    def _group(self, members: dict[int, float]) -> NearDuplicates:
        ids, truths = zip(*(self._row(index)[::3] for index in members), strict=True)
        similarity = round(min(members.values()), 2)
        return NearDuplicates(ids=ids, similarity=similarity, labels_differ=len(set(truths) - {None}) > 1)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _words(inner)
    else:
        yield as_text(value)


def _sorted(value: Any) -> Any:
    return {key: _sorted(value[key]) for key in sorted(value)} if isinstance(value, dict) else value


def _signature(pieces: Pieces, factors: NDArray[np.uint64]) -> NDArray[np.uint16]:
    import numpy as np

    least = [
        (pieces[start : start + _PIECES_AT_ONCE, None] * factors).min(axis=0)
        for start in range(0, len(pieces), _PIECES_AT_ONCE)
    ]
    signature: NDArray[np.uint16] = (np.min(least, axis=0) >> 32).astype(np.uint16)
    return signature


def _likely_twins(signatures: NDArray[np.uint16]) -> Iterator[tuple[int, int]]:
    """Each case with the earlier one that agrees most, of those just before it in any band's bucket."""
    import numpy as np

    twins, best = np.zeros(len(signatures), int), np.zeros(len(signatures))
    bands = signatures.view(np.uint64)
    for keys in (*bands.T, bands.sum(axis=1)):
        order = np.argsort(keys, kind="stable")
        shares_bucket = keys[order[1:]] == keys[order[:-1]]
        later, earlier = order[1:][shares_bucket], order[:-1][shares_bucket]
        agreement = (signatures[later] == signatures[earlier]).mean(axis=1)
        is_better = agreement > best[later]
        twins[later[is_better]], best[later[is_better]] = earlier[is_better], agreement[is_better]
    return ((int(index), int(twins[index])) for index in np.flatnonzero(best >= ALIKE - 0.15))


def _similarity(a: Pieces, b: Pieces) -> float:
    import numpy as np

    shared = len(np.intersect1d(a, b, assume_unique=True))
    return shared / (len(a) + len(b) - shared)
