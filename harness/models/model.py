"""Opens the models of a run. A Model makes one try at a call, and keeps what it learns of its server."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any

from harness.core.calls import Adaptation, CallError, Pace, Reply, Service, Usage, within
from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.language import msg
from harness.core.limits import is_too_large
from harness.core.secrets import (
    HIDDEN,
    Secrets,
    credentials,
    expanded,
    is_secret_name,
    variable_faults,
    variables,
)
from harness.core.strict_json import as_text, to_json
from harness.core.text import digest, shorten, well_formed
from harness.models.chat import ChatRequest
from harness.models.client import (
    Client,
    TooLarge,
    assembled,
    headers_of,
    is_event_stream,
    json_or_text,
    open_client,
    read_events,
    read_text,
)
from harness.models.errors import Refusal
from harness.models.pacing import Pacer
from harness.models.prices import cost_of
from harness.models.providers import Endpoint, Provider, Unset, provider_of
from harness.models.settings import ModelConfig
from harness.models.wires import MISSHAPEN, Form, Json

_SET_ELSEWHERE = {
    "model": "model",
    "stream": "stream",
    **dict.fromkeys(("messages", "input", "system", "instructions"), "prompt"),
}
_AT_LEAST_A_TOKEN = re.compile(r"[\u4e00-\u9fff]{1,3}|[^\s\u4e00-\u9fff]+")
_SMALLEST_CONTEXT = 1024


class Model:
    def __init__(self, endpoint: Endpoint, client: Client, secrets: Secrets) -> None:
        self._endpoint = endpoint
        self._connection = endpoint.connection
        self._client = client
        self._secrets = secrets
        keep_secret(endpoint, secrets)
        self._wire = endpoint.provider.wire_for(self._connection)
        self._timeout = self._connection.timeout or endpoint.provider.timeout
        self._forms = self._wire.forms
        self._no_tools = ""
        self._gives_logprobs = self._takes_tools_off = True
        options = self._wire.defaults(stream=self._connection.stream) | expanded(self._connection.params)
        self._options = {key: value for key, value in options.items() if value is not None}

    async def send(self, request: ChatRequest) -> Reply:
        if request.tools and self._no_tools:
            raise CallError("NO_TOOLS", self._no_tools)
        if request.top_logprobs:
            reply = await self._with_any_logprobs(request)
        else:
            reply = await self._in_best_form(request)
        update = {
            "cost": cost_of(self._connection, reply.usage),
            "adaptations": reply.adaptations + self._signs_of_cutting(request, reply.usage),
            "logprobs": reply.logprobs if request.top_logprobs else (),
        }
        return reply.model_copy(update=update)

    def addressee(self, request: ChatRequest) -> str:
        """A fingerprint has only the names of tools, and only what can be seen of earlier turns."""
        unseen = [each.raw for each in request.messages if isinstance(each, Reply) and each.raw]
        rest = [*map(vars, request.tools), *unseen]
        return (
            digest(well_formed(to_json([self._endpoint.identity, rest]))) if rest else self._endpoint.identity
        )

    async def _with_any_logprobs(self, request: ChatRequest) -> Reply:
        """A refusal that names no cause is put down to them only once the call has worked without."""
        if self._gives_logprobs:
            try:
                return await self._in_best_form(request)
            except CallError as error:
                if error.failure.code != "REFUSED_REQUEST":
                    raise
        reply = await self._in_best_form(replace(request, top_logprobs=0))
        self._gives_logprobs = False
        return reply

    @property
    def best_form(self) -> Form:
        return self._forms[0]

    def content(self, request: ChatRequest, form: Form) -> bytes:
        if request.top_logprobs and not self._gives_logprobs:
            request = replace(request, top_logprobs=0)
        return well_formed(to_json(self._body(request, form))).encode()

    def batched_reply(self, status: int, data: Any, form: Form | None) -> Reply | Form:
        """Reads the outcome of a request without tools, at the full price. A Form is the one to try next."""
        forms = self._wire.forms[self._wire.forms.index(form) :] if form else ()
        try:
            reply = self._reply(status, self._secrets.hide_in(data), {}, is_stream=False)
        except Refusal as refusal:
            if refusal.is_of_logprobs and "logprobs" not in to_json(self._options):
                self._gives_logprobs = False
                raise CallError(
                    "REFUSED_REQUEST", msg("the server said {said}.", refusal), may_pass=True
                ) from None
            if error := self._error(refusal, has_tools=False, has_weaker_form=len(forms) > 1):
                raise error from None
            return forms[1]
        reply = self._worked(reply, forms) if forms else reply
        return reply.model_copy(update={"cost": cost_of(self._connection, reply.usage)})

    async def _in_best_form(self, request: ChatRequest) -> Reply:
        forms: tuple[Form, ...] = ("no_schema",) if request.schema is None else self._forms
        if request.schema is not None and not self._takes_tools_off:
            request = replace(request, tools=())
        while True:
            form, weaker = forms[0], forms[1:]
            try:
                reply = await within(self._timeout, self._call(request, form))
            except Refusal as refusal:
                if request.top_logprobs and refusal.is_of_logprobs:
                    raise CallError("REFUSED_REQUEST", str(refusal)) from None
                if request.tools and request.schema is not None and refusal.is_of_tool_choice:
                    # Z.AI knows only "auto", under which the model might call a tool again.
                    self._takes_tools_off, request = False, replace(request, tools=())
                    continue
                if error := self._error(refusal, has_tools=bool(request.tools), has_weaker_form=bool(weaker)):
                    raise error from None
                forms = weaker
                continue
            return reply if request.schema is None else self._worked(reply, forms)

    def _worked(self, reply: Reply, forms: tuple[Form, ...]) -> Reply:
        """A weaker form is kept only once it has worked: many servers do not say what they refuse."""
        if forms[0] == "json_schema":
            return reply
        self._forms = min(self._forms, forms, key=len)
        return reply.model_copy(update={"adaptations": (forms[0],)})

    def _error(
        self, refusal: Refusal, *, has_tools: bool, has_weaker_form: bool
    ) -> CallError | RunStopped | None:
        """None if a weaker form may be taken."""
        if has_weaker_form and refusal.is_of_format and not refusal.is_overflow:
            return None
        if has_tools and refusal.is_of_tools and not refusal.is_overflow:
            self._no_tools = msg("the server takes no tools: {said}.", refusal)
            return CallError("NO_TOOLS", self._no_tools)
        if stop := refusal.of_run(self._endpoint, self._options):
            return stop
        return None if has_weaker_form and refusal.is_bad_request else refusal.of_row()

    async def _call(self, request: ChatRequest, form: Form) -> Reply:
        try:
            return await self._exchange(self.content(request, form))
        except TooLarge:
            return Reply(stop="too_large")

    def _body(self, request: ChatRequest, form: Form) -> Json:
        body = {"model": self._connection.model_name, **self._options}
        for key, value in self._wire.body(request, form).items():
            if key in ("output_config", "text") and isinstance(body.get(key), dict):
                value = body[key] | value
            elif key == "include" and isinstance(body.get(key), list):
                value = body[key] + [each for each in value if each not in body[key]]
            body[key] = value
        return body | {"stream": True} if self._connection.stream else body

    async def _exchange(self, content: bytes) -> Reply:
        async with self._client.post(content) as response:
            is_stream = is_event_stream(response)
            events, text = (await read_events(response), "") if is_stream else ([], await read_text(response))
        try:
            data = self._secrets.hide_in(assembled(events, self._wire) if is_stream else json_or_text(text))
        except MISSHAPEN:
            data = None
        return self._reply(response.status, data, headers_of(response), is_stream=is_stream)

    def _reply(self, status: int, data: Any, headers: Mapping[str, str], *, is_stream: bool) -> Reply:
        if not 200 <= status < 300 or (isinstance(data, dict) and data.get("error")):
            refusal = self._endpoint.provider.refusal(status, data, self._secrets.hide_in(dict(headers)))
            if not refusal.is_filter:
                raise refusal
            return Reply(stop="filtered", usage=Usage())
        try:
            reply = self._wire.reply(data)
        except MISSHAPEN:
            raise CallError("CALL_FAILED", self._unreadable(data, is_stream), may_pass=True) from None
        if reply.logprobs and HIDDEN in reply.text:  # its tokens would spell the secret out
            reply = reply.model_copy(update={"logprobs": ()})
        return Reply(stop="too_large", usage=reply.usage) if is_too_large(reply.text) else reply

    def _unreadable(self, data: Any, is_stream: bool) -> str:
        if is_stream and data is None:
            return msg("the event stream was cut short, or is no model's reply.")
        role, said = self._endpoint.role, shorten(as_text(data), 200) or "(nothing)"
        relay = self._endpoint.advice_for_a_relay
        return msg(
            "this is no model's reply: {said}. Check {role}.base_url and {role}.model.{advice}",
            said,
            role,
            relay,
        )

    def _signs_of_cutting(self, request: ChatRequest, usage: Usage | None) -> tuple[Adaptation, ...]:
        """Where a server drops what its context cannot hold, only its count of tokens shows it."""
        if (
            not self._endpoint.provider.may_cut_input_silently
            or not usage
            or usage.input_tokens < _SMALLEST_CONTEXT
        ):
            return ()
        texts = [request.system, *(message.text for message in request.messages)]
        fewest_tokens = sum(1 for text in texts for _ in _AT_LEAST_A_TOKEN.finditer(text))
        return ("short_context",) if usage.input_tokens < fewest_tokens else ()


def keep_secret(endpoint: Endpoint, secrets: Secrets) -> None:
    secrets.add(endpoint.key or "")
    secrets.add_all([*endpoint.connection.credentials(), *credentials(endpoint.base_url)])
    for name in filter(is_secret_name, variables(endpoint.connection.params)):
        secrets.add(os.environ.get(name, ""))


class Models:
    """Those of one run, which last as long as the stack."""

    def __init__(self, stack: AsyncExitStack, secrets: Secrets) -> None:
        self._stack = stack
        self._secrets = secrets
        self._providers: dict[str, Provider] = {}
        self._paces: dict[str, Pace] = defaultdict(Pace)
        self._pacers: dict[tuple[str, str], Pacer] = defaultdict(Pacer)
        self._clients: dict[tuple[str | None, ...], Client] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.agents_pacer = Pacer()
        """For the agents that are no models."""

    async def open(self, config: ModelConfig) -> Service:
        """Raises BadInput for what `check_connection` would have found."""
        provider = self._provider(config)
        endpoint = provider.endpoint(config, self._stack)
        model = Model(endpoint, await self._client(endpoint), self._secrets)

        async def send_in_turn(request: ChatRequest) -> Reply:
            async with self._turns[provider.name]:
                return await model.send(request)

        service = self.paced(config, send_in_turn if provider.takes_one_call_at_a_time else model.send)
        return replace(service, addressee=model.addressee)

    def paced(self, config: ModelConfig, send: Callable[[Any], Awaitable[Reply]]) -> Service:
        """With the model's retries and limits, wherever `send` makes its calls."""
        connection, provider = config.settings, self._provider(config)
        host = connection.base_url or connection.model_name
        with suppress(BadInput):  # only a cluster's workers may know the address
            host = provider.host(config)
        pacer = self._pacers[host, connection.model_name]
        pacer.limit(connection.rpm, connection.tpm)
        retries = provider.retries if connection.retries is None else connection.retries
        return Service(f"{config.role} {connection.model}", send, retries, self._paces[host], pacer)

    def _provider(self, config: ModelConfig) -> Provider:
        return self._providers.setdefault(config.settings.provider, provider_of(config.settings))

    async def _client(self, endpoint: Endpoint) -> Client:
        """Roles that reach a server in the same way share their connections to it."""
        given = endpoint.connection
        way: tuple[str | None, ...] = (
            given.provider,
            given.base_url,
            given.ca_file,
            endpoint.base_url,
            endpoint.key,
        )
        way += (to_json(given.headers),)
        if way not in self._clients:
            self._clients[way] = await self._stack.enter_async_context(open_client(endpoint))
        return replace(self._clients[way], endpoint=endpoint)


def check_connection(config: ModelConfig, faults: Faults, *, for_run: bool) -> None:
    """What this machine still lacks is a warning, unless the model is about to be called."""
    role, lacking = config.role, faults.error if for_run else faults.warn
    for check in provider_of(config.settings).checks(config):
        try:
            check(config)
        except Unset as unset:
            lacking(unset.faults[0].where, unset.faults[0].message)
        except BadInput as bad:
            faults.add(bad)
    for problem in variable_faults(config.settings.headers, in_header=True):
        lacking(config.where("headers"), problem)
    # Elsewhere in `params`, a `${NAME}` that is not set may be meant as it stands.
    needed = set(variable_faults([each.written for each in credentials(config.settings.params)]))
    for problem in variable_faults(config.settings.params):
        (lacking if problem in needed else faults.warn)(config.where("params"), problem)
    for key, place in _SET_ELSEWHERE.items():
        if key in config.settings.params:
            faults.error(
                config.where("params", key),
                "{role}.params cannot set {key}. Use {role}.{place}.",
                role,
                key,
                place,
            )
