"""Holds an agent's tool calls against the expected ones."""

import json
from collections import Counter
from typing import Any

from harness.checks.functions import function
from harness.core.strict_json import as_text
from harness.core.text import typed_list
from harness.core.values import same

_MAY_BE_LEFT_OUT = ""


@function(
    "`in_order(expected, calls)`: whether the expected calls were made in that order. "
    "Others may come between."
)
def in_order(expected: Any, calls: Any) -> bool:
    later = iter(_made(calls))
    return all(any(_is_like(wanted, call) for call in later) for wanted in _wanted(expected))


@function("`any_order(expected, calls)`: whether each expected call was made.")
def any_order(expected: Any, calls: Any) -> bool:
    """Each expected call needs a call of its own."""
    made = _made(calls)
    fitting = [[n for n, call in enumerate(made) if _is_like(wanted, call)] for wanted in _wanted(expected)]
    serves: dict[int, int] = {}

    def place(wanted: int, tried: set[int]) -> bool:
        for call in fitting[wanted]:
            if call not in tried:
                tried.add(call)
                if call not in serves or place(serves[call], tried):
                    serves[call] = wanted
                    return True
        return False

    return all(place(wanted, set()) for wanted in range(len(fitting)))


@function("`same_calls(expected, calls)`: whether just those calls were made, in any order.")
def same_calls(expected: Any, calls: Any) -> bool:
    return len(_wanted(expected)) == len(_made(calls)) and any_order(expected, calls)


@function("`has_loop(calls, times=3)`: whether one call was made that often with the same arguments.")
def has_loop(calls: Any, times: int = 3) -> bool:
    made = Counter(json.dumps([c["name"], c.get("arguments")], sort_keys=True) for c in _made(calls))
    return any(count >= times for count in made.values())


def _wanted(expected: Any) -> list[Any]:
    if isinstance(expected, str):
        return typed_list(expected)
    return list(expected) if isinstance(expected, list | tuple) else [expected]


def _made(calls: Any) -> list[dict[str, Any]]:
    if not isinstance(calls, list):
        raise TypeError("give `calls` or `tools` after the expected calls")
    return [call if isinstance(call, dict) else {"name": call} for call in calls]


def _is_like(wanted: Any, call: dict[str, Any]) -> bool:
    """`wanted` is a name, `{name, arguments}`, or `{tool: {argument: [accepted values]}}`."""
    given = call.get("arguments", {})
    match wanted:
        case str():
            return bool(wanted.strip() == call["name"])
        case {"name": str(name)} if isinstance(listed := wanted.get("arguments") or {}, dict):
            has = given if isinstance(given, dict) else {}
            return name == call["name"] and all(k in has and same(v, has[k]) for k, v in listed.items())
        case dict() if len(wanted) == 1 and isinstance(accepted := next(iter(wanted.values())), dict):
            return call["name"] in wanted and _is_accepted(accepted, given)
    raise TypeError(f"{as_text(wanted)[:60]} is no expected call")


def _is_accepted(accepted: dict[str, Any], given: Any) -> bool:
    if not isinstance(given, dict) or given.keys() - accepted.keys():
        return False
    options = {key: values if isinstance(values, list) else [values] for key, values in accepted.items()}
    return all(
        any(_fits(value, given[key]) for value in values) if key in given else _MAY_BE_LEFT_OUT in values
        for key, values in options.items()
    )


def _fits(value: Any, given: Any) -> bool:
    if isinstance(value, dict):
        return same(value, given) or _is_accepted(value, given)
    if isinstance(value, list) and isinstance(given, list):
        return len(value) == len(given) and all(map(_fits, value, given))
    return same(value, given)
