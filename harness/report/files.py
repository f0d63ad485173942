"""A reader sees a report's old file or its new one, never half of one."""

import pickle
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from harness.core.text import well_formed

T = TypeVar("T")

_MOST_COPIES = 20
_PIECE = 1 << 18


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A name beside `path`, which is gone afterwards."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, pieces: Iterable[str]) -> None:
    with draft_of(path) as draft:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(map(well_formed, pieces))
        draft.replace(path)


def put_in_place(draft: Path, path: Path) -> Path:
    """Windows will not replace a workbook that is open in Excel. It then becomes `results.2.xlsx`."""
    *names, last = path, *(path.with_stem(f"{path.stem}.{n}") for n in range(2, _MOST_COPIES + 1))
    for name in names:
        with suppress(OSError):
            return draft.replace(name)
    return draft.replace(last)


class Spool(Generic[T]):
    """A list on disk, for rows that must wait for what stands above them in their file."""

    def __init__(self, folder: Path) -> None:
        # Not in the system's temporary folder, which is often held in memory.
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._length = 0
        weakref.finalize(self, self._file.close)

    def append(self, item: T) -> None:
        pickle.dump(item, self._file)
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._length))


class TextSpool:
    """A Spool of text, which is several times quicker to read back."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, text: str) -> None:
        self._file.write(well_formed(text))

    def lines(self) -> Iterator[str]:
        self._file.seek(0)
        return iter(self._file)

    def pieces(self) -> Iterator[str]:
        self._file.seek(0)
        return iter(lambda: self._file.read(_PIECE), "")
