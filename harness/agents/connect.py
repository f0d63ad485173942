"""A plan's `agent` becomes an Agent."""

import dataclasses
import os
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial

from harness.agents.agent import Agent, InputRequest, Send
from harness.agents.command import open_command
from harness.agents.function import open_function
from harness.agents.http_request import HttpRequests
from harness.agents.model import model_agent
from harness.agents.readiness import check_agent
from harness.agents.trace import traced
from harness.core.calls import CallError, Reply, Request, Service
from harness.core.errors import Faults, RunStopped
from harness.core.secrets import SECRET_NAME, Secrets
from harness.core.strict_json import to_json
from harness.core.text import shorten
from harness.models.pacing import Pacer
from harness.models.prices import cost_of
from harness.models.retry import DEFAULT_RETRIES
from harness.plan.plan import Plan

_LONGEST_MESSAGE = 1500


@asynccontextmanager
async def open_agent(plan: Plan, model_service: Service | None, secrets: Secrets) -> AsyncIterator[Agent]:
    """Raises BadInput if the agent cannot start. Its processes and connections end with the block."""
    async with AsyncExitStack() as stack:
        functions = {}
        for tool in plan.tools:
            if tool.python:
                send = await stack.enter_async_context(
                    open_function(plan, tool.python, list(tool.properties))
                )
                functions[tool.name] = Service(tool.name, _discreet(send, secrets), retries=0)
        agent = await stack.enter_async_context(_reached(plan, model_service, secrets))
        if plan.settings.agent.trace:
            agent = _sending(agent, partial(_with_trace, plan, agent.service.send))
        yield dataclasses.replace(agent, functions=functions)


@asynccontextmanager
async def _reached(plan: Plan, model_service: Service | None, secrets: Secrets) -> AsyncIterator[Agent]:
    if plan.settings.cluster:
        from harness.agents.cluster.coordinator import open_on_cluster

        _check(plan)
        async with open_on_cluster(plan, plan.settings.cluster) as send:
            agent = model_agent(plan, model_service) if model_service else _program_or_service(plan, send)
            yield _sending(agent, send)
    elif model_service:
        yield model_agent(plan, model_service)
    else:
        _check(plan)
        async with _opened(plan, secrets) as send:
            yield _program_or_service(plan, _discreet(send, secrets))


def _sending(agent: Agent, send: Send) -> Agent:
    return dataclasses.replace(agent, service=dataclasses.replace(agent.service, send=send))


async def _with_trace(plan: Plan, send: Send, request: Request) -> Reply:
    reply, settings = traced(await send(request)), plan.settings.agent
    if reply.cost is None and settings.price:
        return reply.model_copy(update={"cost": cost_of(settings, reply.usage)})
    return reply


def _check(plan: Plan) -> None:
    faults = Faults()
    check_agent(plan, faults, for_run=True)
    faults.raise_errors()


def _program_or_service(plan: Plan, send: Send) -> Agent:
    settings = plan.settings.agent
    retries = (DEFAULT_RETRIES if settings.http else 0) if settings.retries is None else settings.retries
    service = Service(settings.name, send, retries, limiter=Pacer(settings.rpm, settings.tpm))
    if settings.http:
        return Agent(service, HttpRequests(settings.http))
    return Agent(service, lambda inputs: InputRequest(inputs, to_json(inputs)))


def _opened(plan: Plan, secrets: Secrets) -> AbstractAsyncContextManager[Send]:
    agent = plan.settings.agent
    if agent.http:
        from harness.agents.http import open_http

        return open_http(plan, agent.http, secrets)
    if agent.command:
        return open_command(plan, agent.command)
    if agent.python:
        return open_function(plan, agent.python)
    raise ValueError("a `model` agent needs its service, and a `recorded` one is never called")


def _discreet(send: Send, secrets: Secrets) -> Send:
    # What only looks like a credential is hidden in errors alone: DB_PASSWORD=password must change no answer.
    ambient = Secrets()
    for name, value in os.environ.items():
        if SECRET_NAME.search(name):
            ambient.add(value)

    def told(error: Exception) -> str:
        return shorten(ambient.hide(secrets.hide(str(error))), _LONGEST_MESSAGE)

    async def send_discreetly(request: Request) -> Reply:
        try:
            reply = await send(request)
        except CallError as error:
            raise CallError(
                error.failure.code, told(error), may_pass=error.may_pass, retry_after=error.retry_after
            ) from None
        except RunStopped as stop:
            raise RunStopped(told(stop)) from None
        return reply.model_copy(update={"text": secrets.hide(reply.text)})

    return send_discreetly
