"""The Metrics table of a plan, held against the evaluator prompt."""

import re
from collections.abc import Sequence

from harness.core.errors import Faults, suggestion
from harness.core.text import fold
from harness.core.values import Field, Keys
from harness.metrics.metric import MEASURES, ROW_QUANTITIES, Bound, Metric, parse_measure
from harness.plan.markdown import Place, Row, Section, TableFormat, plain
from harness.plan.prompts import EvaluatorPrompt, Schema
from harness.plan.settings import Settings

METRIC_HEADINGS = ("metrics", "metric", "指标", "评测指标", "指標")
_METRICS = TableFormat(
    title="Metrics",
    headings=METRIC_HEADINGS,
    columns={
        "metric": ("metric", "metrics", "name", "指标", "名称", "指標"),
        "measure": ("measure", "度量"),
        "target": ("target", "threshold", "goal", "目标", "目标值", "阈值", "目標"),
    },
    needed=("measure",),
    telltale=("measure",),
)
_L1_NAMES = {
    "format_compliance": {"en": "Format compliance", "zh": "格式合规率"},
    "field_completeness": {"en": "Field completeness", "zh": "字段完整率"},
}


def read_metrics(sections: Sequence[Section], place: Place, faults: Faults) -> list[Metric]:
    metrics: dict[str, Metric] = {}
    for row in _METRICS.rows(sections, place, faults):
        if metric := _metric(row, place(row.number), faults):
            if twin := metrics.get(fold(metric.name)):
                faults.error(
                    metric.where, f'a metric "{metric.name}" is already at {twin.where}. Rename one.'
                )
            metrics[fold(metric.name)] = metric
    return list(metrics.values())


def _metric(row: Row, where: str, faults: Faults) -> Metric | None:
    text, target = re.sub(r"\\(?=[][])", "", plain(row.cells["measure"])), None
    try:
        target = Bound.parse(plain(row.cells["target"]))
    except ValueError as error:
        faults.error(where, str(error))
    try:
        parsed = parse_measure(text)
    except ValueError as error:
        faults.error(where, str(error))
        return None
    if target and MEASURES[parsed["measure"]].is_rate and not 0 <= target.limit <= 1:
        faults.error(where, f"a rate lies between 0 and 100%. Did you mean {target.text.rstrip('%')}%?")
    return Metric(name=plain(row.cells["metric"]) or text, text=text, where=where, target=target, **parsed)


def with_l1(metrics: Sequence[Metric], settings: Settings, language: str, where: str) -> list[Metric]:
    """L1 comes first, and must be 100% unless the plan says otherwise or nothing can measure it."""
    l1 = []
    for measure, names in _L1_NAMES.items():
        is_measurable = settings.agent.kinds or getattr(settings.output.l1, measure)
        default = Metric(name=names[language], text=f"{measure}()", where=where, measure=measure)
        for metric in [m for m in metrics if m.measure == measure] or [default]:
            target = metric.target or (Bound.parse(">= 100%") if is_measurable else None)
            l1.append(metric.model_copy(update={"target": target}))
    return l1 + sorted((m for m in metrics if m.measure not in _L1_NAMES), key=lambda m: m.signature.level)


def resolved(metric: Metric, prompt: EvaluatorPrompt, settings: Settings) -> Metric:
    """Settles what the metric's names stand for. Raises ValueError."""
    marks = [rule.name for rule in prompt.rules] + [rubric.name for rubric in prompt.rubrics]
    is_open = settings.evaluator.recorded is not None and not prompt.output_schema
    fields = _field_names(prompt.output_schema or {})
    if metric.subject is not None and metric.subject not in (*fields, *ROW_QUANTITIES):
        spelling = {fold(mark): mark for mark in marks}.get(fold(metric.subject), metric.subject)
        metric = metric.model_copy(update={"subject": spelling})
    if metric.subject is not None and metric.subject not in marks:
        is_quantity = metric.subject in ROW_QUANTITIES and metric.measure not in ("judge", "rate")
        if is_quantity and metric.subject in fields:
            raise ValueError(
                f'"{metric.subject}" is both the row\'s own and a field of the verdict. '
                f"Write verdict.{metric.subject}, or rename that field."
            )
        if not is_quantity:
            field = Field.parse(metric.subject, "verdict", ("verdict",))
            if not is_open and not _is_in_verdict(field.keys, prompt):
                hint = suggestion(metric.subject, [*marks, *fields, *ROW_QUANTITIES])
                raise ValueError(f'there is no rule, rubric or verdict field "{metric.subject}".{hint}')
            return metric.model_copy(update={"subject": None, "field": field})
    if metric.subject is not None:
        _check_subject(metric, prompt)
    for side in (metric.field, metric.truth):
        if side and side.root == "verdict" and not is_open:
            check_verdict_path(side.keys, prompt)
    return metric


def _check_subject(metric: Metric, prompt: EvaluatorPrompt) -> None:
    rubric = next((rubric for rubric in prompt.rubrics if rubric.name == metric.subject), None)
    if metric.measure == "judge" and not rubric:
        raise ValueError(f'"{metric.subject}" is a rule, not a rubric. Write rate({metric.subject}).')
    if rubric and metric.target and metric.measure != "rate":
        low, high = rubric.scale
        if metric.target.text.endswith("%") or not low <= metric.target.limit <= high:
            raise ValueError(
                f'"{rubric.name}" is scored from {low} to {high}, so give a target on that scale. '
                f"For the share of rows that pass, write rate({rubric.name})."
            )
    if metric.measure == "rate" and rubric and rubric.pass_level is None:
        raise ValueError(
            f'the rubric "{rubric.name}" has no `Pass:` line. Add one, or write judge({rubric.name}).'
        )


def check_verdict_path(keys: Keys, prompt: EvaluatorPrompt) -> None:
    if not _is_in_verdict(keys, prompt):
        hint = suggestion(".".join(keys), _field_names(prompt.output_schema or {}))
        raise ValueError(
            f'the verdict has no field "{".".join(keys)}".{hint or " Add it to the Output schema."}'
        )


def _is_in_verdict(keys: Keys, prompt: EvaluatorPrompt) -> bool:
    own = [*prompt.judged_names, "reason", prompt.settings.errors]
    name = ".".join(keys)
    return prompt.needs_verdict and (
        not keys or name in own or name in _field_names(prompt.output_schema or {})
    )


def _field_names(schema: Schema) -> list[str]:
    names = []
    for key, inner in schema.get("properties", {}).items():
        names += [
            key,
            *(f"{key}.{name}" for name in (_field_names(inner) if isinstance(inner, dict) else ())),
        ]
    return names
