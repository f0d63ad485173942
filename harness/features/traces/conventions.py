"""What a span says, in the OpenTelemetry GenAI conventions or in OpenInference, under old names or new."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from harness.core.strict_json import as_text, as_value
from harness.core.values import as_number
from harness.features.traces.otlp import Span

Kind = Literal["model", "tool", "agent", "retrieval"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "llm"), "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "agent", "chain"), "agent"),
    **dict.fromkeys(("retrieval", "retriever"), "retrieval"),
}
_USAGE = {
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "cached_tokens": ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
    "output_tokens": (
        *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        "llm.token_count.completion",
    ),
    "cost": ("llm.cost.total",),
}
_ASKED = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
_SAID = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
_WRAPPERS = ("message", "message_content", "tool_call", "document")
"""OpenInference names each element of a list once more. Without that, its messages are shaped as OpenAI's."""
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_TEXTS = ("text", "input_text", "output_text", "refusal")
_HIDDEN = "__REDACTED__"


@dataclass(eq=False)
class Call:
    id: Any
    name: str
    arguments: Any = None
    result: Any = None


@dataclass
class Message:
    role: str
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    results: list[Call] = field(default_factory=list)


@dataclass(eq=False)
class Step:
    """A span in which a model, a tool, a retriever or a whole agent was at work."""

    kind: Kind
    span: Span
    asked: list[Message]
    said: list[Message]

    def first(self, *names: str) -> Any:
        return _first(self.span.attributes, *names)

    @cached_property
    def usage(self) -> dict[str, float | None]:
        return {key: as_number(self.first(*names)) for key, names in _USAGE.items()}

    @property
    def model(self) -> Any:
        return self.first("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")

    @property
    def call(self) -> Call:
        return Call(
            self.first("gen_ai.tool.call.id", "tool.id", "tool_call.id"),
            as_text(
                self.first("gen_ai.tool.name", "tool.name") or self.span.name.removeprefix("execute_tool ")
            ),
            as_value(self.first("gen_ai.tool.call.arguments", "input.value")),
            as_value(self.first("gen_ai.tool.call.result", "output.value")),
        )

    @property
    def passages(self) -> list[Any]:
        found = _listed(self.span.attributes, "gen_ai.retrieval.documents", "retrieval.documents")
        return [passage for each in found if (passage := _first(each, "content", "id")) is not None]


def step_of(span: Span) -> Step | None:
    """Raises one of MISSHAPEN."""
    events = sorted(span.events, key=lambda event: event.time)
    for event in events:  # the messages may be those of an event, under the same names
        of_event = event.body if isinstance(event.body, dict) else {}
        span.attributes = of_event | event.attributes | span.attributes
    attributes = span.attributes
    named = _first(attributes, "openinference.span.kind", "gen_ai.operation.name", "llm.request.type")
    is_unnamed_call = named is None and "gen_ai.request.model" in attributes
    if not (kind := "model" if is_unnamed_call else _KINDS.get(str(named).lower())):
        return None
    asked = [_message(each, "user") for each in _listed(attributes, *_ASKED)]
    said = [_message(each, "assistant") for each in _listed(attributes, *_SAID)]
    for event in () if asked and said else events:  # until version 1.37, each message was an event
        body = as_value(event.body or event.attributes.get("gen_ai.event.content")) or event.attributes
        match event.name.split("."):
            case ["gen_ai", role, "message"]:
                asked.append(_message(body, role))
            case ["gen_ai", "choice"]:
                said.append(_message(as_value(body.get("message", body)), "assistant"))
    asked = asked or list(_plain(attributes.get("input.value"), "user"))
    return Step(kind, span, asked, said or list(_plain(attributes.get("output.value"), "assistant")))


def _first(members: dict[str, Any], *names: str) -> Any:
    return next((members[name] for name in names if members.get(name) not in (None, _HIDDEN)), None)


def _listed(attributes: dict[str, Any], *names: str) -> list[Any]:
    """A list may be JSON text, a structure, or an attribute for each leaf: `NAME.0.message.role`."""
    for name in names:
        if isinstance(whole := as_value(attributes.get(name)), list):
            return whole
        tree: dict[str, Any] = {}
        for key in filter(lambda key: key.startswith(f"{name}."), attributes):
            *parents, last = (part for part in key[len(name) + 1 :].split(".") if part not in _WRAPPERS)
            branch = tree
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[last] = attributes[key]
        if elements := _elements(tree):
            return elements
    return []


def _elements(listed: Any) -> list[Any]:
    if isinstance(listed, dict):
        return [listed[key] for key in sorted(filter(str.isdecimal, listed), key=int)]
    return listed if isinstance(listed, list) else []


def _message(given: dict[str, Any], role: str) -> Message:
    role = str(given.get("role") or role).lower()
    message, content = Message(_ROLES.get(role, role)), _first(given, "content")
    if message.role == "tool" and content is not None:
        message.results.append(Call(_first(given, "tool_call_id", "id"), "", result=as_value(content)))
        return message
    texts, calls = [content] if isinstance(content, str) else [], []
    for part in _elements(_first(given, "parts", "contents", "content")):
        if (kind := part.get("type", "text")) in _TEXTS:
            texts.append(as_text(_first(part, "content", "text", "refusal") or ""))
        elif kind in ("tool_call", "tool_use"):
            calls.append(part)
        elif kind in ("tool_call_response", "tool_result"):
            result = as_value(_first(part, "response", "result", "content"))
            message.results.append(Call(_first(part, "id", "tool_use_id"), "", result=result))
    message.text = "\n".join(filter(None, texts))
    for call in _elements(as_value(given.get("tool_calls"))) or calls:
        function = call.get("function", call)
        arguments = as_value(_first(function, "arguments", "input"))
        message.calls.append(Call(call.get("id"), as_text(function["name"]), arguments))
    return message


def _plain(value: Any, role: str) -> Iterator[Message]:
    """What OpenInference has on any span. A framework's whole state, or a raw request, is no message."""
    parsed = as_value(value)
    is_raw = isinstance(parsed, dict) and parsed.keys() & {"messages", "choices"}
    if value not in (None, "", _HIDDEN) and not is_raw:
        yield Message(role, as_text(value))
