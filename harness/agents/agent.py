"""The agent under test, whatever its kind."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.core.calls import Reply, Request, Service
from harness.core.limits import is_too_large
from harness.core.text import digest, well_formed

Inputs = dict[str, Any]
Send = Callable[[Any], Awaitable[Reply]]
"""One try, as `Service.send`."""

DEFAULT_TIMEOUT = 120.0
_KEPT_OF_TOO_LARGE = 2000


@dataclass(frozen=True)
class Agent:
    service: Service
    request: Callable[[Inputs], Request]
    """Raises ValueError where the input cannot fill a template."""
    functions: Mapping[str, Service] = field(default_factory=dict)
    """The tools that run Python, by name."""


@dataclass(frozen=True)
class InputRequest:
    """A request to an agent that is not a chat model."""

    inputs: Inputs
    text: str
    """What is sent, without the parts that are secret or differ from try to try."""
    shown: str | None = None
    """For the transcript, where `text` holds images."""

    def fingerprint(self) -> str:
        return digest(self.text)

    def news(self) -> list[tuple[str, str]]:
        return [("user", self.shown or self.text)]


def answered(text: str) -> Reply:
    return too_large(text) if is_too_large(text) else Reply(text=well_formed(text))


def too_large(start: str) -> Reply:
    """Keeps enough to show what the answer was like."""
    return Reply(text=well_formed(start[:_KEPT_OF_TOO_LARGE]), stop="too_large")
