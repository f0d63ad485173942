"""An agent that is a web service."""

from __future__ import annotations

import json
import os
import ssl
import uuid
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal
from urllib.parse import parse_qsl, urlsplit

from pydantic import BeforeValidator, Field

from harness.agents.agent import (
    AgentConfig,
    AgentKind,
    InputRequest,
    Inputs,
    Send,
    answered,
    strings,
    too_large,
)
from harness.agents.templates import VARIABLE, RowTemplate
from harness.core.calls import CallError, FailureCode, Reply, within
from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.limits import MAX_TEXT_BYTES
from harness.core.secrets import HIDDEN, SECRET_NAME, Secrets
from harness.core.settings import KeyGroup, Url, any_case
from harness.core.strict_json import as_text, to_json
from harness.core.values import dig, split_path
from harness.models.errors import causes, is_untrusted, may_pass, retry_after
from harness.models.pacing import DEFAULT_RETRIES
from harness.models.providers import LOOPBACK

if TYPE_CHECKING:
    import httpx2

MOST_REPLY_BYTES = 4 * MAX_TEXT_BYTES
"""Escapes and other fields make a reply larger than the answer in it."""
_MOST_ERROR_BYTES = 8000
_FIXES = {401: "Check the key in agent.http.headers.", 402: "Top up the account."}
_USUAL_END = "[DONE]"
_KIND_KEYS = ("event", "type", "status")
_ABSENT = object()


def _end_marker(value: Any) -> Any:
    return f"[{value[0]}]" if isinstance(value, list) and len(value) == 1 else value  # YAML's view of [DONE]


class EventStream(KeyGroup):
    join: Annotated[Literal["concat", "last"], BeforeValidator(any_case)] = "concat"
    done: Annotated[str, BeforeValidator(_end_marker)] | None = None


class HttpSettings(KeyGroup):
    url: Url
    headers: dict[str, str] = Field(default_factory=dict)
    body: Any = None
    answer: str | None = None
    error: str | None = None
    stream: Annotated[EventStream | None, BeforeValidator(lambda v: {} if v is True else v or None)] = None


class HttpAgent(AgentKind[HttpSettings]):
    setting = HttpSettings
    about: ClassVar = {
        "http": "A web service. An address alone is short for `agent.http.url`.",
        "http.url": "Gets a POST. Here and in `headers` and `body`, `${NAME}` reads the environment.",
        "http.headers": "Jinja templates over the input.",
        "http.body": "JSON whose strings are Jinja templates over the input. Without it, the input.",
        "http.answer": "A dotted path into the reply, such as `choices.0.text`. Without it, the whole reply.",
        "http.error": "A dotted path. A value there means that the call failed.",
        "http.stream": "Read the reply as an event stream.",
        "http.stream.join": "Join the pieces, or keep the last.",
        "http.stream.done": 'The stream\'s end marker, such as `"[DONE]"`.',
    }
    short_for = "url"
    templates = ("http.headers", "http.body")
    reads_environment = True
    retries = DEFAULT_RETRIES

    @property
    def label(self) -> str:
        url = urlsplit(self.value.url)
        return url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="").geturl()

    def credentials(self) -> Iterator[tuple[str, str]]:
        return credentials(self.value)

    def check(self, faults: Faults, *, for_run: bool) -> None:
        config, http = self.config, self.value
        report = faults.error if for_run else faults.warn
        for key in ("url", "headers", "body"):
            where = config.where("http", key)
            for name in variables(getattr(http, key)):
                value = os.environ.get(name, "").strip()
                if not value:
                    report(where, f"the environment variable {name} is not set. Set it before a run.")
                elif key == "headers" and not (value.isascii() and value.isprintable()):
                    report(
                        where, f"{name} holds a character that a header cannot carry. Copy its value again."
                    )
        for name, value in credentials(http):
            if not VARIABLE.search(value):
                faults.warn(
                    config.where("http"),
                    f"{name} looks like a secret. Keep it in the environment, and write ${{NAME}} here.",
                )
        if (ca_file := config.settings.ca_file) and not config.path(ca_file).is_file():
            faults.error(config.where("ca_file"), f"there is no file {ca_file}. Check the path.")

    def requests(self) -> HttpRequests:
        return HttpRequests(self.value)

    @asynccontextmanager
    async def open(self, secrets: Secrets) -> AsyncIterator[Send]:
        import httpx2

        config, http = self.config, self.value
        for value in secret_values(http):
            secrets.add(value)
        url = _address(config, http)
        templates = HttpTemplates(http, os.environ)

        async def post(request: InputRequest) -> Reply:
            headers, body = templates.fill(request.inputs, str(uuid.uuid4()))
            try:
                async with client.stream("POST", url, headers=headers, content=body.encode()) as response:
                    if not response.is_success:
                        raise await _refusal(response)
                    return await read_reply(response, http)
            except (httpx2.RequestError, ssl.SSLError) as error:
                raise _lost(error, url) from None

        async def send(request: InputRequest) -> Reply:
            return await within(self.timeout, post(request))

        async with _client(config, http, url) as client:
            yield send


def variables(shape: Any) -> list[str]:
    """The names that are written `${NAME}` anywhere in a value."""
    return list(dict.fromkeys(VARIABLE.findall(to_json(shape))))


def expanded(text: str) -> str:
    return VARIABLE.sub(lambda variable: os.environ[variable[1]].strip(), text)


def credentials(http: HttpSettings) -> Iterator[tuple[str, str]]:
    """(name, value as the plan has it) of each header, body key or query key that is named like a secret."""
    named = [*http.headers.items(), *parse_qsl(urlsplit(http.url).query), *strings(http.body)]
    if password := urlsplit(http.url).password:
        named.append(("password", password))
    return ((name, value) for name, value in named if SECRET_NAME.search(name) and "{{" not in value)


def secret_values(http: HttpSettings) -> Iterator[str]:
    """Not every variable: one that names a model or a tenant may rightly stand in an answer."""
    written = [value for _, value in credentials(http)]
    yield from map(expanded, written)
    yield from (os.environ[name] for name in variables([http.headers, written]))
    yield from (os.environ[name] for name in variables([http.url, http.body]) if SECRET_NAME.search(name))


class HttpTemplates:
    def __init__(self, http: HttpSettings, environ: Mapping[str, str]) -> None:
        self._headers = RowTemplate(http.headers, environ)
        self._body = None if http.body is None else RowTemplate(http.body, environ)

    def fill(self, inputs: Inputs, call_id: str) -> tuple[dict[str, str], str]:
        """The headers and the body. Raises ValueError."""
        filled = self._headers.fill(inputs, call_id=call_id)
        headers = {name: as_text(value).strip() for name, value in filled.items()}
        for name, value in headers.items():
            if not (name + value).isascii() or not (name + value).isprintable():
                raise ValueError(f"the header {name} may hold only ASCII, on one line")
        return headers, to_json(self._body.fill(inputs, call_id=call_id) if self._body else inputs)


class HttpRequests:
    """Makes the requests that are stored and shown, in which `${NAME}` and `call_id` stand as written."""

    def __init__(self, http: HttpSettings) -> None:
        names = variables([http.headers, http.body])
        self._templates = HttpTemplates(http, {name: f"${{{name}}}" for name in names})
        self._written = [
            to_json({name: value})[1:-1] for name, value in credentials(http) if not VARIABLE.search(value)
        ]

    def __call__(self, inputs: Inputs) -> InputRequest:
        _, body = self._templates.fill(inputs, "{{ call_id }}")
        for member in self._written:
            body = body.replace(member, f'{member.partition(": ")[0]}: "{HIDDEN}"')
        return InputRequest(inputs, body)


async def read_body(response: httpx2.Response, most: int) -> bytes:
    """Stops once it has more than `most` bytes."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > most:
            break
    return bytes(body)


async def read_reply(response: httpx2.Response, http: HttpSettings) -> Reply:
    kind = response.headers.get("content-type", "").lower()
    if "event-stream" in kind or (http.stream and "json" not in kind):
        return await _Stream(http).read(response)
    body = await read_body(response, MOST_REPLY_BYTES)
    text = body.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
    if len(body) > MOST_REPLY_BYTES:
        return too_large(text)
    data = _parsed(text) if http.answer or http.error else None
    _raise_any_error(data, http)
    if not http.answer:
        return answered(text)
    if (answer := _answer_in(data, http.answer)) is _ABSENT:
        # A gateway's page or an empty object may be a passing fault. Other JSON means a wrong path.
        raise _no_answer(http, text, may_pass=not data)
    return answered(answer)


def _parsed(text: str) -> Any:
    """Not `parse_json`: a NaN beside the answer spoils nothing, and half an emoji awaits the rest."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _answer_in(data: Any, path: str) -> Any:
    """Text, or _ABSENT. A null is an empty answer."""
    *parents, last = split_path(path) or ("",)
    parent = dig(data, parents)
    if (value := dig(parent, [last])) is None:
        return "" if isinstance(parent, dict) and last in parent else _ABSENT
    return _text(value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _raise_any_error(data: Any, http: HttpSettings) -> None:
    if http.error and (error := dig(data, split_path(http.error))) and error != "0":
        raise CallError("CALL_FAILED", f"the agent reported an error: {_text(error)}. Reply: {_text(data)}")


def _no_answer(http: HttpSettings, text: str, *, may_pass: bool) -> CallError:
    message = f'the reply has nothing at "{http.answer}". Check agent.http.answer. Reply: {text}'
    return CallError("CALL_FAILED", message, may_pass=may_pass)


class _Stream:
    def __init__(self, http: HttpSettings) -> None:
        self._http = http
        self._settings = http.stream or EventStream()
        self._pieces: list[str] = []
        self._length = 0
        self._sample = ""
        self._ends_mid_line = False

    async def read(self, response: httpx2.Response) -> Reply:
        import httpx2

        kind = {"content-type": "text/event-stream; charset=utf-8-sig"}
        closed = httpx2.Response(200, headers=kind, content=self._closed(response), request=response.request)
        try:
            async for event in httpx2.EventSource(closed, max_event_size=MOST_REPLY_BYTES):
                if self._take(event) or self._length > MAX_TEXT_BYTES:
                    return self._reply()
        except httpx2.SSEError:
            return too_large("".join(self._pieces))
        if self._settings.done or self._ends_mid_line or not self._sample:
            end = f'"{self._settings.done}"' if self._settings.done else "its answer was complete"
            raise CallError("CALL_FAILED", f"the stream ended before {end}.", may_pass=True)
        return self._reply()

    async def _closed(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        """The parser would silently drop a last event that no blank line follows."""
        last = b"\n"
        async for chunk in response.aiter_bytes():
            last = chunk[-1:] or last
            yield chunk
        self._ends_mid_line = last not in b"\r\n"
        yield b"\n\n"

    def _take(self, event: httpx2.ServerSentEvent) -> bool:
        """Whether the event ends the stream."""
        done, data = self._settings.done or _USUAL_END, _parsed(event.data)
        if event.data.strip() == done:
            return True
        _raise_any_error(data, self._http)
        if event.event == "error":
            raise CallError("CALL_FAILED", f"the agent reported an error: {event.data}")
        kinds = [event.event, *(as_text(data[k]) for k in _KIND_KEYS if isinstance(data, dict) and k in data)]
        self._sample = event.data or self._sample
        if self._http.answer:
            self._add(_answer_in(data, self._http.answer))
        elif self._is_piece(event, is_end=done in kinds):
            self._add(event.data)
        return done in kinds

    def _is_piece(self, event: httpx2.ServerSentEvent, *, is_end: bool) -> bool:
        if event.event in ("ping", "heartbeat") or event.data == _USUAL_END:
            return False
        return not is_end or (self._settings.join == "last" and event.data.strip() != "{}")

    def _add(self, piece: Any) -> None:
        if piece is _ABSENT or (not piece and self._pieces):
            return
        if self._settings.join == "last":
            self._pieces, self._length = [], 0
        self._pieces.append(piece)
        self._length += len(piece)

    def _reply(self) -> Reply:
        if self._http.answer and self._sample and not self._pieces:
            raise _no_answer(self._http, self._sample, may_pass=False)
        # Java and JavaScript services cut text between the two halves of a rare character.
        return answered("".join(self._pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _address(config: AgentConfig, http: HttpSettings) -> httpx2.URL:
    import httpx2

    try:
        url = httpx2.URL(expanded(http.url))
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    except httpx2.InvalidURL:
        pass
    message = "agent.http.url must give an address like https://example.com:8443/chat."
    raise BadInput.at(config.where("http", "url"), message)


def _client(config: AgentConfig, http: HttpSettings, url: httpx2.URL) -> httpx2.AsyncClient:
    import httpx2

    return httpx2.AsyncClient(
        headers={
            "content-type": "application/json",
            "accept": "text/event-stream, */*" if http.stream else "*/*",
        },
        # A session cookie from one case would carry its conversation into the next.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        verify=_trusted(config),
        trust_env=url.host not in LOOPBACK,
        timeout=None,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
    )


def _trusted(config: AgentConfig) -> ssl.SSLContext | bool:
    if not (name := config.settings.ca_file):
        return True
    try:
        return ssl.create_default_context(cafile=config.path(name))
    except OSError:
        message = f"{name} holds no certificate that can be read. Give a PEM file."
        raise BadInput.at(config.where("ca_file"), message) from None


async def _refusal(response: httpx2.Response) -> Exception:
    status = response.status_code
    said = (await read_body(response, _MOST_ERROR_BYTES)).decode(response.encoding or "utf-8", "replace")
    if status in _FIXES:
        return RunStopped(f"the agent answered HTTP {status}. {_FIXES[status]} It said: {said}")
    if response.has_redirect_location:
        said = f"it has moved to {response.headers['location']}. Put that in agent.http.url."
    code: FailureCode = (
        "RATE_LIMITED" if status == 429 else "CALL_FAILED" if status >= 500 else "REFUSED_REQUEST"
    )
    message = f"HTTP {status}: {said.strip() or response.reason_phrase}"
    return CallError(code, message, may_pass=may_pass(status), retry_after=retry_after(response.headers))


def _lost(error: Exception, url: httpx2.URL) -> Exception:
    import httpx2

    server = url.netloc.decode()
    if is_untrusted(error):
        return RunStopped(
            f"the certificate of {server} is not trusted. Name your company's certificate in agent.ca_file."
        )
    reason = next((str(cause) for cause in causes(error) if str(cause)), type(error).__name__)
    if isinstance(error, httpx2.ConnectError | httpx2.ProxyError):
        message = f"{server} cannot be reached: {reason}. Check that it runs, and agent.http.url."
        return CallError("UNREACHABLE", message, may_pass=True)
    return CallError("CALL_FAILED", f"the reply from {server} broke off: {reason}", may_pass=True)
