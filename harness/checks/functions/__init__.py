"""The functions and methods that a Check may call. A function is one definition, in any file here."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from harness.core.calls import ScorerCall
from harness.core.limits import MAX_TEXT_BYTES

_Callable = TypeVar("_Callable", bound=Callable[..., Any])

AS_IN_PYTHON = "As in Python."
METHODS: dict[type, frozenset[str]] = {
    str: frozenset(
        ("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "startswith", "endswith", "split")
    )
    | {"splitlines", "count", "find", "replace", "join", "isdigit", "isalpha", "isascii"},
    dict: frozenset(("get", "keys", "values", "items")),
    list: frozenset(("count", "index")),
    set: frozenset(("issubset", "issuperset", "isdisjoint", "union", "intersection", "difference")),
}


class CaseAtFault(Exception):
    """No answer could give the Check a value."""


class Unmeasurable(Exception):
    """The Check has no value, and that is the fault of neither the answer nor the case."""

    def __init__(self, problem: str, code: str = "CHECK_STOPPED", wanted: ScorerCall | None = None) -> None:
        super().__init__(problem)
        self.code, self.wanted = code, wanted


class Function(NamedTuple):
    call: Callable[..., Any]
    description: str
    """Its row in `harness reference`, which it shares with those that are described alike."""
    only_called: bool
    """Whether its bare name, as in `key=len`, is refused: it is more likely a slip for an answer's field."""


_defined: dict[str, Function] = {}


def function(description: str, *, only_called: bool = False) -> Callable[[_Callable], _Callable]:
    """Offers a function to Checks, under its name less any leading underscore.

    It raises TypeError or ValueError for a value that it cannot take, which breaks the rule for that row.
    The Check's time limit cannot interrupt it. The engine supplies any keyword that has no default.
    """

    def define(call: _Callable) -> _Callable:
        _defined[call.__name__.lstrip("_")] = Function(call, description, only_called)
        return call

    return define


@cache
def functions() -> dict[str, Function]:
    for file in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{file.name}")
    return dict(sorted(_defined.items()))


def checked_size(method: str, text: str, arguments: list[Any]) -> None:
    """Refuses the two methods whose result can be the square of an answer's length."""
    size = 0
    if method == "replace" and len(arguments) > 1:
        size = text.count(arguments[0]) * len(arguments[1])
    elif method == "join" and arguments:
        size = len(text) * len(arguments[0])
    if size > 4 * MAX_TEXT_BYTES:
        raise OverflowError("the text grows too long")
