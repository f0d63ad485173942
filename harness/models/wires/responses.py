"""OpenAI's Responses."""

from collections.abc import Iterable

from harness.core.calls import Reply, Stop, ToolCall, Usage
from harness.core.strict_json import as_text
from harness.models.chat import ChatRequest, Message, ToolResult, UserMessage
from harness.models.wires import SCHEMA_NAME, Form, Json, arguments, tokens_in, usage_in, user_turn

CACHE_OPTIONS = "prompt_cache_options"
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Responses:
    path = "/responses"
    forms: tuple[Form, ...] = ("json_schema", "json_object", "no_schema")

    def __init__(
        self, *, marks_cache: bool = False, is_stored: bool = False, may_include: bool = True
    ) -> None:
        self._marks_cache = marks_cache
        self._is_stored = is_stored
        self._may_include = may_include
        self._include: list[str] = []

    def defaults(self, *, stream: bool) -> Json:
        # OpenAI routes by the key together with the prompt's beginning, so one key serves every prompt.
        defaults: Json = {"store": False, "prompt_cache_key": "prompt-harness"}
        return defaults | {CACHE_OPTIONS: {"mode": "explicit"}} if self._marks_cache else defaults

    def body(self, request: ChatRequest, form: Form) -> Json:
        turns = map(_items, request.messages)
        body: Json = {"input": [item for turn in turns for item in self._without_lost_reasoning(turn)]}
        if request.system and self._marks_cache:
            block = {
                "type": "input_text",
                "text": request.system,
                "prompt_cache_breakpoint": {"mode": "explicit"},
            }
            body["input"].insert(0, {"role": "system", "content": [block]})
        elif request.system:
            body["instructions"] = request.system
        if request.tools:
            body["tools"] = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
            if request.schema is not None:
                body["tool_choice"] = "none"
        if form == "json_schema":
            body["text"] = {
                "format": {"type": form, "name": SCHEMA_NAME, "schema": request.schema, "strict": True}
            }
        elif form == "json_object":
            body["text"] = {"format": {"type": form}}
        if request.top_logprobs:
            body |= {"include": ["message.output_text.logprobs"], "top_logprobs": request.top_logprobs}
        if self._include:
            body["include"] = body.get("include", []) + self._include
        return body

    def _without_lost_reasoning(self, turn: list[Json]) -> list[Json]:
        """A server that stores nothing refuses the id of a thought, and of any item that came of it."""
        if self._is_stored or not any(map(_is_withheld, turn)):
            return turn
        return [{k: v for k, v in item.items() if k != "id"} for item in turn if item["type"] != "reasoning"]

    def reply(self, data: Json) -> Reply:
        messages = _of_type(data["output"], "message")
        if self._may_include and not self._is_stored and any(map(_is_withheld, data["output"])):
            # Azure gives it only when asked, and a model that does not reason refuses to be asked.
            self._include = ["reasoning.encrypted_content"]
        # Newer models may talk before they answer.
        answers = [message for message in messages if message.get("phase") != "commentary"]
        parts = [part for message in answers for part in message["content"] or ()]
        refusal = "".join(part["refusal"] for part in _of_type(parts, "refusal"))
        stop = "refusal" if refusal else _stop(data)
        output = [item for item in data["output"] if stop == "end" or item["type"] != "function_call"]
        texts = _of_type(parts, "output_text")
        logprobs = tokens_in(lambda: (token for part in texts for token in part["logprobs"]))
        for part in texts if logprobs else ():
            part["logprobs"] = []  # or `raw` would store them again, and send them back
        thoughts = _of_type(output, "reasoning") + [message for message in messages if message not in answers]
        return Reply(
            text="".join(part["text"] or "" for part in texts) or refusal,
            reasoning="\n".join(
                part.get("text", "")
                for item in thoughts
                for part in item.get("summary") or item.get("content") or ()
            ),
            tool_calls=tuple(
                ToolCall(id=call["call_id"], name=call["name"], arguments=arguments(call.get("arguments")))
                for call in _of_type(output, "function_call")
            ),
            stop=stop,
            usage=usage_in(data, _usage),
            raw=output,
            logprobs=logprobs,
        )

    def assemble(self, events: Iterable[Json]) -> Json | None:
        items = []
        for event in events:
            if event.get("type") == "response.output_item.done":
                items.append(event["item"])
            elif event.get("type") in _LAST_EVENTS:
                return {**event["response"], "output": event["response"].get("output") or items}
        return None


def _of_type(items: list[Json], kind: str) -> list[Json]:
    return [item for item in items if item["type"] == kind]


def _is_withheld(item: Json) -> bool:
    return item.get("type") == "reasoning" and not (item.get("encrypted_content") or item.get("content"))


def _items(message: Message) -> list[Json]:
    if isinstance(message, UserMessage):
        images = [{"type": "input_image", "image_url": url, "detail": "auto"} for url in message.images]
        return [user_turn(message.text, images, "input_text")]
    if isinstance(message, ToolResult):
        return [{"type": "function_call_output", "call_id": message.call.id, "output": message.text}]
    if message.raw:
        items = list(message.raw)
        while items and items[-1]["type"] == "reasoning":  # refused without the item that it led to
            items.pop()
        return items
    said = [{"role": "assistant", "content": message.text}] if message.text else []
    return said + [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": as_text(call.arguments or {}),
        }
        for call in message.tool_calls
    ]


def _stop(data: Json) -> Stop:
    status = data.get("status") or "completed"
    if status == "incomplete":
        return (
            "filtered"
            if (data.get("incomplete_details") or {}).get("reason") == "content_filter"
            else "length"
        )
    if status != "completed":
        raise ValueError(status)
    return "end"


def _usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details") or {}
    return Usage(
        input_tokens=usage["input_tokens"],
        cached_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
        output_tokens=usage["output_tokens"],
    )
