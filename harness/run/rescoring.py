"""Whether a run's stored replies can be scored under another plan."""

from collections import deque
from typing import Any

from harness.core.errors import Faults
from harness.plan.files import shown
from harness.plan.plan import ROLES, Plan
from harness.run.ingest import DatasetDigest
from harness.run.preflight import checked_cases
from harness.run.survey import CaseSurvey
from harness.store.store import Store


def rescoring_plans(store: Store, own: Plan, given: Plan, faults: Faults) -> tuple[Plan, Plan]:
    """The plan that made the run, and the one to score it under. Raises BadInput."""
    command = f"harness run {shown(given.source.path)}"
    if own.calls_agent:
        command += f" --answers-from {shown(store.folder)}"
    if given.calls_evaluator and (not own.has_verdicts or own.prompt.judged_hash != given.prompt.judged_hash):
        faults.error(
            given.front.where("evaluator", "prompt"),
            "the judged part of the prompt changed, so the stored verdicts do not answer it. "
            f"To judge the stored answers again, calling only the evaluator: {command}",
        )
    elif any(given.connection(role).recorded != own.connection(role).recorded for role in ROLES):
        faults.error(given.front.where(), f"`recorded` is not as the run had it. Start a new run: {command}")
    survey = CaseSurvey(given, faults)
    for stored in store.cases():
        survey.add(stored.case)
    survey.finish()
    faults.raise_errors()
    if _has_other_cases(given, store):
        faults.warn(
            given.front.where("dataset"),
            f"the dataset has changed, and this is a report of the old cases. For the new ones: {command}",
        )
    return own, _with_parties_of(own, given)


def _has_other_cases(plan: Plan, store: Store) -> bool:
    digest = DatasetDigest()
    deque(digest.through(checked_cases(plan, Faults())), maxlen=0)
    return bool(digest.kept) and digest.hash != store.facts.dataset_hash


def _with_parties_of(own: Plan, given: Plan) -> Plan:
    """A report names the models and prompt that gave the replies, whatever the plan names today."""
    evaluator = own.settings.evaluator.model_copy(update={"prompt": given.settings.evaluator.prompt})
    made = {"agent": own.settings.agent, "evaluator": evaluator, "repeats": own.settings.repeats}
    fields: dict[str, Any] = {name: getattr(given, name) for name in Plan.model_fields}
    fields.update(settings=given.settings.model_copy(update=made), agent_prompt=own.agent_prompt)
    return Plan(**fields)  # a copy would keep the cached properties
