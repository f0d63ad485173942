"""What differs between two runs, apart from their results."""

from collections.abc import Iterator
from difflib import unified_diff

from harness.analysis.comparison import Difference
from harness.core.run_facts import RunFacts
from harness.core.strict_json import to_json
from harness.plan.plan import Plan, Role

_WHO_ANSWERS = {
    "model",
    "base_url",
    "params",
    "user",
    "http",
    "command",
    "python",
    "recorded",
    "tools",
    "max_steps",
}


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
    if facts_a.dataset_hash != facts_b.dataset_hash:
        old, new = (_name(facts.dataset, None, facts.dataset_hash) for facts in (facts_a, facts_b))
        yield Difference(what="dataset", a=old, b=new)


def is_evaluator_changed(a: Plan, b: Plan) -> bool:
    """Checks are computed again for both runs, so only the judged part counts."""
    is_same = _identity(a, "evaluator") == _identity(b, "evaluator")
    return b.has_verdicts and not (is_same and a.prompt.judged_hash == b.prompt.judged_hash)


def _identity(plan: Plan, role: Role) -> str:
    settings = plan.connection(role).model_dump(include=_WHO_ANSWERS, exclude_defaults=True)
    named = (
        value if isinstance(value, str) else f"{key} {to_json(value)}" for key, value in settings.items()
    )
    return ", ".join(named) or "-"


def _name(file: str, version: str | None, content_hash: str) -> str:
    name = file.replace("\\", "/").rpartition("/")[2]
    return f"{name} ({f'v{version}, ' if version else ''}{content_hash[:8]})"


def _diff(old: str, new: str) -> str:
    return "\n".join(list(unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm=""))[2:])
