"""Opens the agent of a plan that is written for the test, and calls it."""

import asyncio
import json
import time
from pathlib import Path

from harness.core.calls import CallError
from harness.core.secrets import Secrets
from harness.run.connect import open_agent
from tests.support.plan_files import loaded


def plan_for(folder, agent, files=None):
    text = f"---\ndataset: cases.csv\nagent: {json.dumps(agent, ensure_ascii=False)}\n---\n"
    return loaded(folder, {"plan.md": text, **(files or {})})


async def outcome(agent, inputs):
    try:
        return await agent.service.send(agent.request(inputs))
    except CallError as error:
        return error


def call(plan, *inputs, secrets=None, at_once=False):
    """A Reply or a CallError for each input."""

    async def calls():
        async with open_agent(plan, None, secrets or Secrets()) as agent:
            if at_once:
                return await asyncio.gather(*(outcome(agent, each) for each in inputs))
            return [await outcome(agent, each) for each in inputs]

    return asyncio.run(calls())


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    """A zombie counts: a container may have nothing to reap it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True
