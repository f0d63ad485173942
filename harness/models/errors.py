"""A failed call: what HTTP and each server say of it, and what follows from that."""

import math
import re
import ssl
from asyncio import IncompleteReadError
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from harness.core.calls import CallError
from harness.core.errors import RunStopped
from harness.core.language import joined, msg
from harness.core.strict_json import as_value
from harness.core.text import shorten
from harness.core.values import dig

if TYPE_CHECKING:
    from harness.models.providers import Endpoint


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks to be left alone. Header names are looked up in lower case."""
    if (milliseconds := _amount(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    if (seconds := _amount(value)) is not None:
        return seconds
    if (until := _date(value)) is None:
        return None
    now = _date(headers.get("date", "")) or datetime.now(UTC)  # the server's clock may differ from ours
    return max(0.0, (until - now).total_seconds())


def _amount(text: str) -> float | None:
    try:
        amount = float(text)
    except ValueError:
        return None
    return amount if math.isfinite(amount) and amount >= 0 else None


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def may_pass(status: int) -> bool:
    """Whether the same request may succeed later."""
    return status in (408, 409, 425, 429) or status >= 500


def causes(error: BaseException) -> Iterator[BaseException]:
    """The error, then each one that led to it."""
    cause: BaseException | None = error
    while cause:
        yield cause
        cause = cause.__cause__ or cause.__context__


def is_untrusted(error: BaseException) -> bool:
    """Whether the server's certificate was the cause."""
    return any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes(error))


def is_from_socks(error: BaseException) -> bool:
    """Neither client gives these its own types. A proxy that hangs up at once leaves a read unfinished."""
    library = type(error).__module__.partition(".")[0]
    return library in ("aiohttp_socks", "python_socks", "socksio") or isinstance(error, IncompleteReadError)


PROXY_ADVICE = msg("Check all_proxy and https_proxy, or add the host to no_proxy.")

# How servers word each refusal. Few give it a code, and no two the same one.
FILTERED = (
    r"content[_ -]?(filter|policy|management|moderation|exists risk)|data_?inspection_?failed"
    r"|invalid_prompt|inappropriate content|sensitive[_ ]?content|was flagged|敏感内容"
)
OVERFLOW = (
    r"context[_ ](length|size|window|limit)|(prompt|input) (is )?too long|range of input length"
    r"|maximum (model|prompt) length|input token count|exceeded model token limit"
    r"|request[_ ]too[_ ]large|string_above_max_length|超长"
)
NO_MONEY = (
    r"insufficient[_ ](\w+[_ ])?(quota|balance|credits?|funds)|credit[_ ]balance|spend_limit"
    r"|usage_limit_exceeded|api usage limits|billing_(error|hard_limit|not_active)|arrearage|余额不足|欠费"
    r"|overdue|set[_ ]?(inference )?limit[_ ]?exceeded|set inference limit|safe experience mode|安心体验"
)
DASHSCOPE_THROTTLE = r"aliyun|alibabacloud|dashscope|(?<!free )allocated quota exceeded"
"""DashScope names its limit on tokens a minute as OpenAI names an empty balance."""
REGION = (
    r"unsupported_country|(country|region|territory|location)\b.{0,30}\b(not supported|unsupported|blocked)"
    r"|not (available|supported|allowed) (in|from) your (country|region|location)|所在(的)?(地区|区域)"
)
NO_SUCH_WIRE = r"not implemented|convert_request_failed|responses(\W+api)?\W+(is )?(not |un)supported"
BAD_KEY = r"(invalid|incorrect)[_ ]api[_ -]?key|api[_ ]key[_ ](not valid|invalid)|authentication_error"
NO_MODEL = (
    r"model_?not_?found|(unknown|invalid|no such|not a valid)[_ ]model\b|模型不存在"
    r"|\bmodel:? (\S+ )?(does not exist|not exist|(was |is )?not found)"
)
STREAM_ONLY = (
    r"only supports? stream|stream\w*( mode)?[ -](only|is required)|stream\W+must be\W+(set to )?true"
    r"|non-stream|enable the stream|仅支持流式"
)
FORMAT = (
    r"response[_ ](format|mime)|json[_ ](schema|object|mode)|output_config|text\.format"
    r"|structured output|grammar"
)
TOOLS = r"\btools?\b|tool[_ -](choice|call)|function[_ ]call|工具"
NOT_OFFERED = r"support|enable|requires|unknown|unrecognized|not (allowed|permitted|available)|不支持"


_BAD_REQUEST = (400, 422)


@dataclass(eq=False)
class Refusal(Exception):
    status: int
    message: str
    labels: str
    """The error's code, type and parameter."""
    headers: Mapping[str, str]

    @classmethod
    def of(cls, status: int, body: Any, headers: Mapping[str, str]) -> "Refusal":
        """Only the error's own words are kept: some servers send the request back beside them."""
        error = body[0] if isinstance(body, list) and body else body
        if isinstance(error, dict) and isinstance(error.get("error"), dict):
            error = error["error"]
        if not isinstance(error, dict):
            return cls(status, str(error), "", headers)
        if status == 200 and isinstance(code := error.get("code"), int) and 400 <= code < 600:
            status = code
        said = error.get("message") or error.get("detail") or error.get("error") or error.get("msg") or ""
        if raw := dig(error, ("metadata", "raw")):  # OpenRouter's own words are "Provider returned error"
            cause = cls.of(status, as_value(raw), headers)
            said = f"{_words(said)}: {cause.message} {cause.labels}".strip()
        labels = (error.get(key) for key in ("code", "error_code", "type", "param"))
        return cls(status, _words(said), " ".join(dict.fromkeys(str(x) for x in labels if x)), headers)

    def __str__(self) -> str:
        labels = f" ({shorten(self.labels, 100)})" if self.labels else ""
        return f'HTTP {self.status}{labels}: "{shorten(self.message, 400)}"'

    def says(self, pattern: str) -> bool:
        return re.search(pattern, f"{self.labels} {self.message[:2000]}", re.I) is not None

    @property
    def is_filter(self) -> bool:
        return self.status in (200, 400, 403, 422, 451) and self.says(FILTERED)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or self.says(OVERFLOW)

    @property
    def is_of_format(self) -> bool:
        return self.status in (*_BAD_REQUEST, 404, 500, 501) and self.says(FORMAT)

    @property
    def is_of_tools(self) -> bool:
        return self.status in (*_BAD_REQUEST, 404, 500, 501) and self.says(TOOLS) and self.says(NOT_OFFERED)

    @property
    def is_of_tool_choice(self) -> bool:
        return self.status in (*_BAD_REQUEST, 200, 404, 500, 501) and self.says(r"tool[_ -]?choice")

    @property
    def is_of_logprobs(self) -> bool:
        return self.status in (*_BAD_REQUEST, 200, 403, 404, 500, 501) and self.says(r"log[_ ]?prob")

    @property
    def is_bad_request(self) -> bool:
        return self.status in _BAD_REQUEST and not self.is_overflow

    def of_row(self) -> CallError:
        if self.is_overflow:
            advice = msg("Shorten it, or use a model with a longer context.")
            return CallError(
                "CONTEXT_OVERFLOW", msg("this row is too long for the model: {said}. {advice}", self, advice)
            )
        if self.status != 200 and not may_pass(self.status):
            return CallError("REFUSED_REQUEST", msg("the server refused the request: {said}.", self))
        is_throttle = self.status == 429 or (self.status == 200 and self.says("rate_limit"))
        return CallError(
            "RATE_LIMITED" if is_throttle else "CALL_FAILED",
            msg("the server answered {said}.", self),
            may_pass=True,
            retry_after=retry_after(self.headers),
        )

    def of_run(self, endpoint: "Endpoint", options: Collection[str]) -> RunStopped | None:
        """A cause that every row would meet. `options` are the request's keys that `params` can change."""
        if self.is_overflow or not (
            found := self._of_access(endpoint) or self._of_request(endpoint, options)
        ):
            return None
        return RunStopped(msg("{name}: {problem} The server said {said}.", endpoint.name, found, self))

    def _of_access(self, endpoint: "Endpoint") -> str | None:
        role, host, is_lasting = endpoint.role, endpoint.host, self.status < 500 and self.status != 429
        is_throttle = self.status == 429 and (self.says(DASHSCOPE_THROTTLE) or "aliyuncs.com" in host)
        if self.status == 402 or (self.status < 500 and self.says(NO_MONEY) and not is_throttle):
            return msg("the account's balance or spending limit is used up. Top it up, or raise the limit.")
        if self.says(NO_MODEL if is_lasting else "model_not_found"):
            return msg(
                "{host} has no such model, or this key may not use it. Check {role}.model.", host, role
            )
        if is_lasting and self.says(REGION):
            return msg("{host} does not serve this region. Use another {role}.base_url or model.", host, role)
        if self.status in (401, 403) or (is_lasting and self.says(BAD_KEY)):
            return self._of_key(endpoint)
        relay = endpoint.advice_for_a_relay
        if self.status in (404, 405, 410) or (relay and (self.status == 501 or self.says(NO_SUCH_WIRE))):
            return msg(
                "{host} knows no such model or address. Check {role}.model and {role}.base_url.{advice}",
                host,
                role,
                relay,
            )
        if 300 <= self.status < 400:
            target = shorten(self.headers.get("location", "").partition("?")[0], 200)
            return msg(
                "{host} redirects to {target}. Correct {role}.base_url.",
                host,
                target or msg("another address"),
                role,
            )
        return None

    def _of_key(self, endpoint: "Endpoint") -> str:
        role, host = endpoint.role, endpoint.host
        variable = endpoint.provider.key_variable(endpoint.connection)
        headers = [f"{role}.headers"] if endpoint.connection.headers else []
        if not (
            given := joined(msg(" and "), [msg("the key in {variable}", variable)] * bool(variable) + headers)
        ):
            given = msg("whether it wants an API key, whose variable goes in {role}.api_key_env", role)
        if self.status == 403 and not self.says(BAD_KEY):
            return msg(
                "{host} forbids the call. Check that it serves this region, the balance, and {advice}.",
                host,
                given,
            )
        return (
            msg("{host} refused the API key. Check {advice}.", host, given)
            if variable
            else msg("{host} refused. Check {advice}.", host, given)
        )

    def _of_request(self, endpoint: "Endpoint", options: Collection[str]) -> str | None:
        role, connection = endpoint.role, endpoint.connection
        if not self.is_bad_request:
            return None
        if not connection.stream and self.says(STREAM_ONLY):
            return msg("this model only streams. Add `stream: true` under {role}.", role)
        for key in options:
            if self.says(rf"(?<![a-z0-9_]){re.escape(key)}(?![a-z0-9_])"):
                if key in connection.params:
                    return msg(
                        "the parameter {key} was refused. Remove or change {role}.params.{key}.", key, role
                    )
                return msg(
                    "the parameter {key} was refused. Set {role}.params.{key} to another value, or to null.",
                    key,
                    role,
                )
        if connection.stream and self.says(r"\bstream"):
            return msg("streaming was refused. Remove {role}.stream.", role)
        return None


def _words(said: Any) -> str:
    """Servers built on pydantic list their complaints, each with the input that it is about."""
    if isinstance(said, list):
        return "; ".join(map(_words, said))
    if isinstance(said, dict):
        if "msg" in said:
            return f"{said.get('loc', '')} {said['msg']}"
        return _words(said.get("message") or said.get("detail") or str(said))
    return str(said)
