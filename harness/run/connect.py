"""Checks and opens the models and the agent that a plan names."""

import re
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial

from harness.agents.agent import Agent, Inputs, Send, hiding_secrets
from harness.agents.kinds.python import check_function, open_function
from harness.agents.tools import case_tools
from harness.agents.trace import traced
from harness.core.calls import Reply, Request, Service, Usage
from harness.core.case import Case
from harness.core.errors import Faults
from harness.core.language import joined, msg
from harness.core.secrets import Secrets
from harness.core.values import dig
from harness.models.chat import ChatRequest
from harness.models.model import Models, check_connection
from harness.models.pacing import Pacer
from harness.models.prices import cost_of
from harness.models.providers import providers
from harness.plan.judges import PANEL
from harness.plan.plan import Plan, Role
from harness.run.conversation import trial_inputs

_PLACEHOLDER = re.compile(r"\{\{-?\s*(?:input\.)?([^{}|.\[\n]*?)\s*(?:[|.\[][^{}]*)?-?\}\}")


def require_model(plan: Plan, role: Role, faults: Faults) -> None:
    if not plan.connection(role).model:
        faults.error(
            plan.front.where(), "this needs a model. Add {role}.model to the plan, such as `judge`.", role
        )
    check_model(plan, role, faults, for_run=True)


def check_model(plan: Plan, role: Role, faults: Faults, *, for_run: bool) -> None:
    connection = plan.connection(role)
    if not connection.model or not plan.calls(role):
        return
    check_connection(plan.config(role), faults, for_run=for_run)
    if plan.settings.budget is not None and cost_of(connection, Usage()) is None:
        faults.error(
            plan.front.where("budget"),
            "a budget needs a price, and none is known for {model}. Add {role}.price: {input: 1, output: "
            "5}, with its own USD a million tokens.",
            connection.model,
            role,
        )


def check_batch(plan: Plan, called: Iterable[Role], faults: Faults) -> None:
    if not plan.settings.batch:
        return
    where = plan.front.where("batch")
    if not any(plan.is_batched(role) for role in called):
        able = joined(
            msg(" and "), (f"{name}/" for name, provider in providers().items() if provider.batch_api)
        )
        faults.error(
            where,
            "there is nothing to batch: only calls to {able} models can go in one. Use such a model, "
            "or run without `batch`.",
            able,
        )
    elif plan.calls_evaluator and plan.has_tool_turn:
        faults.error(
            where,
            "a batch needs an evaluator in direct mode, as each tool turn would be a batch of its own. "
            "Put `mode: direct` in the front matter of the evaluator's prompt, or run without `batch`.",
        )
    if not (plan.calls_agent and plan.is_batched("agent")):
        return
    if plan.settings.cluster:
        faults.error(where, "the agent's calls can go in a batch or to a cluster, not both. Remove one.")
    for metric in plan.metrics:
        if metric.subject == "latency":
            faults.warn(metric.where, "a batch has no latency, so this is null, and meets no target.")


def check_secrets(plan: Plan, faults: Faults) -> None:
    roles = ["agent", "evaluator", *(PANEL + name for name in plan.settings.evaluator.panel)]
    roles += [role for role in ("assistant", "embedder") if getattr(plan.settings, role)]
    found = [(role, each) for role in roles for each in plan.connection(role).credentials()]
    if (kind := plan.agent_kind) and kind.reads_environment:
        found += [("agent", each) for each in kind.credentials()]
    for role, each in found:
        if each.typed:
            is_number = isinstance(each.written, int)
            written = msg("${NAME} here, or ${NAME:int} to send a number") if is_number else "${NAME} here"
            faults.warn(
                plan.config(role).where(*each.keys),
                "{name} looks like a secret. Keep it in the environment, and write {written}.",
                each.name,
                written,
            )


def check_agent(plan: Plan, faults: Faults, *, for_run: bool) -> None:
    for tool in plan.tools:
        if tool.python:
            check_function(plan.agent_config, tool.python, plan.front.where("agent", "tools"), faults)
    if plan.settings.cluster:  # the files and the environment that count are the workers'
        from harness.run.cluster import check_cluster

        check_cluster(plan, faults, for_run=for_run)
    elif kind := plan.agent_kind:
        kind.check(faults, for_run=for_run)


def check_system_prompt(plan: Plan, names: Collection[str], faults: Faults) -> None:
    """`names` are the dotted paths that the cases have."""
    prompt = plan.agent_prompt
    text = prompt.text if prompt and not prompt.template and plan.settings.agent.model else ""
    for name in _PLACEHOLDER.findall(text):
        if f"input.{name}" in names:
            faults.warn(
                plan.front.where("agent", "prompt"),
                "the system prompt is sent as it is, so {{{name}}} in it is not filled in. "
                "Move that part to agent.user, or put `template: true` in the prompt's front matter.",
                name,
            )


def input_checker(plan: Plan) -> Callable[[Case], str | None]:
    """Tells why the agent cannot be asked about a case."""
    unfillable, tools_key = _template_checker(plan), plan.settings.agent.tools

    def problem(case: Case) -> str | None:
        try:
            if isinstance(tools_key, str):
                case_tools(tools_key, case.input)
            return next(filter(None, map(unfillable, trial_inputs(plan, case))), None)
        except ValueError as error:
            return str(error)

    return problem


def _template_checker(plan: Plan) -> Callable[[Inputs], str | None]:
    kind, written = plan.agent_kind, plan.settings.agent.model_dump()
    keys = [key.split(".") for key in kind.templates if dig(written, key.split("."))] if kind else []
    if not (kind and keys):
        return lambda _: None
    try:
        fill = kind.requests()
    except ValueError:  # a broken template is the plan's fault, and is reported there
        return lambda _: None

    def problem(inputs: Inputs) -> str | None:
        try:
            fill(inputs)
        except ValueError as error:
            return msg("agent.{key} cannot be filled in: {problem}", keys[0][0], error)
        return None

    return problem


@asynccontextmanager
async def open_models(
    plan: Plan, roles: Iterable[Role], secrets: Secrets
) -> AsyncIterator[dict[Role, Service]]:
    async with AsyncExitStack() as stack:
        yield await services_of(plan, roles, Models(stack, secrets))


async def services_of(plan: Plan, roles: Iterable[Role], models: Models) -> dict[Role, Service]:
    """A role without a `model` is left out. Raises BadInput for what `check_model` would have found."""
    services = {}
    for role in (role for role in roles if plan.connection(role).model):
        if role == "agent" and plan.settings.cluster:
            services[role] = models.paced(plan.config(role), _left_to_workers)
        else:
            services[role] = await models.open(plan.config(role))
    return services


async def _left_to_workers(request: ChatRequest) -> Reply:
    raise TypeError(msg("on a cluster, the agent's model is called through `open_agent`"))


@asynccontextmanager
async def open_agent(
    plan: Plan, model_service: Service | None, secrets: Secrets, models: Models | None = None
) -> AsyncIterator[Agent]:
    """Raises BadInput if the agent cannot start. Its processes and connections end with the block."""
    settings, kind = plan.settings.agent, plan.agent_kind
    assert kind and kind.is_called
    async with AsyncExitStack() as stack:
        functions = {}
        for tool in plan.tools:
            if tool.python:
                opening = open_function(kind.config, tool.python, list(tool.properties))
                send = hiding_secrets(await stack.enter_async_context(opening), secrets)
                functions[tool.name] = Service(tool.name, send, retries=0)
        if plan.settings.cluster or not model_service:
            faults = Faults()
            check_agent(plan, faults, for_run=True)
            faults.raise_errors()
        if plan.settings.cluster:
            from harness.run.cluster import open_on_cluster

            send = await stack.enter_async_context(open_on_cluster(plan, plan.settings.cluster))
        elif model_service:
            send = model_service.send
        else:
            send = hiding_secrets(await stack.enter_async_context(kind.open(secrets)), secrets)
        if settings.trace:
            send = partial(_with_trace, plan, send)
        retries = kind.retries if settings.retries is None else settings.retries
        pacer = models.agents_pacer if models else Pacer()
        pacer.limit(settings.rpm, settings.tpm)
        own = Service(settings.name, send, retries, limiter=pacer)
        yield Agent(replace(model_service, send=send) if model_service else own, kind.requests(), functions)


async def _with_trace(plan: Plan, send: Send, request: Request) -> Reply:
    reply, settings = traced(await send(request)), plan.settings.agent
    if reply.cost is None and settings.price:
        return reply.model_copy(update={"cost": cost_of(settings, reply.usage)})
    return reply
