"""An agent that is a web service."""

import os
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2

from harness.agents.agent import DEFAULT_TIMEOUT, InputRequest, Send
from harness.agents.http_reply import read_body, read_reply
from harness.agents.http_request import HttpTemplates, expanded, new_call_id, secret_values
from harness.core.calls import CallError, FailureCode, Reply, within
from harness.core.errors import BadInput, RunStopped
from harness.core.secrets import Secrets
from harness.models.endpoint import LOOPBACK
from harness.models.http_errors import causes, is_untrusted, may_pass, retry_after
from harness.plan.plan import Plan
from harness.plan.settings import HttpSettings

_MOST_ERROR_BYTES = 8000
_FIXES = {401: "Check the key in agent.http.headers.", 402: "Top up the account."}


@asynccontextmanager
async def open_http(plan: Plan, http: HttpSettings, secrets: Secrets) -> AsyncIterator[Send]:
    settings = plan.settings.agent
    for value in secret_values(http):
        secrets.add(value)
    url = _address(plan, http)
    templates = HttpTemplates(http, os.environ)

    async def post(request: InputRequest) -> Reply:
        headers, body = templates.fill(request.inputs, new_call_id())
        try:
            async with client.stream("POST", url, headers=headers, content=body.encode()) as response:
                if not response.is_success:
                    raise await _refusal(response)
                return await read_reply(response, http)
        except (httpx2.RequestError, ssl.SSLError) as error:
            raise _lost(error, url) from None

    async def send(request: InputRequest) -> Reply:
        return await within(settings.timeout or DEFAULT_TIMEOUT, post(request))

    async with _client(plan, http, url) as client:
        yield send


def _address(plan: Plan, http: HttpSettings) -> httpx2.URL:
    try:
        url = httpx2.URL(expanded(http.url))
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    except httpx2.InvalidURL:
        pass
    message = "agent.http.url must give an address like https://example.com:8443/chat."
    raise BadInput.at(plan.front.where("agent", "http", "url"), message)


def _client(plan: Plan, http: HttpSettings, url: httpx2.URL) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        headers={
            "content-type": "application/json",
            "accept": "text/event-stream, */*" if http.stream else "*/*",
        },
        # A session cookie from one case would carry its conversation into the next.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        verify=_trusted(plan),
        trust_env=url.host not in LOOPBACK,
        timeout=None,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
    )


def _trusted(plan: Plan) -> ssl.SSLContext | bool:
    if not (name := plan.settings.agent.ca_file):
        return True
    try:
        return ssl.create_default_context(cafile=plan.path(name))
    except OSError:
        message = f"{name} holds no certificate that can be read. Give a PEM file."
        raise BadInput.at(plan.front.where("agent", "ca_file"), message) from None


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
