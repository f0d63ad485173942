"""A stored plan holds no secret, even where its user typed one into it."""

import re
from collections.abc import Iterator
from typing import Any

from harness.agents.kinds import KINDS
from harness.core.secrets import HIDDEN, SECRET_NAME
from harness.core.values import Keys, split_path
from harness.plan.source import PlanSource

_OPEN_KEYS = ("params", *(key for key, kind in KINDS.items() if kind.may_hold_secrets))
_PASSWORD = re.compile(r"(?<=://)[^/@\s]+(?=@)")
_PARAMETER = re.compile(r"(?<=[?&])([^=&]+)=([^&#]+)")
_URL_PLACEHOLDER = "-hidden-"  # an address with brackets in it would no longer parse


def without_secrets(source: PlanSource) -> PlanSource:
    overrides = {key: _redacted(value, split_path(key)) for key, value in source.overrides.items()}
    return source.model_copy(update={"values": _redacted(source.values, ()), "overrides": overrides})


def redacted_keys(value: Any, keys: Keys = ()) -> Iterator[Keys]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from redacted_keys(inner, (*keys, str(key)))
    elif isinstance(value, str) and (value == HIDDEN or _URL_PLACEHOLDER in value):
        yield keys


def _redacted(value: Any, keys: Keys) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(inner, (*keys, str(key))) for key, inner in value.items()}
    if not isinstance(value, str):
        return value
    if value.startswith(("http://", "https://")):
        address = _PASSWORD.sub(lambda m: m[0] if _is_reference(m[0]) else _URL_PLACEHOLDER, value)
        return _PARAMETER.sub(
            lambda m: f"{m[1]}={_URL_PLACEHOLDER}" if _is_secret(m[1], m[2]) else m[0], address
        )
    is_free_form = any(key in _OPEN_KEYS for key in keys[:-1])
    return HIDDEN if is_free_form and _is_secret(keys[-1], value) else value


def _is_secret(name: str, value: str) -> bool:
    return bool(SECRET_NAME.search(name)) and not _is_reference(value)


def _is_reference(value: str) -> bool:
    return "${" in value or "{{" in value
