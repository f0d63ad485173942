"""Calls a model as a run does: from a plan, through the SDK and the retry loop."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from harness.core.errors import Faults
from harness.core.secrets import Secrets
from harness.models.chat import ChatRequest, Tool, UserMessage
from harness.models.pacing import with_retries
from harness.plan.load import load_plan
from harness.plan.source import PlanSource
from harness.run.connect import open_models

KEY = "sk-dummy/0123456789"
TOOL = Tool("agent", "Calls the agent.", {"type": "object", "properties": {}})
SCHEMA = {
    "type": "object",
    "properties": {"clarity": {"type": "integer", "enum": [1, 2, 3, 4, 5]}},
    "required": ["clarity"],
    "additionalProperties": False,
}


def asking(text="Hello", *later, **keys):
    return ChatRequest("Be fair.", (UserMessage(text), *later), **keys)


def plan_of(agent, folder=Path(), **keys):
    values = {"dataset": "cases.csv", "agent": agent, **keys}
    return load_plan(PlanSource(path=folder.absolute() / "plan.md", values=values, body=""), Faults())


def at(server, provider, **keys):
    return {"model": f"{provider}/m", "base_url": server.url_for(provider), "api_key_env": "TEST_KEY"} | keys


def in_turn(*actions):
    """The last one repeats."""
    left = list(actions)
    return lambda seen: left.pop(0) if len(left) > 1 else left[0]


async def no_wait(seconds):
    await asyncio.sleep(0)


@asynccontextmanager
async def opened(connection, folder=Path()):
    async with open_models(plan_of(connection, folder), ["agent"], Secrets()) as services:
        yield services["agent"]


def call_each(connection, requests, folder=Path()):
    async def run():
        async with opened(connection, folder) as service:
            return [await with_retries(service, request, no_wait) for request in requests]

    return asyncio.run(run())


def call(connection, request=None, folder=Path()):
    return call_each(connection, [request or asking()], folder)[0]
