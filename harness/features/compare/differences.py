"""What was not the same in two runs, beside their answers."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Any

from harness.core.strict_json import to_json
from harness.features.compare.comparison import Difference
from harness.plan.judges import PANEL
from harness.plan.plan import Plan, Role
from harness.plan.settings import EvaluatorSettings
from harness.store.store import RunFacts

_WHO_ANSWERS = {"model", "base_url", "params", "user", "recorded", "tools", "max_steps"}
_SCORING = {"output", "pass_score", "max_unmeasured"}


def differences(a: Plan, b: Plan, facts_a: RunFacts, facts_b: RunFacts) -> Iterator[Difference]:
    if _identity(a, "agent") != _identity(b, "agent"):
        yield Difference(what="agent", a=_identity(a, "agent"), b=_identity(b, "agent"))
    texts = [plan.agent_prompt.text if plan.agent_prompt else "" for plan in (a, b)]
    if texts[0] != texts[1]:
        old, new = (_name(p.file, p.version, p.hash) if (p := plan.agent_prompt) else "-" for plan in (a, b))
        yield Difference(what="agent_prompt", a=old, b=new, diff=_diff(*texts))
    if _identity(a, "evaluator") != _identity(b, "evaluator"):
        yield Difference(what="evaluator", a=_identity(a, "evaluator"), b=_identity(b, "evaluator"))
    if a.prompt.hash != b.prompt.hash:
        old, new = (
            _name(p.file, p.settings.version, p.hash) if p.file else "-" for p in (a.prompt, b.prompt)
        )
        yield Difference(what="evaluator_prompt", a=old, b=new, diff=_diff(a.prompt.text, b.prompt.text))
    if a.calls_evaluator and b.calls_evaluator and a.prompt.edition != b.prompt.edition:
        yield Difference(what="wording", a=str(a.prompt.edition), b=str(b.prompt.edition))
    if facts_a.dataset_hash != facts_b.dataset_hash:
        old, new = (_name(facts.dataset, None, facts.dataset_hash) for facts in (facts_a, facts_b))
        yield Difference(what="dataset", a=old, b=new)
    if a.settings.repeats != b.settings.repeats:
        yield Difference(what="repeats", a=str(a.settings.repeats), b=str(b.settings.repeats))
    before, after = _targets(a), _targets(b)
    for measure in before | after:
        if before.get(measure) != after.get(measure):
            yield Difference(what="target", a=before.get(measure, "-"), b=after.get(measure, "-"))
    old, new = (_named(_scoring(plan)) for plan in (a, b))
    if old != new:
        yield Difference(what="scoring", a=old, b=new)


def _scoring(plan: Plan) -> dict[str, Any]:
    keys = plan.settings.model_dump(include=_SCORING, exclude_defaults=True)
    keys |= {"functions": _name(code.file, None, code.hash)} if (code := plan.source.code) else {}
    return keys | ({"embedder": plan.connection("embedder").model} if plan.calls_embedder else {})


def _targets(plan: Plan) -> dict[str, str]:
    """By measure, which outlives a change of its metric's name."""
    targets: dict[str, str] = {}
    for metric in plan.metrics:
        if metric.target:
            targets[metric.text] = f"{targets.get(metric.text, metric.text)} {metric.target.text}"
    return targets


def is_evaluator_changed(a: Plan, b: Plan) -> bool:
    """Checks are computed again for both runs, so only the judged part counts."""
    is_same = _identity(a, "evaluator") == _identity(b, "evaluator")
    return b.has_verdicts and not (is_same and a.prompt.judged_hash == b.prompt.judged_hash)


def _identity(plan: Plan, role: Role) -> str:
    connection = plan.connection(role)
    of_its_kind = {kind.key} if (kind := plan.agent_kind) else set()
    settings = connection.model_dump(include=_WHO_ANSWERS | of_its_kind, exclude_defaults=True)
    if isinstance(connection, EvaluatorSettings):
        panel = sorted(_identity(plan, PANEL + name) for name in connection.panel)
        settings = {"panel": panel} if panel else settings
        settings |= connection.model_dump(include={"samples", "scores"}, exclude_defaults=True)
    return _named(settings)


def _named(settings: dict[str, Any]) -> str:
    named = (
        value if isinstance(value, str) else f"{key} {to_json(value)}" for key, value in settings.items()
    )
    return ", ".join(named) or "-"


def _name(file: str, version: str | None, content_hash: str) -> str:
    name = file.replace("\\", "/").rpartition("/")[2]
    return f"{name} ({f'v{version}, ' if version else ''}{content_hash[:8]})"


def _diff(old: str, new: str) -> str:
    return "\n".join(list(unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm=""))[2:])
