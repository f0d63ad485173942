"""A plan's source becomes a Plan. Every fault is collected on the way."""

from collections.abc import Sequence
from typing import Any, Literal

from harness.core.errors import BadInput, Faults
from harness.core.fields import Field
from harness.core.text import fold
from harness.plan.checks.syntax import Check, parse_check
from harness.plan.coherence import check_coherence
from harness.plan.files import Files
from harness.plan.front_matter import FrontMatter
from harness.plan.markdown import Section, TableFormat, plain, read_sections
from harness.plan.measures import Metric
from harness.plan.metric_table import METRIC_HEADINGS, read_metrics, resolved, with_l1
from harness.plan.plan import ROLES, Plan, Role
from harness.plan.prompts import AgentPrompt, EvaluatorPrompt, read_agent_prompt, read_evaluator_prompt
from harness.plan.requirements import read_requirements
from harness.plan.settings import Settings
from harness.plan.source import PlanSource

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


def load_plan(source: PlanSource, faults: Faults) -> Plan:
    """With faults, the Plan is good only for finding further faults."""
    front = source.front_matter()
    settings = front.validated(Settings, faults)
    files = Files(source.path.parent, source.files)
    sections = read_sections(source.body)
    language = settings.language or _language(sections)
    title = next((s.title for s in sections[1:2] if s.level == 1), source.path.stem)
    goal = "\n".join(line.text for s in sections if s.is_called(*_GOAL_HEADINGS) for line in s.lines).strip()
    error_rows = _ERRORS.rows(sections, front.line, faults)
    errors = {plain(row.cells["code"]): row.cells["meaning"] for row in error_rows}
    names = _template_names(settings) | {"title": title, "goal": goal, "errors": errors}
    prompt = _evaluator_prompt(front, settings, files, names, faults)
    metrics = _metrics(sections, front, settings, prompt, faults)
    agent_prompt = _agent_prompt(front, settings, files, faults)
    plan = Plan(
        source=source.model_copy(update={"files": files.texts}),
        front=front,
        settings=settings,
        title=title,
        goal=goal,
        language=language,
        metrics=tuple(with_l1(metrics, settings, language, front.where())),
        errors=errors,
        required=_required(front, settings, faults),
        requirements=read_requirements(sections, front.line, faults),
        prompt=prompt or EvaluatorPrompt(),
        agent_prompt=agent_prompt,
        recorded_ok=_recorded_ok(front, settings, faults),
    )
    check_coherence(plan, faults)
    return plan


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
    front: FrontMatter, settings: Settings, files: Files, names: dict[str, Any], faults: Faults
) -> EvaluatorPrompt | None:
    """None where it cannot be read."""
    if not settings.evaluator.prompt:
        return EvaluatorPrompt()
    try:
        return read_evaluator_prompt(
            settings.evaluator.prompt, front.where("evaluator", "prompt"), files, names, faults
        )
    except BadInput as bad:
        faults.add(bad)
        return None


def _agent_prompt(front: FrontMatter, settings: Settings, files: Files, faults: Faults) -> AgentPrompt | None:
    try:
        name = settings.agent.prompt
        return read_agent_prompt(name, front.where("agent", "prompt"), files) if name else None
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
        faults.error(front.where("output", "required"), f"{error}.")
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
