"""Chat Completions, as compatible servers speak it."""

from collections.abc import Iterable
from typing import Any

from harness.core.calls import CallError, Reply, Stop, ToolCall, Usage
from harness.core.language import msg
from harness.core.strict_json import as_text
from harness.models.chat import ChatRequest, Message, ToolResult, UserMessage
from harness.models.wires import DONE, SCHEMA_NAME, Form, Json, arguments, tokens_in, usage_in, user_turn

_STOPS: dict[str | None, Stop] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "filtered",
    "sensitive": "filtered",
}
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
# Some servers repeat these in every chunk. Other text comes a piece at a time.
_SENT_WHOLE = ("role", "id", "type", "name", "format")


class ChatCompletions:
    path = "/chat/completions"
    forms: tuple[Form, ...] = ("json_schema", "json_object", "no_schema")

    def defaults(self, *, stream: bool) -> Json:
        return {"stream_options": {"include_usage": True}} if stream else {}

    def body(self, request: ChatRequest, form: Form) -> Json:
        system = [{"role": "system", "content": request.system}] if request.system else []
        body: Json = {"messages": system + [_message(message) for message in request.messages]}
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
            if request.schema is not None:
                body["tool_choice"] = "none"
        if form == "json_schema":
            schema = {"name": SCHEMA_NAME, "schema": request.schema, "strict": True}
            body["response_format"] = {"type": form, "json_schema": schema}
        elif form == "json_object":
            body["response_format"] = {"type": form}
        if request.top_logprobs:
            body |= {"logprobs": True, "top_logprobs": request.top_logprobs}
        return body

    def reply(self, data: Json) -> Reply:
        choice = data["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        if finish in _BROKEN_OFF:
            raise CallError(
                "CALL_FAILED", msg("the server broke off its reply ({finish}).", finish), may_pass=True
            )
        stop = "refusal" if message.get("refusal") else _STOPS.get(finish, "end")
        listed = message.get("tool_calls") or () if stop == "end" else ()
        calls = [call | {"id": call.get("id") or f"call_{place}"} for place, call in enumerate(listed)]
        content = message.get("content")
        return Reply(
            text=_text(content, "text") or message.get("refusal") or "",
            reasoning=as_text(message.get("reasoning_content") or message.get("reasoning") or "")
            or _text(content, "thinking"),
            tool_calls=tuple(map(_tool_call, calls)),
            stop=stop,
            usage=usage_in(data, _usage),
            raw=_to_send_back(message, calls),
            logprobs=tokens_in(lambda: choice["logprobs"]["content"]),
        )

    def assemble(self, events: Iterable[Json]) -> Json | None:
        message: Json = {}
        logprobs: Json = {}
        finish, usage, is_done = None, None, False
        for event in events:
            is_done = is_done or event is DONE
            usage = event.get("usage") or usage
            for choice in event.get("choices") or ():
                if not choice.get("index"):
                    _extend(message, choice.get("delta") or {})
                    _extend(logprobs, choice.get("logprobs") or {})
                    finish = choice.get("finish_reason") or finish
        if not finish and not (is_done and message):
            return None
        for call in message.get("tool_calls", ()):
            call.pop("index", None)
        return {
            "choices": [{"message": message, "finish_reason": finish, "logprobs": logprobs}],
            "usage": usage,
        }


def _message(message: Message) -> Any:
    if isinstance(message, UserMessage):
        images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
        return user_turn(message.text, images)
    if isinstance(message, ToolResult):
        return {"role": "tool", "tool_call_id": message.call.id, "content": message.text}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": as_text(call.arguments or {})},
        }
        for call in message.tool_calls
    ]
    return message.raw or _to_send_back({"content": message.text}, calls)


def _to_send_back(message: Json, calls: list[Json]) -> Json:
    """Servers refuse some things that they send themselves: no content, and an empty list of calls."""
    kept = {key: value for key, value in message.items() if key != "tool_calls" and value not in (None, [])}
    if calls:
        return {"role": "assistant", "content": None, **kept, "tool_calls": calls}
    return {"role": "assistant", "content": "", **kept}


def _text(content: Any, kind: str) -> str:
    if content is None or isinstance(content, str):
        return content or "" if kind == "text" else ""
    return "".join(_text(part[kind], "text") for part in content if part["type"] == kind)


def _tool_call(call: Json) -> ToolCall:
    function = call["function"]
    return ToolCall(id=str(call["id"]), name=function["name"], arguments=arguments(function.get("arguments")))


def _usage(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    read, written, total = (
        usage["prompt_tokens"],
        usage.get("completion_tokens") or 0,
        usage.get("total_tokens"),
    )
    if type(total) is type(read) is type(written) is int and written >= 0:
        written = max(written, total - read)  # Gemini bills thinking, and counts it in the total alone
    return Usage(
        input_tokens=read,
        cached_tokens=details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
        output_tokens=written,
    )


def _extend(whole: Json, delta: Json) -> None:
    for key, piece in delta.items():
        known = whole.get(key)
        if piece is None:
            continue
        if isinstance(piece, list):
            whole[key] = _extended_list(known or [], piece)
        elif isinstance(piece, dict) and isinstance(known, dict):
            _extend(known, piece)
        elif isinstance(piece, str) and known:
            whole[key] = known if key in _SENT_WHOLE else known + piece
        else:
            whole[key] = piece


def _extended_list(items: list[Any], pieces: list[Any]) -> list[Any]:
    for piece in pieces:
        index = piece.get("index") if isinstance(piece, dict) else None
        known = None if index is None else next((item for item in items if item.get("index") == index), None)
        if known is None:
            items.append(piece)
        else:
            _extend(known, piece)
    return items
