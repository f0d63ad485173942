"""Each provider's form of a request and a reply, as a server sees them."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


@dataclass
class Say:
    text: str | None = ""
    cut_off: bool = False
    refusal: bool = False
    reasoning: str = ""
    input_tokens: int = INPUT_TOKENS
    cached_tokens: int = 0
    """A part of `input_tokens`."""
    output_tokens: int = OUTPUT_TOKENS
    logprobs: list = field(default_factory=list)
    """Each token of `text`: a str that is certain, or {token: probability} with the one that was said first.

    They are sent only where the request asks for them, and Messages has none.
    """


@dataclass
class CallTool:
    """By default, the first tool that was declared. A str of arguments goes as it is."""

    name: str | None = None
    arguments: Any = field(default_factory=dict)
    reasoning: str = ""
    more: list = field(default_factory=list)
    """(name, arguments) of further calls in the same reply."""


@dataclass
class Seen:
    provider: str
    system: str
    messages: list
    """(role, text) after the system prompt. A role is user, assistant or tool."""
    tools: list
    schema: dict | None
    body: dict
    headers: dict
    """With names in lower case."""

    @property
    def model(self):
        return self.body["model"]

    @property
    def user(self):
        return next(text for role, text in self.messages if role == "user")

    @property
    def last(self):
        return self.messages[-1][1]

    @property
    def has_tool_result(self):
        return any(role == "tool" for role, _ in self.messages)

    @property
    def may_call_tools(self):
        return bool(self.tools) and self.body.get("tool_choice") not in ("none", {"type": "none"})


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def _parts(action, seen):
    """What is said, and each call: (id, name, arguments as JSON)."""
    if isinstance(action, Say):
        return action, []
    calls = [
        (f"call_{len(seen.messages) + n}", name, given if isinstance(given, str) else json.dumps(given))
        for n, (name, given) in enumerate([(action.name or seen.tools[0], action.arguments), *action.more])
    ]
    return Say(None, reasoning=action.reasoning), calls


def _logprobs(say, most):
    def scored(token):
        chances = {token: 1} if isinstance(token, str) else token
        top = [{"token": text, "logprob": math.log(p), "bytes": None} for text, p in chances.items()]
        return top[0] | {"top_logprobs": sorted(top, key=lambda each: -each["logprob"])[:most]}

    return list(map(scored, say.logprobs))


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


class ChatCompletions:
    def read(self, body, headers):
        said = [(message["role"], _text(message.get("content"))) for message in body["messages"]]
        return Seen(
            provider="compatible",
            system="".join(text for role, text in said if role == "system"),
            messages=[(role, text) for role, text in said if role != "system"],
            tools=[tool["function"]["name"] for tool in body.get("tools", ())],
            schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
            body=body,
            headers=headers,
        )

    def reply(self, action, seen):
        say, calls = _parts(action, seen)
        message = {"role": "assistant", "content": say.text}
        if say.refusal:
            message |= {"content": None, "refusal": say.text or "I can't help with that."}
        if say.reasoning:
            message["reasoning_content"] = say.reasoning
        for call in calls:
            function = {"name": call[1], "arguments": call[2]}
            message.setdefault("tool_calls", []).append(
                {"id": call[0], "type": "function", "function": function}
            )
        finish = "tool_calls" if calls else "length" if say.cut_off else "stop"
        choice = {"index": 0, "message": message, "finish_reason": finish}
        if seen.body.get("logprobs"):
            choice["logprobs"] = {"content": _logprobs(say, seen.body.get("top_logprobs", 0))}
        return {
            "object": "chat.completion",
            "model": seen.model,
            "choices": [choice],
            "usage": {
                "prompt_tokens": say.input_tokens,
                "completion_tokens": say.output_tokens,
                "prompt_tokens_details": {"cached_tokens": say.cached_tokens},
            },
        }

    def events(self, reply):
        choice = reply["choices"][0]
        deltas = [{"role": "assistant"}]
        for key in ("reasoning_content", "content", "refusal"):
            deltas += [{key: half} for half in _halves(choice["message"].get(key) or "") if half]
        for index, call in enumerate(choice["message"].get("tool_calls", ())):
            first, rest = _halves(call["function"]["arguments"])
            opening = call | {"index": index, "function": call["function"] | {"arguments": first}}
            deltas += [
                {"tool_calls": [opening]},
                {"tool_calls": [{"index": index, "function": {"arguments": rest}}]},
            ]
        chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        for token in choice.get("logprobs", {}).get("content", ()):
            chunks.append({"choices": [{"index": 0, "delta": {}, "logprobs": {"content": [token]}}]})
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
        chunks.append({"choices": [], "usage": reply["usage"]})
        return [f"data: {json.dumps(chunk)}\n\n" for chunk in chunks] + ["data: [DONE]\n\n"]


class Responses:
    def read(self, body, headers):
        messages = []
        for item in body["input"]:
            if item.get("type") == "function_call_output":
                messages.append(("tool", item["output"]))
            elif item.get("type") != "reasoning":
                messages.append((item.get("role", "assistant"), _text(item.get("content"))))
        return Seen(
            provider="openai",
            system=body.get("instructions") or "".join(text for role, text in messages if role == "system"),
            messages=[(role, text) for role, text in messages if role != "system"],
            tools=[tool["name"] for tool in body.get("tools", ())],
            schema=body.get("text", {}).get("format", {}).get("schema"),
            body=body,
            headers=headers,
        )

    def reply(self, action, seen):
        say, calls = _parts(action, seen)
        output = []
        if say.reasoning:
            summary = [{"type": "summary_text", "text": say.reasoning}]
            output.append({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "x1"})
        for call in calls:
            output.append(
                {"type": "function_call", "call_id": call[0], "name": call[1], "arguments": call[2]}
            )
        if say.refusal or say.text is not None:
            part = {"type": "output_text", "text": say.text, "annotations": []}
            if "message.output_text.logprobs" in seen.body.get("include", ()):
                part["logprobs"] = _logprobs(say, seen.body.get("top_logprobs", 0))
            if say.refusal:
                part = {"type": "refusal", "refusal": say.text or "I can't help with that."}
            output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": [part]})
        return {
            "object": "response",
            "model": seen.model,
            "status": "incomplete" if say.cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if say.cut_off else None,
            "error": None,
            "output": output,
            "usage": {
                "input_tokens": say.input_tokens,
                "input_tokens_details": {"cached_tokens": say.cached_tokens},
                "output_tokens": say.output_tokens,
            },
        }

    def events(self, reply):
        return [
            _event("response.created", response=reply | {"status": "in_progress", "output": []}),
            *(_event("response.output_item.done", item=item) for item in reply["output"]),
            _event(f"response.{reply['status']}", response=reply),
        ]


class Messages:
    def read(self, body, headers):
        messages = []
        for message in body["messages"]:
            content = message["content"]
            blocks = [] if isinstance(content, str) else content
            results = [block for block in blocks if block["type"] == "tool_result"]
            messages += [("tool", _text(result["content"])) for result in results]
            if _text(content) or not results:
                messages.append((message["role"], _text(content)))
        return Seen(
            provider="anthropic",
            system=_text(body.get("system")),
            messages=messages,
            tools=[tool["name"] for tool in body.get("tools", ())],
            schema=body.get("output_config", {}).get("format", {}).get("schema"),
            body=body,
            headers=headers,
        )

    def reply(self, action, seen):
        say, calls = _parts(action, seen)
        content = []
        if say.reasoning:
            content.append({"type": "thinking", "thinking": say.reasoning, "signature": "x1"})
        if say.text:
            content.append({"type": "text", "text": say.text})
        for call in calls:
            content.append({"type": "tool_use", "id": call[0], "name": call[1], "input": json.loads(call[2])})
        stop = "refusal" if say.refusal else "max_tokens" if say.cut_off else "end_turn"
        return {
            "type": "message",
            "role": "assistant",
            "model": seen.model,
            "content": content,
            "stop_reason": "tool_use" if calls else stop,
            "usage": {
                "input_tokens": say.input_tokens - say.cached_tokens,
                "cache_read_input_tokens": say.cached_tokens,
                "cache_creation_input_tokens": None,
                "output_tokens": say.output_tokens,
            },
        }

    def events(self, reply):
        opening = {"content": [], "stop_reason": None, "usage": reply["usage"] | {"output_tokens": 1}}
        yield _event("message_start", message=reply | opening)
        yield _event("ping")
        for index, block in enumerate(reply["content"]):
            if block["type"] == "tool_use":
                empty = block | {"input": {}}
                halves = _halves(json.dumps(block["input"]))
                deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves]
            else:
                keys = [key for key in block if key != "type"]
                empty = block | dict.fromkeys(keys, "")
                deltas = [{"type": f"{key}_delta", key: half} for key in keys for half in _halves(block[key])]
            yield _event("content_block_start", index=index, content_block=empty)
            yield from (_event("content_block_delta", index=index, delta=delta) for delta in deltas)
            yield _event("content_block_stop", index=index)
        usage = {"output_tokens": reply["usage"]["output_tokens"], "input_tokens": None}
        yield _event("message_delta", delta={"stop_reason": reply["stop_reason"]}, usage=usage)
        yield _event("message_stop")


class Embeddings:
    """It is answered with a Raw."""

    def read(self, body, headers):
        return Seen("compatible", "", [("user", text) for text in body["input"]], [], None, body, headers)


WIRES = {"/v1/chat/completions": ChatCompletions(), "/v1/responses": Responses(), "/v1/messages": Messages()}
WIRES["/v1/embeddings"] = Embeddings()
