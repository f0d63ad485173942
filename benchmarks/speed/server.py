"""A scripted Chat Completions server that takes a fixed time for each call. Prints its port."""

import asyncio
import json
import re
import socket
import sys

from aiohttp import web

SECONDS = float(sys.argv[1])
_ROW = re.compile(r"post-(\d+)")
calls = in_flight = most_in_flight = 0


def message_for(body):
    if body["model"] == "agent":
        n = int(_ROW.search(json.dumps(body["messages"]))[1])
        answer = {
            "should_filter": n % 4 == 0,
            "total_score": n * 37 % 100,
            "reason": "It reads like an advert.",
        }
        return {"role": "assistant", "content": json.dumps(answer)}
    verdict = json.dumps(
        {"clarity": 4, "pass": True, "score": 0.75, "reason": "It names the cause.", "errors": []}
    )
    if not body.get("tools"):
        return {"role": "assistant", "content": verdict}
    function = {"name": body["tools"][0]["function"]["name"], "arguments": verdict}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "type": "function", "function": function}],
    }


async def complete(request):
    global calls, in_flight, most_in_flight
    calls, in_flight = calls + 1, in_flight + 1
    most_in_flight = max(most_in_flight, in_flight)
    body = await request.json()
    await asyncio.sleep(SECONDS)
    in_flight -= 1
    choice = {"index": 0, "message": message_for(body), "finish_reason": "stop"}
    usage = {"prompt_tokens": 200, "completion_tokens": 30, "total_tokens": 230}
    reply = {"id": "1", "object": "chat.completion", "created": 1, "model": body["model"]}
    return web.json_response(reply | {"choices": [choice], "usage": usage})


async def take_counts(_):
    global calls, most_in_flight
    counts, calls, most_in_flight = {"calls": calls, "most_in_flight": most_in_flight}, 0, 0
    return web.json_response(counts)


app = web.Application()
app.add_routes([web.post("/v1/chat/completions", complete), web.get("/counts", take_counts)])
listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
print(listener.getsockname()[1], flush=True)
web.run_app(app, sock=listener, print=None, access_log=None, backlog=2048)
