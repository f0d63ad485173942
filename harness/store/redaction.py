"""A stored plan holds no secret, even where its user typed one into it."""

from collections.abc import Iterator
from typing import Any

from harness.agents.kinds import KINDS
from harness.core.secrets import Credential, credentials, is_redacted, redacted
from harness.core.values import Keys, dig
from harness.plan.source import PlanSource, keys_of

_OPEN_KEYS = ("params", "base_url", "headers", *(key for key, kind in KINDS.items() if kind.may_hold_secrets))


def without_secrets(source: PlanSource) -> PlanSource:
    merged = _redacted(source.unexpanded().values, ())
    overrides = {}
    for key, value in source.overrides.items():
        keys = keys_of(key, merged)
        in_place = dig(merged, keys)  # only its list tells what `--set agent.command.3` is
        overrides[key] = in_place if is_redacted(in_place) else _redacted(value, keys)
    return source.model_copy(update={"values": _redacted(source.values, ()), "overrides": overrides})


def redacted_keys(value: Any, keys: Keys = ()) -> Iterator[Keys]:
    return (path for path, inner in _leaves(value, keys) if is_redacted(inner))


def _credentials(value: Any, keys: Keys = ()) -> Iterator[Credential]:
    """In the keys that a plan is free to fill, and in any address."""
    for found in credentials(value, keys, keys[-1] if keys else ""):
        is_address = str(dig(value, found.keys[len(keys) :])).startswith(("http://", "https://"))
        if any(key in _OPEN_KEYS for key in found.keys) or (is_address and found.start is not None):
            yield found


def _redacted(value: Any, keys: Keys) -> Any:
    of_a_model = {
        path: Credential(path, path[-1], inner)
        for path, inner in _leaves(value, keys)
        if path[-2:-1] == ("headers",) and "http" not in path and isinstance(inner, str | int) and inner
    }
    others = [each for each in _credentials(value, keys) if each.keys not in of_a_model]
    return redacted(value, [*of_a_model.values(), *others], keys)


def _leaves(value: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*keys, str(key)))
    else:
        yield keys, value
