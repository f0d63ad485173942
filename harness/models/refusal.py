"""A server's "no", in any provider's words, and what follows from it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from harness.core.calls import CallError
from harness.core.errors import RunStopped
from harness.core.text import shorten
from harness.models import phrases
from harness.models.endpoint import Endpoint, key_variable
from harness.models.http_errors import may_pass, retry_after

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
        labels = (error.get(key) for key in ("code", "error_code", "type", "param"))
        return cls(status, _words(said), " ".join(dict.fromkeys(str(x) for x in labels if x)), headers)

    def __str__(self) -> str:
        labels = f" ({shorten(self.labels, 100)})" if self.labels else ""
        return f'HTTP {self.status}{labels}: "{shorten(self.message, 400)}"'

    def says(self, pattern: str) -> bool:
        return re.search(pattern, f"{self.labels} {self.message[:2000]}", re.I) is not None

    @property
    def is_filter(self) -> bool:
        return self.status in (200, 400, 403, 422, 451) and self.says(phrases.FILTERED)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or self.says(phrases.OVERFLOW)

    @property
    def is_of_format(self) -> bool:
        return self.status in (*_BAD_REQUEST, 404, 500, 501) and self.says(phrases.FORMAT)

    @property
    def is_of_tools(self) -> bool:
        return (
            self.status in (*_BAD_REQUEST, 404, 500, 501)
            and self.says(phrases.TOOLS)
            and self.says(phrases.NOT_OFFERED)
        )

    @property
    def is_of_logprobs(self) -> bool:
        return self.status in (*_BAD_REQUEST, 200, 403, 404, 500, 501) and self.says(r"log[_ ]?prob")

    @property
    def is_bad_request(self) -> bool:
        return self.status in _BAD_REQUEST and not self.is_overflow

    def of_row(self) -> CallError:
        if self.is_overflow:
            advice = "Shorten it, or use a model with a longer context."
            return CallError("CONTEXT_OVERFLOW", f"this row is too long for the model: {self}. {advice}")
        if self.status != 200 and not may_pass(self.status):
            return CallError("REFUSED_REQUEST", f"the server refused the request: {self}.")
        is_throttle = self.status == 429 or (self.status == 200 and self.says("rate_limit"))
        return CallError(
            "RATE_LIMITED" if is_throttle else "CALL_FAILED",
            f"the server answered {self}." + (" Lower `concurrency`." if is_throttle else ""),
            may_pass=True,
            retry_after=retry_after(self.headers),
        )

    def of_run(self, endpoint: Endpoint, options: Collection[str]) -> RunStopped | None:
        """A cause that every row would meet. `options` are the request's keys that `params` can change."""
        if self.is_overflow or not (
            found := self._of_access(endpoint) or self._of_request(endpoint, options)
        ):
            return None
        return RunStopped(f"{endpoint.name}: {found} The server said {self}.")

    def _of_access(self, endpoint: Endpoint) -> str | None:
        role, host, is_lasting = endpoint.role, endpoint.host, self.status < 500 and self.status != 429
        is_throttle = self.status == 429 and (self.says(phrases.DASHSCOPE_THROTTLE) or "aliyuncs.com" in host)
        if self.status == 402 or (self.status < 500 and self.says(phrases.NO_MONEY) and not is_throttle):
            return "the account's balance or spending limit is used up. Top it up, or raise the limit."
        if self.says(phrases.NO_MODEL if is_lasting else "model_not_found"):
            return f"{host} has no such model, or this key may not use it. Check {role}.model."
        if self.status in (401, 403) or (is_lasting and self.says(phrases.BAD_KEY)):
            if variable := key_variable(endpoint.connection):
                return f"{host} refused the API key. Check the key in {variable}, and what it may use."
            return f"{host} wants an API key. Name the variable that holds it in {role}.api_key_env."
        if self.status in (404, 405, 410):
            return f"{host} knows no such model or address. Check {role}.model and {role}.base_url."
        if 300 <= self.status < 400:
            target = shorten(self.headers.get("location", "").partition("?")[0], 200)
            return f"{host} redirects to {target or 'another address'}. Correct {role}.base_url."
        return None

    def _of_request(self, endpoint: Endpoint, options: Collection[str]) -> str | None:
        role, connection = endpoint.role, endpoint.connection
        if not self.is_bad_request:
            return None
        if not connection.stream and self.says(phrases.STREAM_ONLY):
            return f"this model only streams. Add `stream: true` under {role}."
        for key in options:
            if self.says(rf"(?<![a-z0-9_]){re.escape(key)}(?![a-z0-9_])"):
                if key in connection.params:
                    return f"the parameter {key} was refused. Remove or change {role}.params.{key}."
                return (
                    f"the parameter {key} was refused. Set {role}.params.{key} to another value, or to null."
                )
        if connection.stream and self.says(r"\bstream"):
            return f"streaming was refused. Remove {role}.stream."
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
