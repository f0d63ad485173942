"""Opens the models of a run, and closes them after it."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from harness.core.calls import Pace, Reply, Service
from harness.core.errors import BadInput
from harness.core.secrets import SECRET_NAME, Secrets
from harness.core.text import shown
from harness.models.chat import ChatRequest
from harness.models.embedded.server import LocalServer, serve
from harness.models.endpoint import Endpoint, address
from harness.models.pacing import Pacer
from harness.models.retry import DEFAULT_RETRIES
from harness.plan.plan import Plan, Role


def model_id(plan: Plan, role: Role) -> str:
    """A whole path or a whole hub name, so that two spellings of one model are equal."""
    from harness.models.embedded.source import DEFAULT_OWNER, HUB_NAME

    name, where = plan.connection(role).model_name, plan.front.where(role, "model")
    try:
        path = plan.path(name)
        if path.exists():
            return str(path.resolve())
    except (OSError, RuntimeError) as error:
        raise BadInput.at(where, f"the model's path cannot be read ({error}). Check it.") from None
    if path.suffix.lower() == ".gguf" or not HUB_NAME.fullmatch(name):
        raise BadInput.at(
            where,
            f"there is no file or folder {shown(path)}. "
            "Give a .gguf file, a folder of safetensors, or a hub name such as SmolLM2-1.7B-Instruct.",
        )
    return name if "/" in name else f"{DEFAULT_OWNER}/{name}"


if TYPE_CHECKING:
    from harness.models.client import Client

LOCAL_PARAMS = {"max_tokens": 512, "temperature": 0}
LOCAL_TIMEOUT = 900
LOCAL_RETRIES = 2  # at temperature 0 a fault comes back, and each try is slow


@asynccontextmanager
async def open_models(
    plan: Plan, roles: Iterable[Role], secrets: Secrets
) -> AsyncIterator[dict[Role, Service]]:
    """A role without a `model` is left out. Raises BadInput for what `check_model` would have found."""
    async with AsyncExitStack() as stack:
        models = _Models(plan, secrets, stack)
        yield {role: await models.open(role) for role in roles if plan.connection(role).model}


class _Models:
    def __init__(self, plan: Plan, secrets: Secrets, stack: AsyncExitStack) -> None:
        self._plan = plan
        self._secrets = secrets
        self._stack = stack
        self._paces: dict[str, Pace] = defaultdict(Pace)
        self._pacers: dict[tuple[str, str], Pacer] = defaultdict(Pacer)
        self._servers: dict[str, LocalServer] = {}
        self._clients: dict[tuple[str | None, ...], Client] = {}
        self._cores = asyncio.Lock()

    async def open(self, role: Role) -> Service:
        connection, host = self._plan.connection(role), self._host(role)
        pacer = self._pacers[host, connection.model_name]
        pacer.limit(connection.rpm, connection.tpm)
        retries = LOCAL_RETRIES if connection.provider == "local" else DEFAULT_RETRIES
        is_on_cluster = role == "agent" and self._plan.settings.cluster
        return Service(
            name=f"{role} {connection.model}",
            send=_left_to_workers if is_on_cluster else await self._sender(role),
            retries=retries if connection.retries is None else connection.retries,
            pace=self._paces[host],
            limiter=pacer,
        )

    def _host(self, role: Role) -> str:
        connection = self._plan.connection(role)
        if connection.provider != "local":
            with suppress(BadInput):  # only a cluster's workers may know the address
                return urlsplit(address(self._plan, role)).netloc
        return connection.base_url or connection.model_name

    async def _sender(self, role: Role) -> Callable[[ChatRequest], Awaitable[Reply]]:
        from harness.models.model import Model

        is_local = self._plan.connection(role).provider == "local"
        endpoint = self._local(role) if is_local else Endpoint.of(self._plan, role)
        self._keep_secret(endpoint)
        model = Model(endpoint, await self._client(endpoint), self._secrets)

        async def send_in_turn(request: ChatRequest) -> Reply:
            async with self._cores:
                return await model.send(request)

        return send_in_turn if is_local else model.send

    async def _client(self, endpoint: Endpoint) -> "Client":
        """Roles that reach a server in the same way share their connections to it."""
        from harness.models.client import open_client

        given = endpoint.connection
        way = (given.provider, given.base_url, given.ca_file, endpoint.base_url, endpoint.key)
        if way not in self._clients:
            self._clients[way] = await self._stack.enter_async_context(open_client(endpoint))
        return replace(self._clients[way], endpoint=endpoint)

    def _local(self, role: Role) -> Endpoint:
        model, connection = model_id(self._plan, role), self._plan.connection(role)
        if model not in self._servers:
            self._servers[model] = self._stack.enter_context(serve(model))
        defaults = {
            "params": LOCAL_PARAMS | connection.params,
            "timeout": connection.timeout or LOCAL_TIMEOUT,
        }
        server = self._servers[model]
        return Endpoint(role, connection.model_copy(update=defaults), server.base_url, server.api_key)

    def _keep_secret(self, endpoint: Endpoint) -> None:
        self._secrets.add(endpoint.key or "")
        for name, value in parse_qsl(urlsplit(endpoint.base_url).query):
            if SECRET_NAME.search(name):
                self._secrets.add(value)


async def _left_to_workers(request: ChatRequest) -> Reply:
    raise TypeError("on a cluster, the agent's model is called through `open_agent`")
