"""The calls that a search may still make, over all its resumes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.core.calls import before_each_try
from harness.core.errors import RunStopped


class Allowance:
    """Its file gains a byte before each try, so that a kill cannot lose count."""

    def __init__(self, path: Path, most: int) -> None:
        self._path, self._most = path, most
        self.used = path.stat().st_size if path.exists() else 0

    @property
    def left(self) -> int:
        return self._most - self.used

    @contextmanager
    def counting(self) -> Iterator[None]:
        token = before_each_try.set(self._take_one)
        try:
            yield
        finally:
            before_each_try.reset(token)

    def _take_one(self) -> None:
        if self.left <= 0:
            raise RunStopped(f"the {self._most} calls of --max-calls are spent. Raise it.")
        try:
            with self._path.open("ab") as tally:
                tally.write(b".")
        except OSError as error:
            raise RunStopped(f"the calls cannot be counted: {error.strerror}.") from None
        self.used += 1
