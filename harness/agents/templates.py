"""Templates over a case's input: `agent.user`, and the strings of `agent.http.body`."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.meta import find_undeclared_variables
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.core.language import msg
from harness.core.secrets import VARIABLE
from harness.core.strict_json import as_text, to_json

Render = Callable[[Mapping[str, Any]], Any]

_ONE_EXPRESSION = re.compile(r"\{\{((?:(?!\}\}|\{\{).)*)\}\}", re.S)


def _defined(value: Any) -> Any:
    """The value as JSON can hold it."""
    if isinstance(value, jinja2.Undefined):
        value._fail_with_undefined_error()
    if callable(value):  # `input.items` of a case without that key, or one of Jinja's own names
        raise ValueError(msg("'{name}' is undefined", getattr(value, "__name__", msg("a name"))))
    if isinstance(value, dict):
        return {key: _defined(inner) for key, inner in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_defined(inner) for inner in value]
    return value


class _Environment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """`input.items` is the key, not the method."""
        return (
            obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)
        )


def _environment() -> _Environment:
    environment = _Environment(
        undefined=jinja2.StrictUndefined, keep_trailing_newline=True, finalize=lambda v: as_text(_defined(v))
    )
    environment.filters["tojson"] = lambda value: to_json(_defined(value))
    return environment


def _lookup(variable: re.Match[str]) -> str:
    value = f'_environ["{variable[1]}"]'
    return f"{{{{ {value} | int({value}) }}}}" if variable[2] else f"{{{{ {value} }}}}"


class RowTemplate:
    """Any JSON value whose strings are templates. Raises ValueError, when built and when filled in."""

    def __init__(self, shape: Any, environ: Mapping[str, str] | None = None) -> None:
        """With `environ`, `${NAME}` in the template is read from it. In a row's text it never is."""
        self._environment = _environment()
        self._environ = environ
        self.names: set[str] = set()
        try:
            self._render = self._compiled(shape)
        except jinja2.TemplateSyntaxError as error:
            raise ValueError(msg("the template is broken: {problem}", error.message)) from None

    def fill(self, inputs: Mapping[str, Any], **extras: Any) -> Any:
        try:
            return self._render({"input": inputs, **extras, **inputs, "_environ": self._environ})
        except (jinja2.TemplateError, TypeError, ArithmeticError, LookupError) as error:
            raise ValueError(str(error)) from None

    def _compiled(self, shape: Any) -> Render:
        if isinstance(shape, dict):
            members = {key: self._compiled(value) for key, value in shape.items()}
            return lambda names: {key: render(names) for key, render in members.items()}
        if isinstance(shape, list):
            elements = [self._compiled(value) for value in shape]
            return lambda names: [render(names) for render in elements]
        if not isinstance(shape, str):
            return lambda _: shape
        source = shape if self._environ is None else VARIABLE.sub(_lookup, shape)
        tree = self._environment.parse(source)
        self.names |= find_undeclared_variables(tree) - {"_environ", "input"}
        self.names |= {
            node.attr
            for node in tree.find_all(nodes.Getattr)
            if node.node == nodes.Name("input", "load") and not hasattr(dict, node.attr)
        }
        if whole := _ONE_EXPRESSION.fullmatch(source.strip()):
            expression = self._environment.compile_expression(whole[1].strip("-"), undefined_to_none=False)
            return lambda names: _defined(expression(names))
        return self._environment.from_string(source).render
