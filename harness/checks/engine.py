"""Computes a Check for one row, under limits on time and memory."""

import ast
import math
import operator
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import regex
from simpleeval import DEFAULT_OPERATORS, EvalWithCompoundTypes, InvalidExpression

from harness.checks.functions import METHODS, checked_size, functions
from harness.checks.functions.text import as_words, found, matches
from harness.checks.syntax import CASE_NAMES, CONSTANTS, Check, values_at
from harness.core.strict_json import as_text
from harness.core.values import Keys, as_number, same

SECONDS = 2.0
_MOST_BYTES = 256 * 1024**2
_MAY_BE_UNKNOWN = (*CASE_NAMES, "latency", "cost")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


@dataclass(frozen=True)
class Computed:
    value: Any
    hits: tuple[str, ...]


@dataclass(frozen=True)
class Broke:
    """The answer lacks what the Check reads, has the wrong type, or ran it out of time."""

    problem: str


class _CaseLacks(Exception):
    pass


def compute(check: Check, names: Mapping[str, Any]) -> Computed | Broke | None:
    """None where the Check does not apply to the case."""
    for name, *keys in check.paths:
        if name in _MAY_BE_UNKNOWN and any(value is None for value in values_at(names[name], tuple(keys))):
            return None
    for path in check.word_paths:
        names = _with_words(names, path) if path[0] in CASE_NAMES else names
    engine = _Engine(check, names)
    try:
        engine.try_case(check.tree)
        return Computed(engine.eval(check.text, check.tree), tuple(dict.fromkeys(engine.hits)))
    except _CaseLacks:
        return None
    except TimeoutError:
        return Broke(f"it was stopped after {SECONDS:g} s")
    except (InvalidExpression, ArithmeticError, LookupError, TypeError, ValueError, regex.error) as error:
        return Broke(str(error.args[0] if error.args else type(error).__name__)[:200])


def _with_words(value: Any, path: Keys) -> Any:
    """A cell that `found` takes as words is a list throughout the Check, so that `len` counts words."""
    if not path:
        return as_words(value)
    return {**value, path[0]: _with_words(value[path[0]], path[1:])} if isinstance(value, dict) else value


def _remainder(a: Any, b: Any) -> Any:
    if isinstance(a, str):
        raise TypeError("% needs numbers")
    return a % b


_OPERATORS = {**DEFAULT_OPERATORS, ast.Add: operator.add, ast.Pow: math.pow, ast.Mod: _remainder}


@cache
def _calls() -> dict[str, Callable[..., Any]]:
    return {name: each.call for name, each in functions().items()}


class _Engine(EvalWithCompoundTypes):  # type: ignore[misc]
    """simpleeval, with a deadline at every node, keys for attributes and a closed list of methods."""

    def __init__(self, check: Check, names: Mapping[str, Any]) -> None:
        calls = {**_calls(), "found": self._found, "matches": self._matches}
        super().__init__(_OPERATORS, calls, {**CONSTANTS, **names})
        self.nodes[ast.SetComp] = lambda node: set(self._eval(ast.ListComp(node.elt, node.generators)))
        self.nodes[ast.ListComp] = self.nodes[ast.GeneratorExp] = self._eval_comprehension
        self.hits: list[str] = []
        self._case_nodes = check.case_nodes
        self._deadline = time.thread_time() + SECONDS  # CPU time, so that a busy machine fails no row
        self._bytes = 0

    def try_case(self, node: ast.AST) -> None:
        """Raises _CaseLacks before the answer is read, so that it has no say in whether the rule applies."""
        if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            return self.try_case(node.generators[0].iter)
        if isinstance(node, ast.IfExp):
            return self.try_case(node.test)
        if isinstance(node, ast.Subscript) and node in self._case_nodes:
            self._eval(node)
        if isinstance(node, ast.BinOp):
            self._try_divisor(node)
        for child in ast.iter_child_nodes(node):
            self.try_case(child)
        return None

    def _try_divisor(self, node: ast.BinOp) -> None:
        if (
            isinstance(node.op, ast.Div)
            and node.right in self._case_nodes
            and same(self._eval(node.right), 0)
        ):
            raise _CaseLacks

    def _eval(self, node: ast.AST) -> Any:
        if time.thread_time() > self._deadline:
            raise TimeoutError
        self._max_count = 0  # the deadline bounds loops, so that a long answer is still checked whole
        value = self.nodes[type(node)](node)
        if isinstance(node, ast.Call | ast.BinOp) or isinstance(getattr(node, "slice", None), ast.Slice):
            self._bytes += sys.getsizeof(value)
        elif isinstance(node, ast.ListComp | ast.GeneratorExp):  # its texts are copied when they are joined
            self._bytes += sum(len(element) for element in value if isinstance(element, str))
        if self._bytes > _MOST_BYTES:
            raise OverflowError("it needs too much memory")
        return value

    def _eval_name(self, node: ast.Name) -> Any:
        value = super()._eval_name(node)
        if value is None and node.id == "output":
            raise LookupError("the answer could not be read")
        return value

    def _eval_attribute(self, node: ast.Attribute) -> Any:
        owner = self._eval(node.value)
        if not isinstance(owner, dict) or node.attr not in owner:
            raise _CaseLacks if node in self._case_nodes else LookupError(f"there is no {ast.unparse(node)}")
        return owner[node.attr]

    def _eval_subscript(self, node: ast.Subscript) -> Any:
        try:
            return super()._eval_subscript(node)
        except LookupError:
            raise (
                _CaseLacks if node in self._case_nodes else LookupError(f"there is no {ast.unparse(node)}")
            ) from None

    def _eval_call(self, node: ast.Call) -> Any:
        if not isinstance(node.func, ast.Attribute):
            return super()._eval_call(node)
        owner, method = self._eval(node.func.value), node.func.attr
        if method not in METHODS.get(type(owner), ()):
            raise TypeError(f"{ast.unparse(node.func.value)} has the wrong type for .{method}()")
        arguments = [self._eval(argument) for argument in node.args]
        checked_size(method, owner, arguments)
        return getattr(owner, method)(*arguments, **dict(map(self._eval, node.keywords)))

    def _eval_binop(self, node: ast.BinOp) -> Any:
        self._try_divisor(node)
        left, right = self._eval(node.left), self._eval(node.right)
        if not (isinstance(node.op, ast.Add) and isinstance(left, str) and isinstance(right, str)):
            left = _quantity(left, node.left in self._case_nodes)
            right = _quantity(right, node.right in self._case_nodes)
        return _OPERATORS[type(node.op)](left, right)

    def _eval_compare(self, node: ast.Compare) -> bool:
        left_node, left = node.left, self._eval(node.left)
        for sign, right_node in zip(node.ops, node.comparators, strict=True):
            right = self._eval(right_node)
            sides = (left_node in self._case_nodes, right_node in self._case_nodes)
            if not self._comparison(sign, sides)(left, right):
                return False
            left_node, left = right_node, right
        return True

    def _comparison(self, sign: ast.cmpop, from_case: tuple[bool, bool]) -> Callable[[Any, Any], Any]:
        """What a sheet holds is compared as measures compare it: its text `64` is the number."""
        if isinstance(sign, ast.Eq | ast.NotEq) and any(from_case):
            return lambda a, b: same(a, b) == isinstance(sign, ast.Eq)
        if isinstance(sign, ast.In | ast.NotIn) and any(from_case):
            return lambda a, b: _is_among(a, b) == isinstance(sign, ast.In)
        compare: Callable[[Any, Any], Any] = _OPERATORS[type(sign)]
        if isinstance(sign, _ORDERINGS):
            return lambda a, b: compare(_ordered(a, from_case[0]), _ordered(b, from_case[1]))
        return compare

    def _found(self, words: Any, text: Any) -> list[str]:
        hits = found(words, text)
        self.hits += hits
        return hits

    def _matches(self, pattern: str, text: str) -> bool:
        return matches(pattern, text, seconds=max(self._deadline - time.thread_time(), 0.001))


def _is_among(value: Any, others: Any) -> bool:
    if isinstance(others, list | tuple | set):
        return any(same(value, other) for other in others)
    return (as_text(value) if isinstance(others, str) and as_number(value) is not None else value) in others


def _ordered(value: Any, is_from_case: bool) -> Any:
    if isinstance(value, bool):
        raise TypeError("a boolean is not a number")
    return _quantity(value, is_from_case)


def _quantity(value: Any, is_from_case: bool) -> Any:
    number = as_number(value) if is_from_case and isinstance(value, str) else None
    return value if number is None else int(number) if number == int(number) else number
