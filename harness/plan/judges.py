"""Who judges: the evaluator, or each member of its panel, each as often as `samples` says."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any

from harness.core.calls import SOLE_JUDGE
from harness.core.values import dig
from harness.models.providers import is_embedded
from harness.plan.settings import EvaluatorSettings

PANEL = "evaluator.panel."
"""With a member's name after it, that member's role."""

_NOT_A_MEMBERS = ("model", "prompt", "recorded", "panel", "samples", "scores")
_OF_ANY_MODEL = ("timeout", "retries")
_OF_ONE_SERVER = ("api_key_env", "headers", "ca_file")
_OF_ONE_MODEL = ("price", "rpm", "tpm")


@dataclass(frozen=True)
class Judge:
    name: str
    """Under which its verdicts are kept: its member's, and with samples, its number."""
    member: str
    role: str
    is_embedded: bool


def judges_of(evaluator: EvaluatorSettings) -> tuple[Judge, ...]:
    members = [(name, PANEL + name, keys) for name, keys in evaluator.panel.items()]
    return tuple(
        Judge(
            member if evaluator.samples == 1 else f"{member} #{number}",
            member,
            role,
            is_embedded(keys),
        )
        for member, role, keys in members or [(SOLE_JUDGE, "evaluator", evaluator)]
        for number in range(1, evaluator.samples + 1)
    )


def with_panel_by_name(values: dict[str, Any]) -> dict[str, Any]:
    """A panel is typed as a list. As a mapping, `--set` and `resume` reach each member's keys."""
    evaluator = values.get("evaluator")
    if not isinstance(evaluator, dict) or not isinstance(listed := evaluator.get("panel"), list):
        return values
    panel: dict[str, Any] = {}
    for given in listed:
        keys = dict(given) if isinstance(given, dict) else {"model": given}
        name = str(keys.pop("name", None) or keys.get("model") or "member").strip()
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        panel[next(each for each in names if each not in (*panel, SOLE_JUDGE))] = keys
    return values | {"evaluator": evaluator | {"panel": panel}}


def with_shared_keys(member: dict[str, Any], evaluator: dict[str, Any]) -> dict[str, Any]:
    """A member takes the keys beside `panel` that it lacks, but no API key for another server."""
    shared = {key: value for key, value in evaluator.items() if key not in _NOT_A_MEMBERS}
    has_own_server = "base_url" in member
    is_mixed = "base_url" not in evaluator and len(_providers(evaluator["panel"].values())) > 1
    unfit: Collection[str] = _OF_ONE_SERVER if has_own_server or is_mixed else ()
    if "model" in evaluator:
        is_alike = len(_providers([member, evaluator])) == 1 and not has_own_server
        unfit = _OF_ONE_MODEL if is_alike else shared.keys() - _OF_ANY_MODEL
    return {key: value for key, value in shared.items() if key not in unfit} | member


def without_shared_keys(evaluator: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in evaluator.items() if key in _NOT_A_MEMBERS}


def _providers(models: Iterable[Any]) -> set[str]:
    return {str(dig(keys, ("model",))).partition("/")[0].lower() for keys in models}
