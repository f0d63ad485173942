"""The keys that name a model, and say how it is reached."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, Field

from harness.core.language import msg
from harness.core.secrets import VARIABLE, Credential, credentials, is_like_a_key, is_secret_name
from harness.core.settings import Amount, Count, KeyGroup, Url, short_for
from harness.core.text import normal_name

_SET_BY_THE_CLIENT = ("content-length", "content-type", "transfer-encoding")


def _model_id(value: str) -> str:
    from harness.models.providers import providers  # which are themselves written in terms of these keys

    provider, _, name = value.partition("/")
    if provider.lower() not in providers() or not name.strip():
        forms = ", ".join(f"{known}/ID" for known in providers())
        raise ValueError(msg('"{value}" must be {forms} or a name in models.yaml', value, forms))
    return f"{provider.lower()}/{name.strip()}"


def _variable_name(value: str) -> str:
    name = value.removeprefix("${").removesuffix("}").removeprefix("$")
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError(
            msg("must be the name of an environment variable, such as MY_API_KEY, not the key itself")
        )
    return name


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or name.lower() in _SET_BY_THE_CLIENT:
            raise ValueError(msg('cannot set "{name}"', name))
        if not (value.isascii() and value.isprintable()):
            raise ValueError(msg("must give {name} in ASCII, on one line", name))
    return headers


class Price(KeyGroup):
    """USD a million tokens."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None


class Recorded(KeyGroup):
    column: str
    ok: str | None = None


class Connection(KeyGroup):
    model: Annotated[str, AfterValidator(_model_id)] | None = None
    base_url: Url | None = None
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = None
    headers: Annotated[dict[str, str], AfterValidator(_headers)] = Field(default_factory=dict)
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    retries: Annotated[int, Field(ge=0)] | None = None
    price: Price | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    rpm: Count | None = None
    tpm: Count | None = None
    stream: bool = False
    ca_file: str | None = None
    prompt: str | None = None
    recorded: Annotated[Recorded, short_for("column")] | None = None

    @property
    def provider(self) -> str:
        return (self.model or "").partition("/")[0]

    @property
    def model_name(self) -> str:
        return (self.model or "").partition("/")[2]

    def credentials(self) -> Iterator[Credential]:
        """Not a header that is a plain word, which may rightly stand in an answer."""
        yield from credentials({"base_url": self.base_url, "params": self.params})
        for name, value in self.headers.items():
            if is_secret_name(name) or is_like_a_key(value) or VARIABLE.search(value):
                yield Credential(("headers", name), name, value)


SettingsT = TypeVar("SettingsT", bound=Connection, covariant=True)


@dataclass(frozen=True)
class RoleConfig(Generic[SettingsT]):
    """A role's part of a plan: its keys, and where they were written."""

    role: str
    settings: SettingsT
    folder: Path
    """The plan's, where its paths start."""
    where: Callable[..., str]
    """The file and line of one of the role's keys."""

    def path(self, name: str) -> Path:
        return self.folder / Path(normal_name(name)).expanduser()


ModelConfig = RoleConfig[Connection]
