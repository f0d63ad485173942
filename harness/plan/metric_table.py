"""The Metrics table of a plan, held against the evaluator prompt."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from harness.core.errors import Faults, suggestion
from harness.core.language import msg
from harness.core.text import fold
from harness.core.values import Field, Keys, as_number
from harness.metrics.measures import measures
from harness.metrics.metric import Bound, Metric, Scale, Signature
from harness.plan.markdown import Place, Row, Section, TableFormat, plain
from harness.plan.prompts import EvaluatorPrompt, Schema
from harness.plan.rules import Rule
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
ROW_QUANTITIES = ("score", "latency", "cost")
_CALL = re.compile(r"(\w+)\s*(?:[(（](.*)[)）])?")
_QUOTED = r""""[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|「[^」]*」"""
_ARGUMENT_PART = re.compile(rf"{_QUOTED}|[\[［【][^\]］】]*[\]］】]|.")
_KEYWORD = re.compile(r"([A-Za-z_]+)\s*[=＝]\s*(.*)")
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
                    metric.where,
                    'a metric "{name}" is already at {where}. Rename one.',
                    metric.name,
                    twin.where,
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
        parsed = _parsed(text)
    except ValueError as error:
        faults.error(where, str(error))
        return None
    if target and parsed["signature"].is_rate and not 0 <= target.limit <= 1:
        faults.error(where, "a rate lies between 0 and 100%. Did you mean {text}%?", target.text.rstrip("%"))
    return Metric(name=plain(row.cells["metric"]) or text, where=where, target=target, **parsed)


def with_l1(metrics: Sequence[Metric], settings: Settings, language: str, where: str) -> list[Metric]:
    """L1 comes first, and must be 100% unless the plan says otherwise or nothing can measure it."""
    l1 = []
    for measure, names in _L1_NAMES.items():
        is_measurable = settings.agent.kinds or getattr(settings.output.l1, measure)
        default = Metric(name=names[language], where=where, **_parsed(f"{measure}()"))
        for metric in [m for m in metrics if m.measure == measure] or [default]:
            target = metric.target or (Bound.parse(">= 100%") if is_measurable else None)
            l1.append(metric.model_copy(update={"target": target}))
    return l1 + sorted((m for m in metrics if m.measure not in _L1_NAMES), key=lambda m: m.signature.level)


def resolved(metric: Metric, prompt: EvaluatorPrompt, settings: Settings) -> Metric:
    """Settles what the metric's names stand for, and so its scale and direction. Raises ValueError."""
    metric = _with_subject(metric, prompt, settings)
    scale, wants_higher = _nature_of_subject(metric, prompt)
    directions = (metric.is_higher_better, metric.target and metric.target.wants_higher, wants_higher)
    is_higher_better = next((way for way in directions if way is not None), None)
    is_of_checklist = any(each.name == metric.subject for each in prompt.checklists)
    return metric.model_copy(
        update={
            "scale": metric.scale or scale,
            "is_higher_better": is_higher_better,
            "is_of_checklist": is_of_checklist,
        }
    )


def _nature_of_subject(metric: Metric, prompt: EvaluatorPrompt) -> tuple[Scale | None, bool | None]:
    """Its scale, and whether more of it is better. A verdict's field could be `toxic` or `helpful`."""
    for part in prompt.parts:
        if part.name == metric.subject and not isinstance(part, Rule):
            return prompt.scales[part.name], True
    for rule in prompt.rules:
        if rule.name == metric.subject:
            is_merit = metric.signature.is_rate or rule.gives_credit or not rule.check
            wants_higher = rule.bound.wants_higher if rule.bound else None
            return (0, 1) if rule.gives_credit else None, is_merit or wants_higher
    if metric.quantity == "score":
        return (0, 1), True
    return None, False if metric.is_expense else None


def _with_subject(metric: Metric, prompt: EvaluatorPrompt, settings: Settings) -> Metric:
    graded = [part.name for part in prompt.parts]
    signature = metric.signature
    is_open = settings.evaluator.recorded is not None and not prompt.output_schema
    fields = _field_names(prompt.output_schema or {})
    if metric.subject is not None and metric.subject not in (*fields, *ROW_QUANTITIES):
        spelling = {fold(name): name for name in graded}.get(fold(metric.subject), metric.subject)
        metric = metric.model_copy(update={"subject": spelling})
    if metric.subject is not None and metric.subject not in graded:
        is_quantity = metric.subject in ROW_QUANTITIES and not (signature.is_rate or signature.needs_rubric)
        if is_quantity and metric.subject in fields:
            raise ValueError(
                msg(
                    '"{subject}" is both the row\'s own and a field of the verdict. '
                    "Write verdict.{subject}, or rename that field.",
                    metric.subject,
                )
            )
        if not is_quantity:
            field = Field.parse(metric.subject, "verdict", ("verdict",))
            if not is_open and not _is_in_verdict(field.keys, prompt):
                hint = suggestion(metric.subject, [*graded, *fields, *ROW_QUANTITIES])
                raise ValueError(
                    msg(
                        'there is no rule, rubric or verdict field "{subject}".{advice}', metric.subject, hint
                    )
                )
            return metric.model_copy(update={"subject": None, "field": field})
        metric = metric.model_copy(update={"quantity": metric.subject})
    if metric.subject is not None:
        _check_subject(metric, prompt)
    for side in (metric.field, metric.truth):
        if side and side.root == "verdict" and not is_open:
            check_verdict_path(side.keys, prompt)
    return metric


def _check_subject(metric: Metric, prompt: EvaluatorPrompt) -> None:
    for checklist in (each for each in prompt.checklists if each.name == metric.subject):
        if metric.signature.is_rate and checklist.pass_share is None:
            raise ValueError(
                msg('"{name}" has no `Pass:` line. Add one, or write mean({name}).', checklist.name)
            )
        if metric.target and not 0 <= metric.target.limit <= 1:
            raise ValueError(
                msg('"{name}" is a share of its items, so give a target such as >= 80%.', checklist.name)
            )
        return
    rubric = next((rubric for rubric in prompt.rubrics if rubric.name == metric.subject), None)
    if metric.signature.needs_rubric and not rubric:
        raise ValueError(msg('"{subject}" is a rule, not a rubric. Write rate({subject}).', metric.subject))
    if rubric and metric.target and not metric.signature.is_rate:
        low, high = rubric.scale
        if metric.target.text.endswith("%") or not low <= metric.target.limit <= high:
            raise ValueError(
                msg(
                    '"{name}" is scored from {low} to {high}, so give a target on that scale. '
                    "For the share of rows that pass, write rate({name}).",
                    rubric.name,
                    low,
                    high,
                )
            )
    if metric.signature.is_rate and rubric and rubric.pass_level is None:
        raise ValueError(
            msg('the rubric "{name}" has no `Pass:` line. Add one, or write judge({name}).', rubric.name)
        )


def check_verdict_path(keys: Keys, prompt: EvaluatorPrompt) -> None:
    if not _is_in_verdict(keys, prompt):
        hint = suggestion(".".join(keys), _field_names(prompt.output_schema or {}))
        raise ValueError(
            msg(
                'the verdict has no field "{key}".{advice}',
                ".".join(keys),
                hint or msg(" Add it to the Output schema."),
            )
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


def metric_of(measure: str, name: str) -> Metric:
    """One that the plan need not list."""
    return Metric(name=name, where="", **_parsed(measure))


def _parsed(text: str) -> dict[str, Any]:
    """The fields of a Metric that `precision(should_filter)` gives. Raises ValueError."""
    if not (call := _CALL.fullmatch(text)):
        raise ValueError(msg('"{text}" is no measure. Write one like precision(should_filter).', text))
    name = unicodedata.normalize("NFKC", call[1]).lower()
    if not (measure := measures().get(name)):
        raise ValueError(msg('there is no measure "{name}".{advice}', call[1], suggestion(name, measures())))
    given = _bound_arguments(name, measure.signature, list(_split(call[2] or "")))
    parsed: dict[str, Any] = {
        "text": text,
        "measure": name,
        "signature": measure.signature,
        "arguments": tuple(given.items()),
        "subject": given.get("name"),
        "scale": (0, 1) if measure.signature.is_rate else measure.scale,
        "is_higher_better": measure.is_higher_better,
        **measure.parse(given),
    }
    if "field" in given:
        parsed["field"], parsed["truth"] = _fields(given["field"], given.get("truth"))
    if "edges" in given:
        parsed["edges"] = _edges(given["edges"])
    return parsed


def _split(arguments: str) -> Iterator[str]:
    argument = ""
    for part in [*_ARGUMENT_PART.findall(arguments), ","]:
        if part not in (",", "，"):
            argument += part
        elif argument.strip():
            yield argument.strip()
            argument = ""


def _bound_arguments(measure: str, signature: Signature, arguments: list[str]) -> dict[str, str]:
    names = (*signature.required, *signature.optional)
    usage = signature.usage(measure, "…")
    unnamed = list(signature.required)
    given = {}
    for argument in arguments:
        if keyword := _KEYWORD.fullmatch(argument):
            name, argument = keyword[1].lower(), keyword[2]
            if name not in names:
                raise ValueError(
                    msg('{measure} takes no "{name}". It is written {usage}.', measure, name, usage)
                )
        elif unnamed:
            name = unnamed.pop(0)
        else:
            raise ValueError(
                msg('"{argument}" is one argument too many. It is written {usage}.', argument, usage)
            )
        given[name] = argument[1:-1] if re.fullmatch(_QUOTED, argument) else argument
    if absent := [name for name in signature.required if not given.get(name)]:
        raise ValueError(
            msg("{measure} needs its {absent}. It is written {usage}.", measure, absent[0], usage)
        )
    return given


def _fields(path: str, truth_path: str | None) -> tuple[Field, Field]:
    try:
        field = Field.parse(_narrow_brackets(path), "output", ("output", "verdict"))
        if truth_path is None:
            return field, field._replace(root="ground_truth")
        truth = Field.parse(
            _narrow_brackets(truth_path), "ground_truth", ("ground_truth", "verdict", "input", "metadata")
        )
    except ValueError as error:
        raise ValueError(msg("{problem}.", error)) from None
    if (field.paired_by is None, field.paired_by == "") != (truth.paired_by is None, truth.paired_by == ""):
        raise ValueError(
            msg("{path} and {truth_path} must pair their elements in the same way.", path, truth_path)
        )
    return field, truth


def _narrow_brackets(path: str) -> str:
    return path.translate(str.maketrans("［］【】．", "[][]."))


def _edges(text: str) -> tuple[float, ...]:
    numbers = [as_number(edge) for edge in _split(_narrow_brackets(text).strip("[] "))]
    edges = tuple(edge for edge in numbers if edge is not None)
    if not edges or len(edges) < len(numbers) or any(a >= b for a, b in pairwise(edges)):
        raise ValueError(msg("{text} must be a list of rising numbers, such as [60, 80].", text))
    return edges
