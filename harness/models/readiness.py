"""What can be known of a model without calling it."""

from collections.abc import Callable, Iterable

from harness.core.calls import Usage
from harness.core.errors import BadInput, Faults
from harness.models.batches import is_batched
from harness.models.connect import model_id
from harness.models.embedded.server import missing_extra
from harness.models.endpoint import Unset, address, api_key, trust
from harness.models.prices import cost_of
from harness.plan.plan import Plan, Role

_SET_ELSEWHERE = {
    "model": "model",
    "stream": "stream",
    **dict.fromkeys(("messages", "input", "system", "instructions"), "prompt"),
}


def require_model(plan: Plan, role: Role, faults: Faults) -> None:
    if not plan.connection(role).model:
        faults.error(
            plan.front.where(), f"this needs a model. Add {role}.model to the plan, such as `judge`."
        )
    check_model(plan, role, faults, for_run=True)


def check_model(plan: Plan, role: Role, faults: Faults, *, for_run: bool) -> None:
    """What this machine still lacks is a warning, unless the model is about to be called."""
    connection, where = plan.connection(role), plan.front.where
    if not connection.model or not plan.calls(role):
        return
    lacking = faults.error if for_run else faults.warn
    if connection.provider == "local" and (advice := missing_extra()):
        lacking(where(role, "model"), advice)
    for read in _readers(plan, role):
        try:
            read(plan, role)
        except Unset as unset:
            lacking(unset.faults[0].where, unset.faults[0].message)
        except BadInput as bad:
            faults.add(bad)
    for key, place in _SET_ELSEWHERE.items():
        if key in connection.params:
            faults.error(where(role, "params", key), f"{role}.params cannot set {key}. Use {role}.{place}.")
    if plan.settings.budget is not None and cost_of(connection, Usage()) is None:
        faults.error(
            where("budget"),
            f"a budget needs a price, and none is known for {connection.model}. "
            f"Add {role}.price: {{input: 1, output: 5}}, with its own USD a million tokens.",
        )


def check_batch(plan: Plan, called: Iterable[Role], faults: Faults) -> None:
    if not plan.settings.batch:
        return
    where = plan.front.where("batch")
    if not any(is_batched(plan, role) for role in called):
        faults.error(
            where,
            "there is nothing to batch: only calls to openai/ and anthropic/ models can go in one. "
            "Use such a model, or run without `batch`.",
        )
    elif plan.calls_evaluator and plan.prompt.settings.mode != "direct":
        faults.error(
            where,
            "a batch needs an evaluator in direct mode, as each tool turn would be a batch of its own. "
            "Put `mode: direct` in the front matter of the evaluator's prompt, or run without `batch`.",
        )
    if not (plan.calls_agent and is_batched(plan, "agent")):
        return
    if plan.settings.cluster:
        faults.error(where, "the agent's calls can go in a batch or to a cluster, not both. Remove one.")
    for metric in plan.metrics:
        if metric.subject == "latency":
            faults.warn(metric.where, "a batch has no latency, so this is null, and meets no target.")


def _readers(plan: Plan, role: Role) -> list[Callable[[Plan, Role], object]]:
    connection = plan.connection(role)
    if connection.provider == "local":
        return [model_id]
    if connection.provider == "compatible" and not connection.base_url:  # a fault of the plan itself
        return [api_key, trust]
    return [address, api_key, trust]
