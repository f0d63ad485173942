"""The agent under test, whatever its kind."""

import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel

from harness.core.calls import CallError, Reply, Request, Service, within
from harness.core.errors import Faults, RunStopped
from harness.core.limits import is_too_large
from harness.core.secrets import Credential, Secrets, credentials, is_secret_name
from harness.core.settings import Count
from harness.core.strict_json import to_json
from harness.core.text import digest, shorten, well_formed
from harness.models.chat import ChatRequest, UserMessage
from harness.models.settings import Connection, RoleConfig

Inputs = dict[str, Any]
Send = Callable[[Any], Awaitable[Reply]]
"""One try, as `Service.send`."""

DEFAULT_TIMEOUT = 120.0
_KEPT_OF_TOO_LARGE = 2000
_LONGEST_MESSAGE = 1500


class AgentKeys(Connection):
    """Those under `agent`, but for each kind's own."""

    name: str = "agent"
    user: str | None = None
    history: str | None = None
    tools: Any = None
    """Read by agents/tools.py, as a case's own are."""
    max_steps: Count = 10
    trace: bool = False

    @property
    def tool_name(self) -> str:
        """Providers take only ASCII names for tools."""
        return self.name if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name) else "agent"


AgentConfig = RoleConfig[AgentKeys]
ValueT = TypeVar("ValueT")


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
    """For the transcript, where `text` holds images or a secret."""

    def fingerprint(self) -> str:
        return digest(self.text)

    def news(self) -> list[tuple[str, str]]:
        return [("user", self.shown or self.text)]


class AgentKind(Generic[ValueT]):
    """A way to reach an agent. The file `kinds/NAME.py` defines the one that the key `agent.NAME` chooses."""

    setting: ClassVar[Any] = str
    """The type of `agent.NAME`, for pydantic. A KeyGroup gives it keys of its own."""
    about: ClassVar[dict[str, str]] = {}
    """For the reference: what `NAME` and each `NAME.key` mean."""
    short_for: ClassVar[str | None] = None
    """The key of a KeyGroup that a value alone stands for."""
    own_keys: ClassVar[tuple[str, ...]] = ()
    """Keys beside `agent.NAME` that no other kind takes."""
    templates: ClassVar[tuple[str, ...]] = ()
    """Dotted keys that hold templates over the input. They are tried on every case before a run."""
    reads_environment = False
    """Whether `${NAME}` is filled in, in those and in place of a secret."""
    is_path = False
    """Whether `--set agent.NAME=…` starts at the current folder."""
    needs_plan_folder = False
    may_hold_secrets = True
    """Whether a key under `agent.NAME` that is named like a secret is hidden in the stored plan."""
    is_called = True
    retries = 0

    def __init__(self, config: AgentConfig, prompt: str) -> None:
        self.key = type(self).__module__.rpartition(".")[2]
        self.config = config
        self.prompt = prompt
        self.value: ValueT = getattr(config.settings, self.key)
        self.timeout = config.settings.timeout or DEFAULT_TIMEOUT

    @property
    def label(self) -> str:
        """Names the agent in the reports, so it holds nothing in which a secret may stand."""
        return self.config.settings.name

    def credentials(self) -> Iterator[Credential]:
        """Those under `agent.NAME`. No cluster is sent one that is typed."""
        written = self.value.model_dump() if isinstance(self.value, BaseModel) else self.value
        return credentials(written, (self.key,)) if self.may_hold_secrets else iter(())

    def check(self, faults: Faults, *, for_run: bool) -> None:
        """What can be known on this machine without a call."""

    def requests(self) -> Callable[[Inputs], Request]:
        """Makes what is sent for an input, and stored of it. Either step may raise ValueError."""
        return lambda inputs: InputRequest(inputs, to_json(inputs))

    @asynccontextmanager
    async def open(self, secrets: Secrets) -> AsyncIterator[Send]:
        """For a kind that keeps processes or connections from call to call. Raises BadInput."""
        secrets.add_all(self.credentials())
        yield lambda request: within(self.timeout, self.call(request))

    async def call(self, request: InputRequest) -> Reply:
        """One try. Raises CallError, or RunStopped for a cause that every row would meet."""
        raise NotImplementedError


def answered(text: str) -> Reply:
    return too_large(text) if is_too_large(text) else Reply(text=well_formed(text))


def too_large(start: str) -> Reply:
    """Keeps enough to show what the answer was like."""
    return Reply(text=well_formed(start[:_KEPT_OF_TOO_LARGE]), stop="too_large")


def request_with_images(
    agent: Agent, inputs: Inputs, keys: tuple[str, ...], urls: Mapping[str, str]
) -> Request:
    """`urls` are data URLs by file name. A model is shown them; any other agent gets them for the names."""
    request = agent.request(inputs)
    if urls and isinstance(request, ChatRequest) and isinstance(said := request.messages[0], UserMessage):
        return replace(request, messages=(replace(said, images=tuple(urls.values())),))
    if urls and isinstance(request, InputRequest):
        sent = agent.request(inputs | {key: _inlined(inputs[key], urls) for key in keys if key in inputs})
        return replace(sent, shown=request.shown or request.text) if isinstance(sent, InputRequest) else sent
    return request


def _inlined(names: Any, urls: Mapping[str, str]) -> Any:
    if isinstance(names, list):
        return [_inlined(name, urls) for name in names]
    return urls.get(names, names) if isinstance(names, str) else names


def hiding_secrets(send: Send, secrets: Secrets) -> Send:
    # What only looks like a credential is hidden in errors alone: DB_PASSWORD=password must change no answer.
    ambient = Secrets()
    for name, value in os.environ.items():
        if is_secret_name(name):
            ambient.add(value)

    def hidden(error: Exception) -> str:
        return shorten(ambient.hide(secrets.hide(str(error))), _LONGEST_MESSAGE)

    async def send_and_hide(request: Request) -> Reply:
        try:
            reply = await send(request)
        except CallError as error:
            raise CallError(
                error.failure.code, hidden(error), may_pass=error.may_pass, retry_after=error.retry_after
            ) from None
        except RunStopped as stop:
            raise RunStopped(hidden(stop)) from None
        return reply.model_copy(update={"text": secrets.hide(reply.text)})

    return send_and_hide
