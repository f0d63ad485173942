"""Who serves a model. The file `NAME.py` in this folder defines the Provider of the models `NAME/ID`."""

import os
import re
import ssl
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from harness.core.errors import BadInput, Faults
from harness.core.language import msg
from harness.core.secrets import expanded, is_secret_name
from harness.core.settings import classes_in
from harness.core.text import digest, shown
from harness.models.errors import Refusal
from harness.models.pacing import DEFAULT_RETRIES
from harness.models.settings import Connection, ModelConfig
from harness.models.wires import Wire
from harness.models.wires.chat_completions import ChatCompletions

if TYPE_CHECKING:
    from harness.models.batch import BatchApi

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADER_VALUE = re.compile(r"[ -~]+")
_OF_THE_CONNECTION = ("host", "connection", "content-length", "content-type", "accept-encoding")


class Unset(BadInput):
    """This machine lacks something, such as an environment variable, that it may yet get before the run."""


@dataclass(frozen=True)
class Endpoint:
    """Where a role's model is, and what opens it: the plan's keys, read against the environment."""

    role: str
    connection: Connection
    provider: "Provider"
    base_url: str = field(repr=False)
    key: str | None = field(repr=False)
    trust: ssl.SSLContext | None = None
    weights: str = ""
    """What tells an embedded model's files from others, as its address is new for each run."""

    @cached_property
    def identity(self) -> str:
        """A hash of who answers. A key does not change that."""
        given = self.connection
        headers = {name: value for name, value in given.headers.items() if not is_secret_name(name)}
        keys = (sorted(expanded(each).items()) for each in (given.params, headers))
        return digest(ascii([given.model, self.weights or self.base_url, *keys]))

    @property
    def name(self) -> str:
        return f"{self.role} {self.connection.model}"

    @property
    def host(self) -> str:
        """With its port. The rest of the address may hold a secret."""
        return urlsplit(self.base_url).netloc

    @property
    def advice_for_a_relay(self) -> str:
        """A sentence to append, where a provider's own wire is spoken to another's server."""
        own = self.provider.own_address
        if isinstance(self.provider.wire, ChatCompletions) or urlsplit(own or "").netloc == self.host:
            return ""
        return msg(
            " If it speaks only Chat Completions, write compatible/{model_name}.", self.connection.model_name
        )


class Provider:
    """The defaults are those of a hosted Chat Completions server. One object serves a run's roles."""

    about = ""
    """A few words for the reference, where the name does not say enough."""
    own_address: str | None = None
    """With one, NAME_API_KEY holds the key and NAME_BASE_URL may move it. Others need a `base_url`."""
    wire: Wire = ChatCompletions()
    batch_api: "BatchApi | None" = None
    retries = DEFAULT_RETRIES
    timeout = 120.0
    is_free = False
    is_embedded = False
    """Small and slow, so it is asked for less at a time, under a grammar that it cannot leave."""
    takes_one_call_at_a_time = False
    may_cut_input_silently = False

    def __init__(self, name: str) -> None:
        self.name = name

    def wire_for(self, connection: Connection) -> Wire:
        return self.wire

    def sees_images(self, config: ModelConfig) -> bool:
        return True

    def root(self, path: str) -> str:
        """What the wire's path follows. People paste the whole address of a call as often as its base."""
        return path.rstrip("/").removesuffix(self.wire.path)

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        """Of every request."""
        return {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}

    def refusal(self, status: int, body: Any, headers: Mapping[str, str]) -> Refusal:
        """Reads the reply to a call that failed."""
        return Refusal.of(status, body, headers)

    def price_list_entry(self, connection: Connection) -> dict[str, Any] | None:
        """The arguments by which genai-prices finds the provider. None where it is known to have none."""
        return {"provider_id": self.name}

    def check_keys(self, config: ModelConfig, has_base_url: bool, faults: Faults) -> None:
        """Faults of the plan itself, on any machine."""
        if not (self.own_address or has_base_url):
            problem = msg(
                "a {name}/ model needs {role}.base_url, the server's address.", self.name, config.role
            )
            faults.error(config.where("model"), problem)

    def checks(self, config: ModelConfig) -> list[Callable[[ModelConfig], object]]:
        """Of this machine. Each may raise BadInput or Unset, and none makes a call."""
        has_address = self.own_address or config.settings.base_url
        return [self.address, self.api_key, trust] if has_address else [self.api_key, trust]

    def endpoint(self, config: ModelConfig, stack: AsyncExitStack) -> Endpoint:
        """Whatever has to be started for it goes on the stack, and ends with the run."""
        address, key = self.address(config), self.api_key(config)
        return Endpoint(config.role, config.settings, self, address, key, trust(config))

    def host(self, config: ModelConfig) -> str:
        """The calls to one host wait together when it asks for a pause. Raises BadInput."""
        return urlsplit(self.address(config)).netloc

    def key_variable(self, connection: Connection) -> str | None:
        """A provider's usual key is for that provider: it never goes to a `base_url` unasked."""
        if connection.api_key_env or connection.base_url or not self.own_address:
            return connection.api_key_env
        return f"{self.name.upper()}_API_KEY"

    def api_key(self, config: ModelConfig) -> str | None:
        if not (variable := self.key_variable(config.settings)):
            return None
        where = config.where("api_key_env" if config.settings.api_key_env else "model")
        if not (key := os.environ.get(variable, "").strip()):
            raise Unset.at(
                where,
                "the environment variable {variable} is not set. Set it to the {role}'s API key.",
                variable,
                config.role,
            )
        if not _HEADER_VALUE.fullmatch(key):
            raise BadInput.at(
                where,
                "{variable} holds a line break or a character that no key has. Copy it again.",
                variable,
            )
        return key

    def address(self, config: ModelConfig) -> str:
        role, where = config.role, config.where("base_url")
        if config.settings.base_url:
            named, url = f"{role}.base_url", os.path.expandvars(config.settings.base_url).strip()
        else:
            named = f"{self.name.upper()}_BASE_URL"
            url = os.environ.get(named, "").strip() or self.own_address or ""
        if unset := re.search(r"\$\{(\w+)\}", url):
            raise Unset.at(
                where,
                "the environment variable {variable} is not set. Set it: {named} reads it.",
                unset[1],
                named,
            )
        if not _is_address(url):
            raise BadInput.at(
                where, "{named} is not an address such as https://example.com:8000/v1. Correct it.", named
            )
        if "@" in urlsplit(url).netloc:
            raise BadInput.at(
                where,
                "{named} holds a login. Remove it, and name a key with {role}.api_key_env.",
                named,
                role,
            )
        return url


@cache
def providers() -> dict[str, type[Provider]]:
    return classes_in(__name__, Provider)


def provider_of(connection: Connection) -> Provider:
    """Of a connection that has a `model`."""
    return providers()[connection.provider](connection.provider)


def is_embedded(connection: Connection) -> bool:
    return bool(connection.model) and provider_of(connection).is_embedded


def _is_address(url: str) -> bool:
    from yarl import URL

    try:
        parsed = URL(url)
        return (
            parsed.scheme in ("http", "https")
            and bool(parsed.host)
            and parsed.port != 0
            and url.isprintable()
        )
    except ValueError:
        return False


def trust(config: ModelConfig) -> ssl.SSLContext | None:
    """The system's authorities and those in `ca_file`. None without that key."""
    if not (name := config.settings.ca_file):
        return None
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(config.path(name))
    except OSError as error:
        cause = msg("it holds no certificate") if isinstance(error, ssl.SSLError) else error.strerror
        raise BadInput.at(
            config.where("ca_file"),
            "{name} cannot be read: {cause}. Give a file of PEM certificates.",
            shown(config.path(name)),
            cause,
        ) from None
    return context


def has_sdk_settings(endpoint: Endpoint) -> bool:
    """Whether the environment may give the provider's SDK headers to add, such as a project's.

    Otherwise it would add only its own name, and it takes seconds to import. A `base_url` never gets them.
    """
    prefix = f"{endpoint.provider.name.upper()}_"
    given = {name.removeprefix(prefix) for name in os.environ if name.startswith(prefix)}
    return not endpoint.connection.base_url and bool(given - {"API_KEY", "BASE_URL"})


def sdk_headers(sdk_client: Callable[..., Any], endpoint: Endpoint) -> dict[str, str]:
    """What an official SDK puts on a request. The one it builds is never sent, as that is slow."""
    import httpx2

    with httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200))) as http:
        # Given a key, an SDK looks for no other, and for no login.
        client = sdk_client(api_key=endpoint.key, base_url=endpoint.base_url, http_client=http, timeout=None)
        built = client.post(endpoint.provider.wire.path, cast_to=httpx2.Response, content=b"{}").request
    return {name: value for name, value in built.headers.items() if name not in _OF_THE_CONNECTION}
