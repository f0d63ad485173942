"""An agent that is a web service."""

from __future__ import annotations

import os
import ssl
import uuid
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urlsplit

from harness.agents.agent import (
    AgentConfig,
    AgentKind,
    InputRequest,
    Inputs,
    Send,
)
from harness.agents.http_reply import HttpSettings, read_body, read_reply
from harness.agents.templates import RowTemplate
from harness.core.calls import CallError, FailureCode, Reply, within
from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.language import msg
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
from harness.core.strict_json import as_text, to_json
from harness.models.client import proxy_for
from harness.models.errors import PROXY_ADVICE, causes, is_from_socks, is_untrusted, may_pass, retry_after
from harness.models.pacing import DEFAULT_RETRIES

if TYPE_CHECKING:
    import httpx2

_MOST_ERROR_BYTES = 8000
_FIXES = {401: msg("Check the key in agent.http.headers."), 402: msg("Top up the account.")}
_CALL_ID = "{{ call_id }}"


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
