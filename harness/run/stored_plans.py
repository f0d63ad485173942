"""The plans that a stored run may be resumed with, or scored under."""

import copy
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.language import msg
from harness.core.secrets import is_redacted
from harness.core.text import shown
from harness.core.values import Keys, dig, split_path
from harness.plan.load import Overrides, load_plan
from harness.plan.plan import ROLES, Plan
from harness.plan.source import KEY, PlanSource, keys_of, members_in, name_in, put
from harness.run.ingest import DatasetDigest
from harness.run.preflight import DatasetCheck, checked_cases
from harness.store.experiments import experiment_of
from harness.store.redaction import redacted_keys, without_secrets
from harness.store.results import shapes_of
from harness.store.store import Store
from harness.store.usage import roles_with_replies

_OF_THE_RUN = ("budget", "concurrency", "max_unmeasured", "cluster")
_OF_THE_CONNECTION = (
    "base_url",
    "api_key_env",
    "headers",
    "timeout",
    "retries",
    "ca_file",
    "stream",
    "price",
    "rpm",
    "tpm",
    "http.headers",
)
_WHO_ANSWERS = ("model", "params", "http", "command", "python")
_ONLY_BY_HAND = ("params", "http.url")


def resumed_source(store: Store, overrides: Mapping[str, Any]) -> PlanSource:
    source = store.plan_source
    answered = {tuple(role.split(".", 2)) for role in roles_with_replies(store, load_plan(source, Faults()))}
    with suppress(BadInput):
        source = _with_new_members(source, PlanSource.read(source.path), answered)
    keys = source.unexpanded().values
    roles: list[Keys] = [*((role,) for role in (*ROLES, "embedder")), *members_in(keys)]
    # A panel's members take keys from the evaluator.
    used = [role for role in roles if any(each[: len(role)] == role for each in answered)]
    editable: list[Keys] = [(key,) for key in _OF_THE_RUN]
    owners = {role: role in used for role in roles}
    for name in {name for role in roles if (name := name_in(keys, role))}:
        owners[KEY, name] = any(name_in(keys, role) == name for role in used)
    for owner, is_used in owners.items():
        editable += [
            (*owner, *split_path(key)) for key in (*_OF_THE_CONNECTION, *(() if is_used else _WHO_ANSWERS))
        ]
    hidden = list(redacted_keys(source.front_matter().values))
    settable = [
        *editable,
        *hidden,
        ("functions", "timeout"),
        *((*role, *split_path(key)) for role in roles for key in _ONLY_BY_HAND),
    ]
    for key in overrides:
        if not any(keys_of(key, keys)[: len(allowed)] == allowed for allowed in settable):
            raise BadInput.at(f"--set {key}", "this would mix two versions in one run. Start a new run.")
    with suppress(BadInput):  # the plan may have moved, or be in the middle of an edit
        source = _with_edits(source, PlanSource.read(source.path), editable)
    source = source.overridden(overrides)
    for path in redacted_keys(source.front_matter().values):
        key = ".".join(path)
        raise BadInput.at(key, "a run stores no secret. Give it again: --set {key}=VALUE", key)
    return source


def _with_new_members(stored: PlanSource, live: PlanSource, answered: set[Keys]) -> PlanSource:
    """A member is named after its model, so one whose model is corrected has a new name."""
    old, new = members_in(stored.values), members_in(live.values)
    if not old or len(old) != len(new):
        return stored
    panel = {}
    for was, now in zip(old, new, strict=True):
        is_replaced = was not in (*answered, *new) and now not in old
        panel[(now if is_replaced else was)[-1]] = (
            dig(live.values, now) if is_replaced else dig(stored.values, was)
        )
    evaluator = stored.values["evaluator"] | {"panel": panel}
    return stored.model_copy(update={"values": stored.values | {"evaluator": evaluator}})


def _with_edits(stored: PlanSource, live: PlanSource, editable: list[Keys]) -> PlanSource:
    values, overrides = copy.deepcopy(stored.values), dict(stored.overrides)
    if isinstance(added := live.values.get(KEY), dict):  # a role may now name a model that is new
        values[KEY] = added | values.get(KEY, {})
    comparable = without_secrets(live).values
    gone = set(members_in(stored.values)) - set(members_in(live.values))
    edited = [k for k in editable if dig(comparable, k) != dig(stored.values, k) and k[:3] not in gone]
    for keys in [*edited, *redacted_keys(stored.values)]:
        parent, value = dig(values, keys[:-1]), dig(live.values, keys)
        if keys not in edited and not _is_in_the_same_list(stored.values, live.values, keys):
            continue
        if isinstance(parent, dict | list) and value is not None:
            put(parent, keys[-1], value)
        elif isinstance(parent, dict) and keys in edited:
            parent.pop(keys[-1], None)
    for keys in edited:  # an edit is later than the `--set` that the run began with
        overrides = {
            key: value
            for key, value in overrides.items()
            if key in stored.varied or keys_of(key, values)[: len(keys)] != keys
        }
    return stored.model_copy(update={"values": values, "overrides": overrides})


def _is_in_the_same_list(stored: Any, live: Any, keys: Keys) -> bool:
    """In a list that has changed, the secret at that place may be another server's."""

    def is_alike(old: Any, new: Any) -> bool:
        if isinstance(old, dict) and isinstance(new, dict):
            return old.keys() == new.keys() and all(is_alike(old[key], new[key]) for key in old)
        if isinstance(old, list) and isinstance(new, list):
            return len(old) == len(new) and all(map(is_alike, old, new))
        return is_redacted(old) or bool(old == new)

    paths = (keys[:length] for length in range(len(keys)))
    return all(is_alike(old, dig(live, path)) for path in paths if isinstance(old := dig(stored, path), list))


def rescoring_plans(store: Store, own: Plan, given: Plan, faults: Faults) -> tuple[Plan, Plan]:
    """The plan that made the run, and the one to score it under. Raises BadInput."""
    if given.source.edition != own.source.edition:  # its verdicts answer the prompt as it was then read
        as_then = load_plan(
            given.source.model_copy(update={"edition": own.source.edition}), trial := Faults()
        )
        if given.prompt.whens and not (trial.errors or as_then.prompt.whens):
            faults.warn(
                given.front.where("evaluator", "prompt"),
                "this run is older than When, so each part is applied to every row. "
                "To apply When to its answers, run the plan with --answers-from.",
            )
        if not trial.errors and any(part.weight != 1 for part in given.prompt.parts):
            faults.warn(
                given.front.where("evaluator", "prompt"),
                "this run is older than Weight, so each part counts alike. "
                "To weigh its answers, run the plan with --answers-from.",
            )
        given = given if trial.errors else as_then
    command = f"harness run {shown(given.source.path)}"
    if own.calls_agent:
        command += f" --answers-from {shown((given.source.varied and experiment_of(store)) or store.folder)}"
    is_asked_alike = own.prompt.judged_hash == given.prompt.judged_hash and (
        own.prompt.checklists or not given.prompt.checklists
    )
    if given.calls_evaluator and not (own.has_verdicts and is_asked_alike):
        faults.error(
            given.front.where("evaluator", "prompt"),
            "the judged part of the prompt changed, so the stored verdicts do not answer it. "
            "To judge the stored answers again, calling only the evaluator: {command}",
            command,
        )
    elif any(given.connection(role).recorded != own.connection(role).recorded for role in ROLES):
        faults.error(
            given.front.where(), "`recorded` is not as the run had it. Start a new run: {command}", command
        )
    check = DatasetCheck(given, faults, shapes_of(store, own, given))
    for stored in store.cases():
        check.add(stored.case)
    check.finish()
    faults.raise_errors()
    if _has_other_cases(given, store):
        faults.warn(
            given.front.where("dataset"),
            "the dataset has changed, and this is a report of the old cases. For the new ones: {command}",
            command,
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


def with_judgements(plan: Plan, folder: Path) -> Plan:
    if not plan.prompt.judged_names:
        problem = msg("this run's evaluator prompt has no rubric, and no rule without a Check")
        raise BadInput.at(shown(folder), "{problem}, so there is no judgement to measure.", problem)
    return plan


def callable_plan(store: Store, overrides: Overrides) -> Plan:
    """As for `resume`: the stored plan, with today's address, key and budget."""
    faults = Faults()
    plan = load_plan(resumed_source(store, overrides or {}), faults)
    faults.raise_errors()
    return plan


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except RunStopped as stopped:
        raise RunStopped(
            msg("{problem} What was judged is kept: the same command goes on from there.", stopped)
        ) from None
