"""Anthropic's Messages."""

from collections.abc import Iterable

from harness.core.calls import CallError, Reply, Stop, ToolCall, Usage
from harness.core.language import msg
from harness.models.chat import ChatRequest, Message, ToolResult, UserMessage
from harness.models.wires import Form, Json, arguments, usage_in, user_turn

MAX_TOKENS = 8192
_STOPS: dict[str | None, Stop] = {"max_tokens": "length", "refusal": "refusal"}
_TO_SEND_AGAIN = ("schema_enforcement_failed", "pause_turn")


class Messages:
    path = "/v1/messages"
    forms: tuple[Form, ...] = ("json_schema", "no_schema")

    def defaults(self, *, stream: bool) -> Json:
        return {"max_tokens": MAX_TOKENS}

    def body(self, request: ChatRequest, form: Form) -> Json:
        body: Json = {"messages": _turns(request.messages)}
        if request.system.strip():
            body["system"] = [
                {"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}
            ]
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
            if request.schema is not None:
                body["tool_choice"] = {"type": "none"}
        if form == "json_schema":
            body["output_config"] = {"format": {"type": form, "schema": request.schema}}
        return body

    def reply(self, data: Json) -> Reply:
        reason = data.get("stop_reason")
        if reason in _TO_SEND_AGAIN:
            raise CallError(
                "CALL_FAILED", msg("the model did not finish its reply ({reason}).", reason), may_pass=True
            )
        if reason == "model_context_window_exceeded":
            advice = msg("Shorten it, or use a model with a longer context.")
            raise CallError(
                "CONTEXT_OVERFLOW", msg("this row left no room for a whole reply. {advice}", advice)
            )
        stop = _STOPS.get(reason, "end")
        content = [] if data["content"] is None and reason else data["content"]
        blocks = [block for block in content if stop == "end" or block["type"] != "tool_use"]
        return Reply(
            text="".join(block["text"] or "" for block in blocks if block["type"] == "text"),
            reasoning="\n".join(
                block.get("thinking") or "" for block in blocks if block["type"] == "thinking"
            ),
            tool_calls=tuple(
                ToolCall(id=block["id"], name=block["name"], arguments=arguments(block.get("input")))
                for block in blocks
                if block["type"] == "tool_use"
            ),
            stop=stop,
            usage=usage_in(data, _usage),
            raw=blocks,
        )

    def assemble(self, events: Iterable[Json]) -> Json | None:
        message: Json = {}
        blocks: dict[int, Json] = {}
        for event in events:
            match event.get("type"):
                case "message_start":
                    message = event["message"]
                case "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                case "content_block_delta":
                    _extend(blocks[event["index"]], event["delta"])
                case "message_delta":
                    counts = {key: n for key, n in (event.get("usage") or {}).items() if n is not None}
                    message |= event["delta"] | {"usage": (message.get("usage") or {}) | counts}
                case "message_stop":
                    return message | {"content": [_finished(block) for block in blocks.values()]}
        return None


def _turns(messages: Iterable[Message]) -> list[Json]:
    """The results of several calls must come in one turn."""
    turns: list[Json] = []
    for message in messages:
        if isinstance(message, UserMessage):
            turns.append(user_turn(message.text, list(map(_image, message.images))))
        elif isinstance(message, ToolResult):
            if not turns or turns[-1]["role"] != "user" or isinstance(turns[-1]["content"], str):
                turns.append({"role": "user", "content": []})
            result = {"type": "tool_result", "tool_use_id": message.call.id, "content": message.text}
            turns[-1]["content"].append(result)
        elif message.text.strip() or message.tool_calls:  # a turn with nothing in it is refused
            turns.append({"role": "assistant", "content": _blocks(message)})
    return turns


def _blocks(reply: Reply) -> list[Json]:
    blocks: list[Json] = reply.raw or [
        {"type": "text", "text": reply.text},
        *(
            {"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments or {}}
            for c in reply.tool_calls
        ),
    ]
    return [block for block in blocks if block["type"] != "text" or block["text"]]


def _extend(block: Json, delta: Json) -> None:
    for key, piece in delta.items():
        if key != "type" and isinstance(piece, str):
            block[key] = (block.get(key) or "") + piece


def _finished(block: Json) -> Json:
    if partial := block.pop("partial_json", ""):
        block["input"] = arguments(partial)
    return block


def _usage(usage: Json) -> Usage:
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    return Usage(
        input_tokens=usage["input_tokens"] + read + written,
        cached_tokens=read,
        cache_write_tokens=written,
        output_tokens=usage["output_tokens"],
    )


def _image(url: str) -> Json:
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}
