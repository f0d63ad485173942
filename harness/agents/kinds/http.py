"""An agent that is a web service."""

from __future__ import annotations

import ast
import json
import os
import ssl
import uuid
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from harness.agents.agent import (
    AgentConfig,
    AgentKind,
    InputRequest,
    Inputs,
    Send,
    answered,
    too_large,
)
from harness.agents.templates import RowTemplate
from harness.checks.engine import Computed, compute
from harness.checks.syntax import Check, parse_check
from harness.core.calls import CallError, FailureCode, Reply, within
from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.language import msg
from harness.core.limits import MAX_TEXT_BYTES
from harness.core.secrets import (
    HIDDEN,
    SECRET_NAME,
    VARIABLE,
    Secrets,
    credentials,
    expanded,
    is_secret_name,
    redacted,
    variable_faults,
    variables,
)
from harness.core.settings import KeyGroup, Url, any_case
from harness.core.strict_json import as_text, to_json
from harness.core.values import dig, split_path
from harness.models.client import proxy_for
from harness.models.errors import PROXY_ADVICE, causes, is_from_socks, is_untrusted, may_pass, retry_after
from harness.models.pacing import DEFAULT_RETRIES

if TYPE_CHECKING:
    import httpx2

MOST_REPLY_BYTES = 4 * MAX_TEXT_BYTES
"""Escapes and other fields make a reply larger than the answer in it."""
_MOST_ERROR_BYTES = 8000
_FIXES = {401: msg("Check the key in agent.http.headers."), 402: msg("Top up the account.")}
_USUAL_END = "[DONE]"
_CALL_ID = "{{ call_id }}"
_KIND_KEYS = ("event", "type", "status")
_ABSENT = object()
_EVENT_NAMES = ("event", "data")
_FAILED = ("error", "conversation.chat.failed", "conversation.chat.requires_action", "response.failed")


def _end_marker(value: Any) -> Any:
    return f"[{value[0]}]" if isinstance(value, list) and len(value) == 1 else value  # YAML's view of [DONE]


@cache
def _alternatives(text: str) -> tuple[Check, ...]:
    """The sides of an `or`, apart: an event may lack the field that one of them reads."""
    whole = parse_check(text.strip().strip("`"), _EVENT_NAMES)
    if isinstance(whole.tree, ast.BoolOp) and isinstance(whole.tree.op, ast.Or):
        return tuple(parse_check(ast.unparse(side), _EVENT_NAMES) for side in whole.tree.values)
    return (whole,)


def _event_check(text: str) -> str:
    _alternatives(text)
    return text


def _holds(text: str, name: str, data: Any) -> bool:
    outcomes = (compute(check, {"event": name, "data": data}) for check in _alternatives(text))
    return any(isinstance(outcome, Computed) and outcome.value for outcome in outcomes)


EventCheck = Annotated[str, AfterValidator(_event_check)]


class EventStream(KeyGroup):
    join: Annotated[Literal["concat", "last"], BeforeValidator(any_case)] = "concat"
    done: Annotated[str, BeforeValidator(_end_marker)] | None = None
    keep: EventCheck | None = None
    replace: EventCheck | None = None
    fail: EventCheck | None = None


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
        "http.stream.keep": "A Check over `event`, the name, and `data`: which events are the answer.",
        "http.stream.replace": "Such a Check: which events replace the answer so far.",
        "http.stream.fail": "Such a Check: which events mean that the call failed.",
    }
    short_for = "url"
    templates = ("http.headers", "http.body")
    reads_environment = True
    retries = DEFAULT_RETRIES

    @property
    def label(self) -> str:
        url = urlsplit(self.value.url)
        return url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="").geturl()

    def check(self, faults: Faults, *, for_run: bool) -> None:
        config, report = self.config, faults.error if for_run else faults.warn
        for key in ("url", "headers", "body"):
            for problem in variable_faults(getattr(self.value, key), in_header=key == "headers"):
                report(config.where("http", key), problem)
        if (ca_file := config.settings.ca_file) and not config.path(ca_file).is_file():
            faults.error(config.where("ca_file"), "there is no file {ca_file}. Check the path.", ca_file)

    def requests(self) -> HttpRequests:
        return HttpRequests(self.value)

    @asynccontextmanager
    async def open(self, secrets: Secrets) -> AsyncIterator[Send]:
        import httpx2

        config, http = self.config, self.value
        url = _address(config, http)
        secrets.add_all([*self.credentials(), *credentials(expanded(http.url))])
        # Not every variable: one that names a model or a tenant may rightly stand in an answer.
        for name in (*variables(http.headers), *filter(is_secret_name, variables([http.url, http.body]))):
            secrets.add(os.environ[name])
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
            except Exception as error:
                if not is_from_socks(error):
                    raise
                message = msg(
                    "the SOCKS proxy made no connection to {host} ({problem}). {advice}",
                    url.host,
                    error,
                    PROXY_ADVICE,
                )
                raise CallError("UNREACHABLE", message, may_pass=True) from None

        async def send(request: InputRequest) -> Reply:
            return await within(self.timeout, post(request))

        async with _client(config, http, url) as client:
            yield send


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
                raise ValueError(msg("the header {name} may hold only ASCII, on one line", name))
        return headers, to_json(self._body.fill(inputs, call_id=call_id) if self._body else inputs)


class HttpRequests:
    """Makes the requests that are stored and shown, in which `${NAME}` and `call_id` stand as written."""

    def __init__(self, http: HttpSettings) -> None:
        environ = {name: f"${{{name}}}" for name in variables([http.headers, http.body])}
        self._templates = HttpTemplates(http, environ)
        hidden = redacted(http.body, credentials(http.body))
        self._hidden = None if hidden == http.body else RowTemplate(hidden, environ)
        self._replaceable = list(_replaceable(http.body))

    def __call__(self, inputs: Inputs) -> InputRequest:
        _, body = self._templates.fill(inputs, _CALL_ID)
        for member in self._replaceable:
            body = body.replace(member, f'{member.partition(": ")[0]}: "{HIDDEN}"')
        shown = to_json(self._hidden.fill(inputs, call_id=_CALL_ID)) if self._hidden else None
        return InputRequest(inputs, body, shown)


def _replaceable(shape: Any) -> Iterator[str]:
    """The members that a request's fingerprint leaves out. Stored runs have those, so no more are added."""
    for name, value in shape.items() if isinstance(shape, dict) else ():
        yield from _replaceable(value)
        is_typed = isinstance(value, str) and "{{" not in value and not VARIABLE.search(value)
        if is_typed and SECRET_NAME.search(str(name)):
            yield to_json({name: value})[1:-1]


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
    if http.error and _says_something(error := dig(data, split_path(http.error))):
        raise CallError(
            "CALL_FAILED",
            msg("the agent reported an error: {error}. Reply: {data}", _text(error), _text(data)),
        )


def _says_something(error: Any) -> bool:
    """Coze's success is `{"code": 0, "msg": ""}`."""
    return (
        any(map(_says_something, error.values())) if isinstance(error, dict) else bool(error) and error != "0"
    )


def _is_failure(name: str, data: Any) -> bool:
    """As Coze, Dify and OpenAI tell of one in a stream that began well."""
    is_dify_workflow = name == "workflow_finished"
    return name in _FAILED or (is_dify_workflow and dig(data, ("data", "status")) in ("failed", "stopped"))


def _no_answer(http: HttpSettings, text: str, *, may_pass: bool) -> CallError:
    message = msg(
        'the reply has nothing at "{answer}". Check agent.http.answer. Reply: {text}', http.answer, text
    )
    return CallError("CALL_FAILED", message, may_pass=may_pass)


class _Stream:
    def __init__(self, http: HttpSettings) -> None:
        self._http = http
        self._settings = http.stream or EventStream()
        self._pieces: list[str] = []
        self._length = 0
        self._sample = ""
        self._last_name = ""
        """Of the event that brought the last piece."""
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
            end = f'"{self._settings.done}"' if self._settings.done else msg("its answer was complete")
            raise CallError("CALL_FAILED", msg("the stream ended before {end}.", end), may_pass=True)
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
        settings, path = self._settings, self._http.answer
        done, data = settings.done or _USUAL_END, _parsed(event.data)
        if event.data.strip() == done:
            return True
        _raise_any_error(data, self._http)
        inner = dig(data, ["event"])  # where Dify names its events
        name = inner if event.event == "message" and isinstance(inner, str) else event.event
        seen = event.data if data is None else data
        if _is_failure(name, data) or (settings.fail and _holds(settings.fail, name, seen)):
            is_throttle = dig(data, ["status"]) == 429
            code: FailureCode = "RATE_LIMITED" if is_throttle else "CALL_FAILED"
            raise CallError(
                code, msg("the agent reported an error: {data}", event.data), may_pass=is_throttle
            )
        kinds = [event.event, *(_text(data[k]) for k in _KIND_KEYS if isinstance(data, dict) and k in data)]
        self._sample = event.data or self._sample
        piece = _answer_in(data, path) if path else event.data
        if _holds(settings.replace, name, seen) if settings.replace else name == "message_replace":
            if piece is _ABSENT:
                raise _no_answer(self._http, event.data, may_pass=False)
            self._pieces, self._length = [piece], len(piece)
        elif piece is not _ABSENT and (
            _holds(settings.keep, name, seen)
            if settings.keep
            else path or self._is_piece(event, is_end=done in kinds)
        ):
            self._refuse_any_doubt(piece, name, data)
            self._add(piece)
        return done in kinds

    def _refuse_any_doubt(self, piece: str, name: str, data: Any) -> None:
        """Where the pieces would add up to a text that the agent never gave."""
        kind, settings = dig(data, ["type"]) or "answer", self._settings
        is_repeat = name != self._last_name and len(piece) == self._length and piece == "".join(self._pieces)
        if piece and is_repeat and settings.join == "concat":
            problem = msg('the event "{name}" repeats the text of "{last_name}"', name, self._last_name)
        elif name.startswith("conversation.message.") and kind != "answer" and not settings.keep:
            problem = msg('the stream holds a "{kind}" message beside the answer', kind)
        else:
            self._last_name = name if piece else self._last_name
            return
        advice = msg(
            "Say which events are the answer in agent.http.stream.keep, as the recipe for Coze does."
        )
        raise CallError("CALL_FAILED", msg("{problem}. {advice}", problem, advice))

    def _is_piece(self, event: httpx2.ServerSentEvent, *, is_end: bool) -> bool:
        if event.event in ("ping", "heartbeat") or event.data == _USUAL_END:
            return False
        return not is_end or (self._settings.join == "last" and event.data.strip() != "{}")

    def _add(self, piece: str) -> None:
        if not piece and self._pieces:
            return
        if self._settings.join == "last":
            self._pieces, self._length = [], 0
        self._pieces.append(piece)
        self._length += len(piece)

    def _reply(self) -> Reply:
        if self._settings.keep and not self._pieces:
            message = msg("no event gave an answer. Check agent.http.stream.keep and agent.http.answer.")
            raise CallError("CALL_FAILED", msg("{problem} The last event: {sample}", message, self._sample))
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
    message = msg("agent.http.url must give an address like https://example.com:8443/chat.")
    raise BadInput.at(config.where("http", "url"), message)


def _client(config: AgentConfig, http: HttpSettings, url: httpx2.URL) -> httpx2.AsyncClient:
    import httpx2
    from yarl import URL

    return httpx2.AsyncClient(
        headers={
            "content-type": "application/json",
            "accept": "text/event-stream, */*" if http.stream else "*/*",
        },
        # A session cookie from one case would carry its conversation into the next.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        verify=_trusted(config),
        trust_env=False,
        proxy=proxy_for(URL(str(url))),
        timeout=None,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
    )


def _trusted(config: AgentConfig) -> ssl.SSLContext:
    import httpx2

    if not (name := config.settings.ca_file):
        return httpx2.create_ssl_context()
    try:
        return ssl.create_default_context(cafile=config.path(name))
    except OSError:
        message = msg("{name} holds no certificate that can be read. Give a PEM file.", name)
        raise BadInput.at(config.where("ca_file"), message) from None


async def _refusal(response: httpx2.Response) -> Exception:
    status = response.status_code
    said = (await read_body(response, _MOST_ERROR_BYTES)).decode(response.encoding or "utf-8", "replace")
    if status in _FIXES:
        return RunStopped(
            msg("the agent answered HTTP {status}. {advice} It said: {said}", status, _FIXES[status], said)
        )
    if response.has_redirect_location:
        said = msg("it has moved to {location}. Put that in agent.http.url.", response.headers["location"])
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
            msg(
                "the certificate of {server} is not trusted. "
                "Name your company's certificate in agent.ca_file.",
                server,
            )
        )
    reason = next((str(cause) for cause in causes(error) if str(cause)), type(error).__name__)
    if isinstance(error, httpx2.ConnectError | httpx2.ProxyError):
        message = msg(
            "{server} cannot be reached: {cause}. Check that it runs, and agent.http.url.", server, reason
        )
        return CallError("UNREACHABLE", message, may_pass=True)
    return CallError(
        "CALL_FAILED", msg("the reply from {server} broke off: {cause}", server, reason), may_pass=True
    )
