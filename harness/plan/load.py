"""A plan's source becomes a Plan. Every fault is collected on the way."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from harness.agents.kinds import KINDS
from harness.agents.templates import RowTemplate
from harness.agents.tools import plan_tools
from harness.checks.syntax import AGENT_PROMPT, EACH, Check, parse_check
from harness.core.errors import BadInput, Faults
from harness.core.language import joined, msg, speak
from harness.core.text import fold
from harness.core.values import Field, dig, distinct
from harness.metrics.metric import Metric
from harness.models.providers import provider_of
from harness.plan.body import PlanFacts, checks_of
from harness.plan.field_names import read_field_names
from harness.plan.front_matter import Files, FrontMatter
from harness.plan.markdown import Section, TableFormat, plain, read_sections
from harness.plan.metric_table import METRIC_HEADINGS, check_verdict_path, read_metrics, resolved, with_l1
from harness.plan.plan import ROLES, Plan, Role
from harness.plan.prompts import AgentPrompt, EvaluatorPrompt, read_agent_prompt, read_evaluator_prompt
from harness.plan.requirements import read_requirements
from harness.plan.rules import Rule
from harness.plan.settings import Settings
from harness.plan.source import Code, PlanSource


def check_coherence(plan: Plan, faults: Faults) -> None:
    if not _is_given(plan, "dataset"):
        faults.error(plan.front.where(), "the plan names no dataset. Add `dataset: PATH`.")
    _check_agent(plan, faults)
    _check_templates(plan, faults)
    _check_steps(plan, faults)
    _check_evaluator(plan, faults)
    _check_rules(plan, faults)
    if plan.source.varied or plan.settings.rank_by:
        from harness.plan.matrix import check_experiment

        check_experiment(plan, faults)
    _check_scorers(plan, faults)
    for role in distinct(["agent", *plan.judging_roles, *(["embedder"] if plan.settings.embedder else [])]):
        if (config := plan.config(role)).settings.model:
            provider_of(config.settings).check_keys(
                config, _is_given(plan, *role.split(".", 2), "base_url"), faults
            )


def _is_given(plan: Plan, *keys: str) -> bool:
    """True too of a key that was dropped for a fault of its own."""
    return dig(plan.front.values, keys) is not None


def _check_agent(plan: Plan, faults: Faults) -> None:
    agent, where = plan.settings.agent, plan.front.where
    kinds = [kind for kind in KINDS if _is_given(plan, "agent", kind)]
    if len(kinds) > 1 or not (kinds or _is_given(plan, "evaluator", "recorded")):
        has = msg("has {kinds}", joined(msg(" and "), kinds)) if kinds else msg("is not named")
        faults.error(where("agent"), "the agent {has}. Give exactly one of {kinds}.", has, ", ".join(KINDS))
    for metric in plan.metrics if not kinds and _is_given(plan, "evaluator", "recorded") else ():
        if metric.field and metric.field.root == "output":
            advice = msg("Add `agent`, or write verdict.{name}.", metric.field.name())
            faults.error(metric.where, "the plan has no answers to read. {advice}", advice)
    for other in [kind for kind in KINDS if kinds and kind not in kinds]:
        for key in filter(partial(getattr, agent), KINDS[other].own_keys):
            home = next((kind for kind in kinds if hasattr(getattr(agent, kind), key)), None)
            advice = msg("Put it under agent.{home}.", home) if home else msg("Remove it.")
            faults.error(
                where("agent", key), "agent.{key} is only for a `{other}` agent. {advice}", key, other, advice
            )
    if plan.settings.output.format == "text" and plan.required:
        faults.error(where("output", "required"), "a text answer has no fields. Remove output.required.")


def _check_templates(plan: Plan, faults: Faults) -> None:
    for kind in KINDS.values():
        for keys in (("agent", *key.split(".")) for key in kind.templates):
            try:
                RowTemplate(dig(plan.front.values, keys), environ={} if kind.reads_environment else None)
            except ValueError as error:
                faults.error(plan.front.where(*keys), str(error))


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
            advice = (
                msg("Give it `tools`.") if agent.model else msg("Have it report them, and set agent.trace.")
            )
            faults.warn(
                rule.where, "this Check reads tool calls, and the agent will show none. {advice}", advice
            )
    if prompt.arguments and prompt.max_calls > 1 and plan.calls_agent and not plan.leads_dialogue:
        faults.warn(
            where("evaluator", "prompt"),
            "the evaluator will lead no dialogue. That needs `mode: agent`, and a judged rule or a rubric.",
        )


def _check_evaluator(plan: Plan, faults: Faults) -> None:
    evaluator, where = plan.settings.evaluator, plan.front.where("evaluator")
    if plan.calls_evaluator and not (
        _is_given(plan, "evaluator", "model") or _is_given(plan, "evaluator", "panel")
    ):
        faults.error(
            where, "the prompt has a judged rule, a rubric or an Output schema. Add evaluator.model."
        )
    _check_judges(plan, faults)
    if evaluator.recorded and plan.calls_agent:
        faults.error(
            where, "recorded verdicts judged other answers. Make the agent `recorded`, or remove it."
        )
    if evaluator.model and not plan.has_verdicts and (plan.prompt.file or not evaluator.prompt):
        faults.warn(
            where, "there is no judged rule, rubric or Output schema, so the evaluator is not called."
        )


def _check_judges(plan: Plan, faults: Faults) -> None:
    evaluator, sees, where = (
        plan.settings.evaluator,
        plan.prompt.settings.sees,
        partial(plan.front.where, "evaluator"),
    )
    if dig(plan.front.values, ("evaluator", "panel")) == {}:
        faults.error(where("panel"), "the panel is empty. List its models, or remove it.")
    for name in evaluator.panel:
        if not _is_given(plan, "evaluator", "panel", name, "model"):
            faults.error(where("panel"), "a member of the panel has no `model`. Give it one.")
        elif any(_is_given(plan, "evaluator", "panel", name, key) for key in ("prompt", "recorded")):
            faults.error(where("panel"), "a panel's members are models, and share evaluator.prompt.")
    if evaluator.recorded and (evaluator.panel or evaluator.samples > 1):
        faults.error(where("recorded"), "recorded verdicts have no panel and no samples. Remove those keys.")
    for judge in {judge.member: judge for judge in plan.judges}.values() if evaluator.samples > 1 else ():
        if plan.connection(judge.role).params.get("temperature", 0 if judge.is_embedded else None) == 0:
            advice = msg("Set its params.temperature, or use `scores: expected`.")
            faults.warn(
                where("samples"),
                "at temperature 0, {member} gives one verdict each time. {advice}",
                judge.member,
                advice,
            )
    if "agent_prompt" in sees and not _is_given(plan, "agent", "prompt"):
        faults.error(where("prompt"), "`sees` lists agent_prompt, and the plan has no agent.prompt.")
    if plan.leads_dialogue and not {"input", "answer"} <= set(sees):
        faults.error(where("prompt"), "an evaluator that plays the user must see the input and the answer.")


def _check_rules(plan: Plan, faults: Faults) -> None:
    read = [(plan.front.where("output", "l1"), keys) for keys in plan.l1_paths.values()]
    for rule in plan.prompt.rules:
        paths = rule.check.paths_in("verdict") if rule.check else []
        read += [(rule.where, path[1 : path.index(EACH) if EACH in path else None]) for path in paths]
    lacks_prompt = AGENT_PROMPT in plan.prompt.names_read and not _is_given(plan, "agent", "prompt")
    for where, check in plan.prompt.checks if lacks_prompt else ():
        if check.reads(AGENT_PROMPT):
            faults.error(where, "this reads the agent's prompt, and the plan has no agent.prompt. Add it.")
    is_open = plan.settings.evaluator.recorded and not plan.prompt.output_schema
    for where, keys in () if is_open else read:
        try:
            check_verdict_path(keys, plan.prompt)
        except ValueError as error:
            faults.error(where, str(error))


def _check_scorers(plan: Plan, faults: Faults) -> None:
    for part in plan.prompt.parts:
        own = part.check if isinstance(part, Rule) else None
        if any(check.calls_scorer for check in checks_of(part) if check is not own):
            faults.error(
                part.where,
                "only the Check of a rule can call similarity() or the plan's functions. "
                "A When or a checklist cannot.",
            )
    if plan.settings.embedder and plan.settings.embedder.provider == "anthropic":
        faults.error(
            plan.front.where("embedder"), "Anthropic has no embedding model. Name another provider's."
        )


_GOAL_HEADINGS = ("goal", "goals", "目标", "评测目标", "目標")
_ERRORS = TableFormat(
    title="Errors",
    headings=("errors", "errorcodes", "错误分类", "错误码", "錯誤分類"),
    columns={
        "code": ("code", "error", "errorcode", "错误码", "代码", "錯誤碼"),
        "meaning": ("meaning", "description", "含义", "说明", "描述", "含義"),
    },
    needed=("code",),
)


def load_plan(source: PlanSource, faults: Faults, *, is_stored: bool = False) -> Plan:
    """With faults, the Plan is good only for finding further faults. Of a matrix, it is the first variant."""
    source = _variants(source)[0]
    front = source.front_matter()
    settings = front.validated(Settings, faults)
    files = Files(source.path.parent, source.files, is_closed=is_stored)
    sections = read_sections(source.body)
    speak(language := settings.language or _language(sections))
    title = next((s.title for s in sections[1:2] if s.level == 1), source.path.stem)
    goal = "\n".join(line.text for s in sections if s.is_called(*_GOAL_HEADINGS) for line in s.lines).strip()
    error_rows = _ERRORS.rows(sections, front.line, faults)
    errors = {plain(row.cells["code"]): row.cells["meaning"] for row in error_rows}
    names = _template_names(settings) | {"title": title, "goal": goal, "errors": errors}
    agent_prompt = _agent_prompt(front, settings, files, source.edition, faults)
    code = _code(source, front, settings, files)
    facts = PlanFacts(names, source.edition, language, agent_prompt, code.names if code else ())
    prompt = _evaluator_prompt(front, settings, files, facts, faults)
    metrics = _metrics(sections, front, settings, prompt, faults)
    meanings = settings.dataset.values if settings.dataset else {}
    plan = Plan(
        source=source.model_copy(update={"files": files.texts, "code": code}),
        front=front,
        settings=settings,
        title=title,
        goal=goal,
        language=language,
        metrics=tuple(with_l1(metrics, settings, language, front.where())),
        errors=errors,
        required=_required(front, settings, faults),
        field_names=read_field_names(sections, front.line, faults) if source.edition > 1 else {},
        requirements=read_requirements(sections, front.line, faults),
        prompt=(prompt or EvaluatorPrompt()).model_copy(update={"meanings": meanings}),
        agent_prompt=agent_prompt,
        recorded_ok=_recorded_ok(front, settings, faults),
    )
    check_coherence(plan, faults)
    return plan


def load_variants(source: PlanSource, faults: Faults) -> list[Plan]:
    """Without a matrix, the one plan."""
    return [load_plan(each, faults) for each in _variants(source)]


def _variants(source: PlanSource) -> list[PlanSource]:
    if not source.has_matrix:
        return [source]
    from harness.plan.matrix import variants

    return variants(source)


def _language(sections: Sequence[Section]) -> Literal["en", "zh"]:
    is_chinese = any(s.is_called(*METRIC_HEADINGS) and not fold(s.name).isascii() for s in sections)
    return "zh" if is_chinese else "en"


def _template_names(settings: Settings) -> dict[str, Any]:
    """No address or header, which may hold a secret."""
    return {
        "agent": settings.agent.model_dump(include={"name", "model"}),
        "agentId": settings.agent.tool_name,
        "evaluator": settings.evaluator.model_dump(include={"model"}),
        "output": settings.output.model_dump(mode="json", include={"required", "format"}),
        "pass_score": settings.pass_score,
    }


def _evaluator_prompt(
    front: FrontMatter, settings: Settings, files: Files, facts: PlanFacts, faults: Faults
) -> EvaluatorPrompt | None:
    """None where it cannot be read."""
    if not settings.evaluator.prompt:
        return EvaluatorPrompt()
    try:
        return read_evaluator_prompt(
            settings.evaluator.prompt, front.where("evaluator", "prompt"), files, facts, faults
        )
    except BadInput as bad:
        faults.add(bad)
        return None


def _code(source: PlanSource, front: FrontMatter, settings: Settings, files: Files) -> Code | None:
    """Raises BadInput, as without its names each Check that calls one would be blamed too."""
    if not settings.functions:
        return None
    if source.code and source.code.file == settings.functions.path:
        return source.code
    from harness.plan.code import read_code

    files.need_disk(settings.functions.path, front.where("functions"))
    return read_code(settings.functions.path, files.path(settings.functions.path), front.where("functions"))


def _agent_prompt(
    front: FrontMatter, settings: Settings, files: Files, edition: int, faults: Faults
) -> AgentPrompt | None:
    try:
        name = settings.agent.prompt
        return read_agent_prompt(name, front.where("agent", "prompt"), files, edition) if name else None
    except BadInput as bad:
        faults.add(bad)
        return None


def _metrics(
    sections: Sequence[Section],
    front: FrontMatter,
    settings: Settings,
    prompt: EvaluatorPrompt | None,
    faults: Faults,
) -> list[Metric]:
    metrics = []
    for metric in read_metrics(sections, front.line, faults):
        try:
            metrics.append(resolved(metric, prompt, settings) if prompt else metric)
        except ValueError as error:
            faults.error(metric.where, str(error))
    return metrics


def _required(front: FrontMatter, settings: Settings, faults: Faults) -> tuple[Field, ...]:
    try:
        return tuple(Field.parse(path, "output", ()) for path in settings.output.required)
    except ValueError as error:
        faults.error(front.where("output", "required"), "{problem}.", error)
        return ()


def _recorded_ok(front: FrontMatter, settings: Settings, faults: Faults) -> dict[Role, Check]:
    checks = {}
    for role in ROLES:
        recorded = getattr(settings, role).recorded
        try:
            if recorded and recorded.ok:
                checks[role] = parse_check(plain(recorded.ok), ("metadata",))
        except ValueError as error:
            faults.error(front.where(role, "recorded", "ok"), str(error))
    return checks


PathLike = str | os.PathLike[str]
Overrides = Mapping[str, Any] | None


def read_plan(path: PathLike, overrides: Overrides, faults: Faults) -> Plan:
    return load_plan(PlanSource.read(Path(path)).overridden(overrides or {}), faults)


def sound_plan(path: PathLike, overrides: Overrides) -> Plan:
    faults = Faults()
    plan = read_plan(path, overrides, faults)
    faults.raise_errors()
    return plan
