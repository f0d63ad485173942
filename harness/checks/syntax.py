"""Parses a Check, and finds what it reads before any row is seen."""

import ast
import inspect
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import regex

from harness.checks.functions import METHODS, CaseAtFault, functions
from harness.core.errors import suggestion
from harness.core.language import msg
from harness.core.text import shorten
from harness.core.values import Keys

CASE_NAMES = ("input", "ground_truth", "metadata")
AGENT_PROMPT = "agent_prompt"
LATE_NAMES = ("turns", AGENT_PROMPT)
"""An older prompt may have a word list of such a name, which wins."""
ROW_NAMES = (
    *CASE_NAMES,
    "output",
    "text",
    "verdict",
    "latency",
    "cost",
    "tools",
    "calls",
    "steps",
    *LATE_NAMES,
)
ANSWER_NAMES = ("output", "text", "tools", "calls", "steps", "turns")
CONSTANTS = {"true": True, "false": False, "null": None, "TRUE": True, "FALSE": False}
EACH = "[]"
"""In a path: every element of a list."""

_MOST_DEPTH = 100
_TOO_LONG = msg("this Check is too long. Split it into several rules.")
_METHODS = frozenset().union(*METHODS.values())
_STRING_OR_SIGN = re.compile(
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“(?P<a>[^”]*)”|‘(?P<b>[^’]*)’|[^\x00-\x7f]"""
)
_SIGNS = {
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "×": "*",
    "÷": "/",
    "【": "[",
    "】": "]",
    "\u3000": " ",
    "\xa0": " ",
}
_NODES = (
    *(ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Compare, ast.Call, ast.keyword),
    *(
        ast.Constant,
        ast.Attribute,
        ast.Subscript,
        ast.Slice,
        ast.Name,
        ast.List,
        ast.Tuple,
        ast.Set,
        ast.Dict,
    ),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.comprehension, ast.expr_context),
    *(ast.boolop, ast.cmpop, ast.Not, ast.USub, ast.UAdd, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv),
    *(ast.Mod, ast.Pow, ast.BitAnd, ast.BitOr, ast.BitXor),
)


@dataclass(frozen=True)
class Check:
    text: str
    tree: ast.expr
    paths: frozenset[Keys]
    """What it reads, each starting with a name: ("ground_truth", "items", EACH, "id")."""
    case_nodes: frozenset[ast.AST]
    """The parts whose value comes from the case alone."""
    fixed_nodes: frozenset[ast.AST]
    """The parts that read no variable of a loop around them, and so are computed once."""
    word_paths: frozenset[Keys]
    """The paths that are given to `found` as its words."""
    calls: frozenset[str]
    """The functions of the language that it calls."""
    own_calls: frozenset[str]
    """Those of the plan."""
    runs_data: bool
    """Whether it runs Checks or a schema that the row brings."""

    @property
    def calls_scorer(self) -> bool:
        return bool(self.own_calls) or "similarity" in self.calls

    def reads(self, name: str) -> bool:
        return any(path[0] == name for path in self.paths)

    @property
    def needs_answer(self) -> bool:
        return any(map(self.reads, (*ANSWER_NAMES, "latency", "cost")))

    def paths_in(self, *names: str) -> list[Keys]:
        return sorted(path for path in self.paths if path[0] in names)


def parse_check(text: str, names: Collection[str]) -> Check:
    """`names` are those that it may read, and as `NAME()` the plan's functions. Raises ValueError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # "\d" in a pattern is meant as it stands
            tree = ast.parse(_STRING_OR_SIGN.sub(_as_python, text).strip(), mode="eval")
    except (RecursionError, MemoryError):  # the second is how Python's parser says that it is too deep
        raise ValueError(_TOO_LONG) from None
    except (SyntaxError, ValueError) as error:
        raise ValueError(
            msg(
                "`{text}` is not an expression ({cause}). Write one like `len(output.reason) <= 40`, "
                "or leave the Check empty for the evaluator to judge the rule.",
                text,
                getattr(error, "msg", error),
            )
        ) from None
    _check_nodes(tree, 0)
    reads = _Reads(names)
    reads.visit(tree.body, {name: (name,) for name in names})
    nodes = frozenset(reads.case_nodes), frozenset(reads.fixed_nodes)
    calls = frozenset(reads.calls), frozenset(reads.own_calls)
    return Check(
        text, tree.body, frozenset(reads.paths), *nodes, frozenset(reads.words), *calls, reads.runs_data
    )


def parse_case_check(text: str, names: Collection[str]) -> Check:
    """One that a case lists for `holds`. Raises CaseAtFault."""
    try:
        check = parse_check(text, {*names} - {"verdict"})
        if "holds" in check.calls:
            raise ValueError(msg("a case's own Check cannot call holds()"))
    except ValueError as error:
        why = str(error).partition(" Write one like")[0].rstrip(".")
        raise CaseAtFault(
            msg("the case's Check `{text}` is faulty: {problem}", shorten(text, 200), shorten(why, 300))
        ) from None
    if not check.paths:
        raise CaseAtFault(msg("the case's Check `{text}` reads nothing of the row", shorten(text, 200)))
    return check


def _check_nodes(node: ast.AST, depth: int) -> None:
    if not isinstance(node, _NODES):
        raise ValueError(msg("a Check cannot use Python's {kind}.", type(node).__name__))
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        raise ValueError(
            msg("a loop needs a plain name, such as `item`, in place of {text}.", ast.unparse(node))
        )
    if depth > _MOST_DEPTH:
        raise ValueError(_TOO_LONG)
    for child in ast.iter_child_nodes(node):
        _check_nodes(child, depth + 1)


def _as_python(match: re.Match[str]) -> str:
    if (quoted := match["a"] if match["a"] is not None else match["b"]) is not None:
        return repr(quoted)
    if len(match[0]) == 1 and "！" <= match[0] <= "～":
        return chr(ord(match[0]) - 0xFEE0)
    return _SIGNS.get(match[0], match[0])


def values_at(value: Any, keys: Keys) -> Iterator[Any]:
    """Each value that a path leads to, and None for each that is absent."""
    if not keys or value is None:
        yield value
    elif keys[0] == EACH:
        for element in value if isinstance(value, list) else ():
            yield from values_at(element, keys[1:])
    else:
        yield from values_at(value.get(keys[0]) if isinstance(value, dict) else None, keys[1:])


Scope = Mapping[str, Keys | None]


class _Reads:
    """Walks a Check for the paths that it reads, and refuses the names that it may not use."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self.paths: list[Keys] = []
        self.words: list[Keys] = []
        self.case_nodes: set[ast.AST] = set()
        self.fixed_nodes: set[ast.AST] = set()
        self.calls: set[str] = set()
        self.own_calls: set[str] = set()
        self.runs_data = False

    def visit(self, node: ast.AST, scope: Scope) -> None:
        known = len(self.paths)
        if path := self._path(node, scope):
            self.paths.append(path)
        elif isinstance(node, ast.Call):
            self._call(node, scope)
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            self._comprehension(node, scope)
        else:
            for child in ast.iter_child_nodes(node):
                self.visit(child, scope)
        read = {path[0] for path in self.paths[known:]}
        used = {n.id: scope[n.id] for n in ast.walk(node) if isinstance(n, ast.Name) and n.id in scope}
        if read and read <= set(CASE_NAMES) and None not in used.values():
            self.case_nodes.add(node)
        if all(path == (name,) for name, path in used.items()):
            self.fixed_nodes.add(node)

    def _path(self, node: ast.AST, scope: Scope) -> Keys | None:
        match node:
            case ast.Name(id=name):
                is_passed = name in functions() and not functions()[name].only_called
                if not (name in scope or name in CONSTANTS or is_passed):
                    hint = suggestion(name, [*self._names])
                    raise ValueError(
                        msg(
                            'there is no name "{name}".{advice} An answer\'s field is output.{name}.',
                            name,
                            hint,
                        )
                    )
                return scope.get(name)
            case ast.Attribute(value=parent, attr=key) | ast.Subscript(parent, ast.Constant(str(key))):
                if key.startswith("__"):
                    raise ValueError(msg("a Check cannot read {key}.", key))
                path = self._path(parent, scope)
                return path and (*path, key)
        return None

    def _call(self, node: ast.Call, scope: Scope) -> None:
        match node.func, node.args:
            case ast.Attribute(value=owner, attr=method), _ if method in _METHODS:
                self.visit(owner, scope)
            case ast.Attribute(attr=method), _:
                raise ValueError(
                    msg(
                        'there is no method "{method}".{advice}', method, suggestion(method, sorted(_METHODS))
                    )
                )
            case ast.Name(id=name), _ if f"{name}()" in self._names:
                self.own_calls.add(name)
            case ast.Name(id="matches" | "found" as name), arguments if len(arguments) != 2:
                raise ValueError(
                    msg(
                        "it is written {name}({first}, text).",
                        name,
                        "words" if name == "found" else "pattern",
                    )
                )
            case ast.Name(id="found"), _ if any(keyword.arg != "whole" for keyword in node.keywords):
                raise ValueError(msg("it is written found(words, text), or found(words, text, whole=true)."))
            case ast.Name(id="matches"), [ast.Constant(str(pattern)), _]:
                _check_pattern(pattern)
            case ast.Name(id="found"), [words, _] if path := self._path(words, scope):
                self.words.append(path)
            case ast.Name(id=name), _ if name in functions():
                self._function(name, node)
            case function, _:
                name, own = ast.unparse(function), [each[:-2] for each in self._names if each.endswith("()")]
                raise ValueError(
                    msg(
                        'there is no function "{name}".{advice}', name, suggestion(name, [*own, *functions()])
                    )
                )
        for argument in [*node.args, *node.keywords]:
            self.visit(argument, scope)

    def _function(self, name: str, node: ast.Call) -> None:
        self.calls.add(name)
        if functions()[name].only_called:
            _check_arguments(name, node)
        if name == "holds":
            if "text" not in self._names:
                raise ValueError(msg("holds() needs an answer, and there is none here."))
            self.paths.append(("text",))
        is_literal = name == "fits" and node.args and is_constant(node.args[0])
        self.runs_data |= name in ("holds", "fits") and not is_literal

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, scope: Scope
    ) -> None:
        for loop in node.generators:
            self.visit(loop.iter, scope)
            path = self._path(loop.iter, scope)
            each = (*path, EACH) if path and isinstance(loop.target, ast.Name) else None
            scope = {**scope, **{n.id: each for n in ast.walk(loop.target) if isinstance(n, ast.Name)}}
            for condition in loop.ifs:
                self.visit(condition, scope)
        for part in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            self.visit(part, scope)


def is_constant(node: ast.AST) -> bool:
    return all(each.id in CONSTANTS for each in ast.walk(node) if isinstance(each, ast.Name))


def _check_arguments(name: str, node: ast.Call) -> None:
    """Else the slip would fail every answer."""
    every = inspect.signature(functions()[name].call).parameters.values()
    taken = [each for each in every if each.kind != each.KEYWORD_ONLY]
    try:
        inspect.Signature(taken).bind(*node.args, **{str(each.arg): each for each in node.keywords})
    except TypeError:
        raise ValueError(
            msg("it is written {name}({names}).", name, ", ".join(each.name for each in taken))
        ) from None


def _check_pattern(pattern: str) -> None:
    if "\b" in pattern:
        raise ValueError(
            msg('"\\b" is a backspace here. For a word boundary, put r before the quotes: r"\\bword\\b".')
        )
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(msg('"{pattern}" is not a pattern: {problem}.', pattern, error)) from None
