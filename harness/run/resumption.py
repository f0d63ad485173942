"""The plan that a run resumes with: the stored one, and the few edits that cannot mix two versions."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from harness.core.errors import BadInput
from harness.core.fields import Keys, dig, split_path
from harness.plan.named_models import KEY, name_in
from harness.plan.plan import ROLES
from harness.plan.source import PlanSource
from harness.store.redaction import redacted_keys, without_secrets
from harness.store.store import Store
from harness.store.usage import has_replies

_OF_THE_RUN = ("budget", "concurrency", "max_unmeasured", "cluster")
_HOW_TO_REACH = (
    "base_url",
    "api_key_env",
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
    editable = [(key,) for key in _OF_THE_RUN] + [(r, *split_path(k)) for r in ROLES for k in _HOW_TO_REACH]
    editable += [(role, key) for role in ROLES if not has_replies(store, role) for key in _WHO_ANSWERS]
    keys = source.unexpanded().values
    for name in {name for role in ROLES if (name := name_in(keys, role))}:
        is_unused = not any(name_in(keys, role) == name and has_replies(store, role) for role in ROLES)
        editable += [(KEY, name, key) for key in (*_HOW_TO_REACH, *(_WHO_ANSWERS if is_unused else ()))]
    hidden = list(redacted_keys(source.front_matter().values))
    settable = [*editable, *hidden, *((role, *split_path(key)) for role in ROLES for key in _ONLY_BY_HAND)]
    for key in overrides:
        if not any(split_path(key)[: len(allowed)] == allowed for allowed in settable):
            raise BadInput.at(f"--set {key}", "this would mix two versions in one run. Start a new run.")
    with suppress(BadInput):  # the plan may have moved, or be in the middle of an edit
        source = _with_edits(source, PlanSource.read(source.path), editable)
    source = source.overridden(overrides)
    for path in redacted_keys(source.front_matter().values):
        key = ".".join(path)
        raise BadInput.at(key, f"a run stores no secret. Give it again: --set {key}=VALUE")
    return source


def _with_edits(stored: PlanSource, live: PlanSource, editable: list[Keys]) -> PlanSource:
    values, overrides = copy.deepcopy(stored.values), dict(stored.overrides)
    if isinstance(added := live.values.get(KEY), dict):  # a role may now name a model that is new
        values[KEY] = added | values.get(KEY, {})
    comparable = without_secrets(live).values
    edited = [keys for keys in editable if dig(comparable, keys) != dig(stored.values, keys)]
    for keys in [*edited, *redacted_keys(stored.values)]:
        parent, value = dig(values, keys[:-1]), dig(live.values, keys)
        if isinstance(parent, dict) and value is not None:
            parent[keys[-1]] = value
        elif isinstance(parent, dict) and keys in edited:
            parent.pop(keys[-1], None)
    for keys in edited:  # an edit is later than the `--set` that the run began with
        overrides = {key: value for key, value in overrides.items() if split_path(key)[: len(keys)] != keys}
    return stored.model_copy(update={"values": values, "overrides": overrides})
