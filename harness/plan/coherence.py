"""Faults that lie between a plan's keys, and between the plan and its prompt."""

from harness.core.errors import Faults
from harness.core.fields import dig
from harness.plan.checks.syntax import EACH
from harness.plan.metric_table import check_verdict_path
from harness.plan.plan import ROLES, Plan, Role
from harness.plan.row_templates import RowTemplate
from harness.plan.settings import AGENT_KINDS
from harness.plan.tools import plan_tools

_MODEL_KEYS = ("base_url", "api_key_env", "params", "stream", "user", "tools")


def check_coherence(plan: Plan, faults: Faults) -> None:
    if not _is_given(plan, "dataset"):
        faults.error(plan.front.where(), "the plan names no dataset. Add `dataset: PATH`.")
    _check_agent(plan, faults)
    _check_templates(plan, faults)
    _check_steps(plan, faults)
    _check_evaluator(plan, faults)
    _check_rules(plan, faults)
    for role in ROLES:
        _check_address(plan, role, faults)


def _is_given(plan: Plan, *keys: str) -> bool:
    """True too of a key that was dropped for a fault of its own."""
    return dig(plan.front.values, keys) is not None


def _check_agent(plan: Plan, faults: Faults) -> None:
    agent, where = plan.settings.agent, plan.front.where
    kinds = [kind for kind in AGENT_KINDS if _is_given(plan, "agent", kind)]
    if len(kinds) > 1 or not (kinds or _is_given(plan, "evaluator", "recorded")):
        has = f"has {' and '.join(kinds)}" if kinds else "is not named"
        faults.error(where("agent"), f"the agent {has}. Give exactly one of {', '.join(AGENT_KINDS)}.")
    for metric in plan.metrics if not kinds and _is_given(plan, "evaluator", "recorded") else ():
        if metric.field and metric.field.root == "output":
            advice = f"Add `agent`, or write verdict.{metric.field.name()}."
            faults.error(metric.where, f"the plan has no answers to read. {advice}")
    for key in _MODEL_KEYS if kinds and "model" not in kinds else ():
        if getattr(agent, key):
            advice = "Put it under agent.http." if key == "stream" and agent.http else "Remove it."
            faults.error(where("agent", key), f"agent.{key} is only for a `model` agent. {advice}")
    if plan.settings.output.format == "text" and plan.required:
        faults.error(where("output", "required"), "a text answer has no fields. Remove output.required.")


def _check_templates(plan: Plan, faults: Faults) -> None:
    for keys in (("user",), ("http", "headers"), ("http", "body")):
        try:
            RowTemplate(dig(plan.front.values, ("agent", *keys)), environ={} if "http" in keys else None)
        except ValueError as error:
            faults.error(plan.front.where("agent", *keys), str(error))


def _check_steps(plan: Plan, faults: Faults) -> None:
    agent, prompt, where = plan.settings.agent, plan.prompt.settings, plan.front.where
    try:
        plan_tools(agent.tools)
    except ValueError as error:
        faults.error(where("agent", "tools"), str(error))
    if agent.trace and agent.model:
        faults.error(where("agent", "trace"), "a `model` agent's calls are seen without `trace`. Remove it.")
    for rule in plan.prompt.rules if agent.kinds and not (agent.tools or agent.trace) else ():
        if rule.check and (rule.check.reads("calls") or rule.check.reads("tools")):
            advice = "Give it `tools`." if agent.model else "Have it report them, and set agent.trace."
            faults.warn(rule.where, f"this Check reads tool calls, and the agent will show none. {advice}")
    if prompt.arguments and prompt.max_calls > 1 and plan.calls_agent and not plan.leads_dialogue:
        faults.warn(
            where("evaluator", "prompt"),
            "the evaluator will lead no dialogue. That needs `mode: agent`, and a judged rule or a rubric.",
        )


def _check_evaluator(plan: Plan, faults: Faults) -> None:
    evaluator, where = plan.settings.evaluator, plan.front.where("evaluator")
    if plan.calls_evaluator and not _is_given(plan, "evaluator", "model"):
        faults.error(
            where, "the prompt has a judged rule, a rubric or an Output schema. Add evaluator.model."
        )
    if evaluator.recorded and plan.calls_agent:
        faults.error(
            where, "recorded verdicts judged other answers. Make the agent `recorded`, or remove it."
        )
    if evaluator.model and not plan.has_verdicts and (plan.prompt.file or not evaluator.prompt):
        faults.warn(
            where, "there is no judged rule, rubric or Output schema, so the evaluator is not called."
        )


def _check_rules(plan: Plan, faults: Faults) -> None:
    read = [(plan.front.where("output", "l1"), keys) for keys in plan.l1_paths.values()]
    for rule in plan.prompt.rules:
        paths = rule.check.paths_in("verdict") if rule.check else []
        read += [(rule.where, path[1 : path.index(EACH) if EACH in path else None]) for path in paths]
    is_open = plan.settings.evaluator.recorded and not plan.prompt.output_schema
    for where, keys in () if is_open else read:
        try:
            check_verdict_path(keys, plan.prompt)
        except ValueError as error:
            faults.error(where, str(error))


def _check_address(plan: Plan, role: Role, faults: Faults) -> None:
    connection, where = plan.connection(role), plan.front.where
    if connection.provider == "compatible" and not _is_given(plan, role, "base_url"):
        faults.error(
            where(role, "model"), f"a compatible/ model needs {role}.base_url, the server's address."
        )
    if connection.provider == "local" and connection.base_url:
        faults.error(
            where(role, "base_url"), "a local/ model runs in this process. For a server, use compatible/."
        )
