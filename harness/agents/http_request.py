"""What is sent to an `http` agent: its address, headers and body, filled in."""

import os
import uuid
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from harness.agents.agent import InputRequest, Inputs
from harness.core.secrets import HIDDEN, SECRET_NAME
from harness.core.strict_json import as_text, to_json
from harness.plan.row_templates import VARIABLE, RowTemplate
from harness.plan.settings import HttpSettings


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


def strings(shape: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(shape, str):
        yield name, shape
    elif isinstance(shape, dict):
        for key, value in shape.items():
            yield from strings(value, str(key))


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


def new_call_id() -> str:
    return str(uuid.uuid4())
