"""What the two batch APIs have in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, Protocol

from harness.models.refusal import Refusal
from harness.models.wires.wire import Json


@dataclass(frozen=True)
class Remote:
    """A batch, as its provider tells of it."""

    id: str
    created: float
    """By the provider's clock."""
    size: int
    """Requests. 0 until the provider has counted them."""
    succeeded: int
    has_ended: bool
    is_cancelled: bool
    results: tuple[str, ...]
    """The paths of JSON Lines files."""
    name: str | None = None
    """Ours for it, where the provider keeps one."""
    refusal: Refusal | None = None
    """Why none of it was tried."""


class Result(NamedTuple):
    custom_id: str
    status: int | None
    """What a plain call's would have been. None if the request was never tried."""
    body: Any


class BatchApi(Protocol):
    path: str
    upload_path: str | None
    """Where the requests go first, if they do not go with the batch."""
    cursor: str
    most_requests: int
    most_bytes: int

    def write(self, file: IO[bytes], bodies: Iterable[tuple[str, bytes]]) -> None:
        """Each body comes with its custom id."""

    def remote(self, data: Json) -> Remote:
        """Raises one of MISSHAPEN."""

    def result(self, line: Json) -> Result:
        """Raises one of MISSHAPEN."""
