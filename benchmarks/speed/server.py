"""A scripted server for all three wires, which takes a fixed time for each call. Prints its port."""

import asyncio
import json
import re
import socket
import sys

from aiohttp import web

SECONDS = float(sys.argv[1])
_ROW = re.compile(r"post-(\d+)")
_USAGE = {"input_tokens": 200, "output_tokens": 30}
calls = in_flight = most_in_flight = 0


def text_for(body):
    if body["model"] != "agent":
        return json.dumps(
            {"clarity": 4, "pass": True, "score": 0.75, "reason": "It names the cause.", "errors": []}
        )
    n = int(_ROW.search(json.dumps(body))[1])
    return json.dumps(
        {"should_filter": n % 4 == 0, "total_score": n * 37 % 100, "reason": "It reads like an advert."}
    )


def chat_completions(body, text):
    message = {"role": "assistant", "content": text}
    if body.get("tools"):  # the peer asks for its verdict as a tool's arguments
        function = {"name": body["tools"][0]["function"]["name"], "arguments": text}
        message |= {"content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 200, "completion_tokens": 30, "total_tokens": 230},
    }


def responses(_, text):
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    return {"object": "response", "status": "completed", "output": [message], "usage": _USAGE}


def messages(_, text):
    content = [{"type": "text", "text": text}]
    return {
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": "end_turn",
        "usage": _USAGE,
    }


WIRES = {"/v1/chat/completions": chat_completions, "/v1/responses": responses, "/v1/messages": messages}


async def complete(request):
    global calls, in_flight, most_in_flight
    calls, in_flight = calls + 1, in_flight + 1
    most_in_flight = max(most_in_flight, in_flight)
    body = await request.json()
    await asyncio.sleep(SECONDS)
    in_flight -= 1
    reply = WIRES[request.path](body, text_for(body))
    return web.json_response({"id": "1", "model": body["model"]} | reply)


async def take_counts(_):
    global calls, most_in_flight
    counts, calls, most_in_flight = {"calls": calls, "most_in_flight": most_in_flight}, 0, 0
    return web.json_response(counts)


app = web.Application()
app.add_routes([*(web.post(path, complete) for path in WIRES), web.get("/counts", take_counts)])
listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
print(listener.getsockname()[1], flush=True)
web.run_app(app, sock=listener, print=None, access_log=None, backlog=2048)
