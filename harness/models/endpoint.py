"""Where a role's model is, and what opens it: the plan's keys, read against the environment."""

import os
import re
import ssl
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from harness.core.errors import BadInput
from harness.core.text import shown
from harness.plan.plan import Plan, Role
from harness.plan.settings import Connection

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OWN_ADDRESSES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_HEADER_VALUE = re.compile(r"[ -~]+")


class Unset(BadInput):
    """An environment variable is missing. It may yet be set before the run."""


@dataclass(frozen=True)
class Endpoint:
    role: Role
    connection: Connection
    base_url: str = field(repr=False)
    key: str | None = field(repr=False)
    trust: ssl.SSLContext | None = None

    @classmethod
    def of(cls, plan: Plan, role: Role) -> "Endpoint":
        return cls(role, plan.connection(role), address(plan, role), api_key(plan, role), trust(plan, role))

    @property
    def name(self) -> str:
        return f"{self.role} {self.connection.model}"

    @property
    def host(self) -> str:
        """With its port. The rest of the address may hold a secret."""
        return urlsplit(self.base_url).netloc


def key_variable(connection: Connection) -> str | None:
    """A provider's usual key is for that provider: it never goes to a `base_url` unasked."""
    if connection.api_key_env or connection.base_url or connection.provider not in _OWN_ADDRESSES:
        return connection.api_key_env
    return f"{connection.provider.upper()}_API_KEY"


def api_key(plan: Plan, role: Role) -> str | None:
    if not (variable := key_variable(plan.connection(role))):
        return None
    where = plan.front.where(role, "api_key_env" if plan.connection(role).api_key_env else "model")
    if not (key := os.environ.get(variable, "").strip()):
        raise Unset.at(
            where, f"the environment variable {variable} is not set. Set it to the {role}'s API key."
        )
    if not _HEADER_VALUE.fullmatch(key):
        raise BadInput.at(
            where, f"{variable} holds a line break or a character that no key has. Copy it again."
        )
    return key


def address(plan: Plan, role: Role) -> str:
    connection, where = plan.connection(role), plan.front.where(role, "base_url")
    if connection.base_url:
        named, url = f"{role}.base_url", os.path.expandvars(connection.base_url).strip()
    else:
        named = f"{connection.provider.upper()}_BASE_URL"
        url = os.environ.get(named, "").strip() or _OWN_ADDRESSES[connection.provider]
    if unset := re.search(r"\$\{(\w+)\}", url):
        raise Unset.at(where, f"the environment variable {unset[1]} is not set. Set it: {named} reads it.")
    if not _is_address(url):
        raise BadInput.at(
            where, f"{named} is not an address such as https://example.com:8000/v1. Correct it."
        )
    if "@" in urlsplit(url).netloc:
        raise BadInput.at(where, f"{named} holds a login. Remove it, and name a key with {role}.api_key_env.")
    return url


def _is_address(url: str) -> bool:
    import httpx2

    try:
        parsed = httpx2.URL(url)
        return parsed.scheme in ("http", "https") and bool(parsed.host) and urlsplit(url).port != 0
    except (httpx2.InvalidURL, ValueError):
        return False


def trust(plan: Plan, role: Role) -> ssl.SSLContext | None:
    """The system's authorities and those in `ca_file`. None without that key."""
    if not (name := plan.connection(role).ca_file):
        return None
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(plan.path(name))
    except OSError as error:
        cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise BadInput.at(
            plan.front.where(role, "ca_file"),
            f"{shown(plan.path(name))} cannot be read: {cause}. Give a file of PEM certificates.",
        ) from None
    return context
