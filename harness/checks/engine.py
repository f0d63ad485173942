"""Computes a Check for one row, under limits on time and memory."""

import ast
import math
import operator
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import regex
from simpleeval import DEFAULT_OPERATORS, EvalWithCompoundTypes

from harness.checks.functions import METHODS, CaseAtFault, Unmeasurable, checked_size, functions
from harness.checks.functions.collections import Lookup
from harness.checks.functions.likeness import similarity
from harness.checks.functions.ranking import gains_of
from harness.checks.functions.requirements import fits, holds, validator
from harness.checks.functions.text import as_words, found, longer_words, matches
from harness.checks.functions.tool_calls import any_order
from harness.checks.scores import Scores
from harness.checks.syntax import CASE_NAMES, CONSTANTS, Check, is_constant, parse_case_check, values_at
from harness.core.calls import ScorerCall
from harness.core.labels import as_meant, typed_number
from harness.core.strict_json import as_text
from harness.core.text import shorten
from harness.core.values import Keys, as_number, same

SECONDS = 2.0
_MOST_BYTES = 256 * 1024**2
_MAY_BE_UNKNOWN = (*CASE_NAMES, "latency", "cost")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_DIVISIONS = (ast.Div, ast.FloorDiv, ast.Mod)
_FIRST_ARGUMENTS: dict[str, Callable[[Any], Any]] = {
    "matches": regex.compile,
    **dict.fromkeys(("in_order", "any_order", "same_calls"), lambda expected: any_order(expected, [""])),
    **dict.fromkeys(("recall_at", "reciprocal_rank", "ndcg"), gains_of),
    "fits": validator,
}
"""Each raises for a first argument with which its function could take no answer."""


@dataclass(frozen=True)
class Computed:
    value: Any
    hits: tuple[str, ...]
    within: tuple[tuple[str, str], ...] = ()
    """Each hit that stands only inside a longer word, with that word."""
    reasons: tuple[str, ...] = ()
    """The case's own Checks that are false, and where a value does not fit its schema."""


@dataclass(frozen=True)
class Broke:
    """The Check has no value. As it stands: the answer lacks what it reads, or has the wrong type."""

    problem: str


class CaseFault(Broke):
    """No answer could have given it one, as where the case makes a divisor zero."""


@dataclass(frozen=True)
class Stopped(Broke):
    """It ran out of time or memory, or a scorer gave no result. That says nothing of the answer."""

    code: str = "CHECK_STOPPED"
    wanted: ScorerCall | None = None


class _CaseLacks(Exception):
    pass


_NO_SCORES = Scores()
KNOWN_TO_END = ContextVar("KNOWN_TO_END", default=False)
"""Whether these Checks have finished on these rows before, and so need no process of their own."""


def compute(check: Check, names: Mapping[str, Any], scores: Scores = _NO_SCORES) -> Computed | Broke | None:
    """None where the Check does not apply to the case."""
    if not check.runs_data or KNOWN_TO_END.get():
        return compute_here(check, names, scores)
    from harness.checks.apart import compute_apart

    return compute_apart(check, names, scores)


def compute_here(
    check: Check, names: Mapping[str, Any], scores: Scores, deadline: float | None = None
) -> Computed | Broke | None:
    for name, *keys in check.paths:
        if name in _MAY_BE_UNKNOWN and any(value is None for value in values_at(names[name], tuple(keys))):
            return None
    for path in check.word_paths:
        names = _with_words(names, path) if path[0] in CASE_NAMES else names
    # CPU time, so that a busy machine fails no row.
    engine = _Engine(check, names, scores, deadline or time.thread_time() + SECONDS)
    try:
        engine.try_case(check.tree, True)
        value = engine.eval(check.text, check.tree)
    except _CaseLacks:
        return None
    except CaseAtFault as fault:
        return CaseFault(str(fault))
    except Unmeasurable as cause:
        return Stopped(str(cause), cause.code, cause.wanted)
    except TimeoutError:
        return Stopped(f"it was stopped after {SECONDS:g} s")
    except (MemoryError, RecursionError):
        return Stopped("it needs too much memory")
    except Exception as error:  # whatever an answer makes Python raise must cost only its row
        return Broke(_problem(error))
    within = tuple((word, longer) for word, longer in engine.hits.items() if longer)
    return Computed(value, tuple(engine.hits), within, tuple(engine.reasons))


def _problem(error: Exception) -> str:
    return error.args[0][:200] if error.args and isinstance(error.args[0], str) else type(error).__name__


@contextmanager
def _blaming_case(node: ast.AST) -> Iterator[None]:
    try:
        yield
    except (_CaseLacks, CaseAtFault, Unmeasurable, TimeoutError, MemoryError, RecursionError):
        raise
    except Exception as error:
        raise CaseAtFault(f"{shorten(ast.unparse(node), 80)}: {_problem(error)}") from None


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

    def __init__(self, check: Check, names: Mapping[str, Any], scores: Scores, deadline: float) -> None:
        self.reasons: list[str] = []
        calls = {
            **_calls(),
            "found": self._found,
            "matches": self._matches,
            "fits": partial(fits, tell=self.reasons.append),
            "holds": partial(holds, is_true=partial(self._all_hold, names, scores)),
            "similarity": partial(similarity, scores=scores),
            **{name: partial(scores.of_function, name) for name in check.own_calls},
        }
        super().__init__(_OPERATORS, calls, {**CONSTANTS, **names})
        self.nodes[ast.SetComp] = lambda node: set(self._eval(ast.ListComp(node.elt, node.generators)))
        self.nodes[ast.ListComp] = self.nodes[ast.GeneratorExp] = self._eval_comprehension
        self.hits: dict[str, str] = {}
        self._case_nodes, self._fixed_nodes = check.case_nodes, check.fixed_nodes
        self._values: dict[ast.AST, Any] = {}
        self._lookups: dict[ast.AST, Lookup] = {}
        self._always_reached: set[ast.AST] = set()
        self._own_calls, self._deadline = check.own_calls, deadline
        self._bytes = 0

    def try_case(self, node: ast.AST, is_reached: bool | None) -> None:
        """Tries the case before the answer is read, so that the answer has no say in whether the rule counts.

        `is_reached` is None where the answer decides. What goes wrong there is the answer's doing.
        """
        match node:
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self.try_case(node.generators[0].iter, is_reached)
            case ast.IfExp():
                self.try_case(node.test, is_reached)
                if is_reached and (holds := self._truth(node.test)) is not None:
                    self.try_case(node.body if holds else node.orelse, True)
            case ast.BoolOp():
                self._try_in_turn(node, is_reached)
            case ast.Compare(comparators=[second, *later]):
                for operand in (node.left, second, *later):
                    self.try_case(operand, None if is_reached and operand in later else is_reached)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.try_case(child, is_reached)
        if isinstance(node, ast.BinOp) and is_reached is not False:
            self._try_divisor(node)
        if is_reached:
            self._always_reached.add(node)
            self._try_operands(node)
        elif isinstance(node, ast.Subscript) and node in self._case_nodes:
            self._eval(node)

    def _try_in_turn(self, node: ast.BoolOp, is_reached: bool | None) -> None:
        for operand in node.values:
            self.try_case(operand, is_reached)
            if is_reached is not False and (holds := self._truth(operand)) != isinstance(node.op, ast.And):
                is_reached = None if holds is None else False

    def _truth(self, node: ast.AST) -> bool | None:
        """None unless the case alone decides it."""
        if node in self._case_nodes:
            with suppress(Exception):  # it is raised again if the Check gets that far
                return bool(self._eval(node))
        return None

    def _try_operands(self, node: ast.AST) -> None:
        match node:
            case ast.BinOp(op=ast.Sub() | ast.Div() | ast.FloorDiv() | ast.Mod() | ast.Pow()):
                for side in self._case_nodes.intersection((node.left, node.right)):
                    if not isinstance(_quantity(self._eval(side), True), int | float | Set):
                        raise _no_number(side)
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[among]) if among in self._case_nodes:
                with _blaming_case(among):
                    iter(self._eval(among))
            case ast.Call(ast.Name(name), [first, *_]) if (
                name in _FIRST_ARGUMENTS
                and name not in self._own_calls
                and (first in self._case_nodes or (name == "fits" and is_constant(first)))
            ):
                with _blaming_case(first):
                    _FIRST_ARGUMENTS[name](self._eval(first))
        if node in self._case_nodes and isinstance(node, ast.expr):
            with _blaming_case(node):
                self._eval(node)

    def _try_divisor(self, node: ast.BinOp) -> None:
        is_divisor = isinstance(node.op, _DIVISIONS) and node.right in self._case_nodes
        if is_divisor and _quantity(self._eval(node.right), True) == 0:
            raise CaseAtFault(f"the divisor {shorten(ast.unparse(node.right), 80)} is 0")

    def _eval(self, node: ast.AST) -> Any:
        if node in self._values:
            return self._values[node]
        if time.thread_time() > self._deadline:
            raise TimeoutError
        self._max_count = 0  # the deadline bounds loops, so that a long answer is still checked whole
        value = self.nodes[type(node)](node)
        if isinstance(node, ast.Call | ast.BinOp) or isinstance(getattr(node, "slice", None), ast.Slice):
            self._bytes += sys.getsizeof(value)
        elif isinstance(node, ast.ListComp | ast.GeneratorExp):  # its texts are copied when they are joined
            self._bytes += sum(len(element) for element in value if isinstance(element, str))
        if self._bytes > _MOST_BYTES:
            raise MemoryError
        if isinstance(value, float) and math.isnan(value):  # it would pass any comparison that is negated
            raise ValueError(f"{ast.unparse(node)} is not a number")
        if node in self._fixed_nodes:
            self._values[node] = value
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
            if isinstance(sign, _ORDERINGS) and node in self._always_reached:
                for side, cell, other in ((left_node, left, right), (right_node, right, left)):
                    if side in self._case_nodes and _is_word(cell) and type(other) in (int, float):
                        raise _no_number(side)
            a, b = left, right
            if isinstance(sign, (ast.Eq, ast.NotEq, *_ORDERINGS)):
                a, b = self._as_meant(left_node, left, right), self._as_meant(right_node, right, left)
            if not self._comparison(sign, sides, right_node)(a, b):
                return False
            left_node, left = right_node, right
        return True

    def _as_meant(self, node: ast.AST, value: Any, other: Any) -> Any:
        """The label 是 equals true, and still equals "是"."""
        if node not in self._case_nodes or (meant := as_meant(value, other)) is value:
            return value
        return meant if "ground_truth" in ast.unparse(node) else value

    def _comparison(
        self, sign: ast.cmpop, from_case: tuple[bool, bool], right: ast.AST
    ) -> Callable[[Any, Any], Any]:
        """What a sheet holds is compared as measures compare it: its text `64` is the number."""
        if isinstance(sign, ast.Eq | ast.NotEq) and any(from_case):
            return lambda a, b: same(a, b) == isinstance(sign, ast.Eq)
        if isinstance(sign, ast.In | ast.NotIn) and any(from_case):
            return lambda a, b: self._is_among(a, b, right) == isinstance(sign, ast.In)
        compare: Callable[[Any, Any], Any] = _OPERATORS[type(sign)]
        if isinstance(sign, _ORDERINGS):
            return lambda a, b: compare(_ordered(a, from_case[0]), _ordered(b, from_case[1]))
        return compare

    def _is_among(self, value: Any, others: Any, node: ast.AST) -> bool:
        if not isinstance(others, list | tuple | set):
            return (
                as_text(value) if isinstance(others, str) and as_number(value) is not None else value
            ) in others
        if node not in self._lookups or self._lookups[node].values is not others:
            self._lookups[node] = Lookup(others)
        return value in self._lookups[node]

    def _found(self, words: Any, text: Any, *, whole: bool = False) -> list[str]:
        hits = found(words, text, whole=whole)
        for word, longer in zip(hits, [""] * len(hits) if whole else longer_words(hits, text), strict=True):
            self.hits[word] = longer and self.hits.get(word, longer)
        return hits

    def _matches(self, pattern: str, text: str) -> bool:
        return matches(pattern, text, seconds=max(self._deadline - time.thread_time(), 0.001))

    def _all_hold(self, names: Mapping[str, Any], scores: Scores, texts: list[str]) -> bool:
        """Each is computed, so that whether the rule counts does not hang on which fails first."""
        if not texts:
            raise _CaseLacks
        known = len(self.reasons)
        for text, check in [(shorten(text, 200), parse_case_check(text, names)) for text in texts]:
            match compute_here(check, names, scores, self._deadline):
                case None:
                    raise CaseAtFault(f"`{text}` reads what this row does not have")
                case CaseFault(problem):
                    raise CaseAtFault(f"`{text}`: {problem}")
                case Stopped(problem, code, wanted):
                    raise Unmeasurable(f"`{text}`: {problem}", code, wanted)
                case Broke(problem):
                    self.reasons.append(f"`{text}` ({problem})")
                case Computed(value) if not value:
                    self.reasons.append(f"`{text}`")
        return len(self.reasons) == known


def _no_number(node: ast.AST) -> CaseAtFault:
    return CaseAtFault(f"{shorten(ast.unparse(node), 80)} is no number")


def _is_word(cell: Any) -> bool:
    """Such as `N/A`. A text with digits may be a date, against which a number is the answer's mistake."""
    return isinstance(cell, str) and not any(map(str.isdigit, cell))


def _ordered(value: Any, is_from_case: bool) -> Any:
    if isinstance(value, bool):
        raise TypeError("a boolean is not a number")
    return _quantity(value, is_from_case and typed_number(value) is None)


def _quantity(value: Any, is_from_case: bool) -> Any:
    number = as_number(as_meant(value, 0)) if is_from_case and isinstance(value, str) else None
    return value if number is None else int(number) if number == int(number) else number
