"""Everything that can be found wrong before a call."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from harness.agents.history import history_path
from harness.checks.syntax import CASE_NAMES, EACH, values_at
from harness.core.calls import Exchange
from harness.core.case import Case, roots_of
from harness.core.errors import Faults, suggestion
from harness.core.labels import as_truth, meant_field, typed_number
from harness.core.language import msg
from harness.core.strict_json import as_text
from harness.core.text import shorten, shown, typed_list
from harness.core.values import Field, Keys, as_number, labels
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.columns import SheetColumn
from harness.dataset.mapping import ColumnMapping
from harness.dataset.xlsx import has_media
from harness.metrics.metric import Metric
from harness.models.providers import provider_of
from harness.plan.plan import ROLES, Plan, Role
from harness.run.connect import (
    check_agent,
    check_batch,
    check_model,
    check_secrets,
    check_system_prompt,
    input_checker,
)
from harness.run.label_warnings import LabelWarnings
from harness.scoring.ground_truth import Pairing, counts_positives
from harness.scoring.scorer import Scorer
from harness.scoring.shapes import Shapes, is_separated, truth_name

if TYPE_CHECKING:
    from harness.dataset.pictures.images import Images

_MOST_NAMES = 200


@dataclass
class _Truths:
    """What the cases hold for one metric."""

    metric: Metric
    has_any: bool = False
    has_positive: bool = False
    other_class: str | None = None


@dataclass
class _Doubts:
    """The cells of one truth that may not be read as they were meant."""

    separated: tuple[str, str] | None = None
    """The place and the text of the first such cell."""
    almost_a_number: tuple[str, str] | None = None
    numbers: int = 0
    texts: set[str] = field(default_factory=set)

    def add(self, value: Any, where: str) -> None:
        text = shorten(as_text(value), 40)
        if is_separated(value) and typed_number(value) is None:
            self.separated = self.separated or (where, text)
        elif as_number(value) is not None or typed_number(value) is not None:
            self.numbers += 1
        elif isinstance(value, str) and re.search(r"\d", text) and not text.isdecimal():
            self.almost_a_number = self.almost_a_number or (where, text)
        if len(self.texts) < _MOST_NAMES:
            self.texts.add(value if isinstance(value, str) else text)

    @property
    def combines_labels(self) -> bool:
        """Whether some cell joins labels that each stand in another cell too."""
        cells = [set(typed_list(text)) for text in self.texts]
        times = Counter(name for cell in cells for name in cell)
        return any(len(cell) > 1 and all(times[name] > 1 for name in cell) for cell in cells)


class DatasetCheck:
    def __init__(
        self, plan: Plan, faults: Faults, shapes: Shapes, columns: Sequence[SheetColumn] = ()
    ) -> None:
        """`shapes` must have had the cases, and `columns` be the sheet's, by the time of `finish`."""
        self._labels = LabelWarnings(plan, faults, columns)
        self._plan, self._faults, self._shapes = plan, faults, shapes
        self._doubts = {truth: _Doubts() for truth in shapes.cells if truth.root != "verdict"}
        self._pairing = Pairing(plan)
        self._truths = [_Truths(m) for m in plan.metrics if m.truth and m.truth.root != "verdict"]
        self._input_fault = input_checker(plan) if plan.calls_agent else lambda _: None
        checks = plan.prompt.checks
        checks += [(plan.front.where(role, "recorded", "ok"), ok) for role, ok in plan.recorded_ok.items()]
        self._unseen = {path: where for where, check in checks for path in check.paths_in(*CASE_NAMES)}
        self._meant = {key: meant_field(key) for key in plan.prompt.meanings}
        for tool in plan.tools:
            read = tool.template.names - {"arguments", *tool.properties} if tool.template else set()
            self._unseen |= {("input", name): plan.front.where("agent", "tools") for name in sorted(read)}
        if (history := plan.settings.agent.history) and plan.calls_agent:
            self._unseen[("input", *history_path(history))] = plan.front.where("agent", "history")
        self._names: dict[str, None] = {}

    def add(self, case: Case) -> None:
        roots = roots_of(case)
        if problem := self._input_fault(case):
            self._faults.error(case.where, problem)
        for path in [path for path in self._unseen if _has(roots, path)]:
            del self._unseen[path]
        for key in [key for key, read in self._meant.items() if self._pairing.value(read, roots) is not None]:
            del self._meant[key]
        self._labels.add(case)
        for truths in self._truths:
            self._note(truths, case, roots)
        for truth, doubts in self._doubts.items():
            for value in self._pairing.values(truth, roots):
                doubts.add(value, case.where)
        if len(self._names) < _MOST_NAMES:
            self._names |= dict.fromkeys(_names(roots, ""))

    def finish(self) -> None:
        for path, where in self._unseen.items():
            self._nowhere(where, ".".join(path).replace(f".{EACH}", EACH))
        for read in self._meant.values():
            self._nowhere(self._plan.front.where("dataset", "values"), read.name())
        for truths in self._truths:
            self._finish(truths)
        for truth, doubts in self._doubts.items():
            self._warn_of_shape(truth, doubts)
        check_system_prompt(self._plan, self._names, self._faults)
        settings = self._plan.settings
        known = [name for truth in self._shapes.cells for name in self._shapes.names(truth)]
        for name in (settings.dataset and settings.dataset.sets) or ():
            if name not in known and f"ground_truth.{name}" not in self._names:
                problem = msg(
                    'no measure compares the labels of "{name}".{advice}', name, suggestion(name, known)
                )
                self._faults.error(self._plan.front.where("dataset", "sets"), problem)
        inputs = [key for name in self._names if "." not in (key := name.removeprefix("input."))]
        self._labels.finish(self._shapes.readings, inputs)

    def _note(self, truths: _Truths, case: Case, roots: dict[str, Any]) -> None:
        metric = truths.metric
        for value in self._values(metric, case, roots):
            truths.has_any = True
            if metric.signature.comparison in ("number", "band") and as_number(value) is None:
                shown = shorten(as_text(value), 40)
                self._faults.error(
                    case.where, '{measure} needs a number, and "{text}" is none.', metric.text, shown
                )
            elif metric.signature.comparison == "score" and as_truth(value) is None:
                shown = shorten(as_text(value), 40)
                self._faults.error(
                    case.where,
                    '{measure} needs true or false, and "{text}" is neither. Map it in dataset.values.',
                    metric.text,
                    shown,
                )
            elif as_truth(value) is None and not (truths.other_class and is_separated(value)):
                truths.other_class = shorten(as_text(value), 40)
            if metric.positive is not None and not truths.has_positive:
                parts = typed_list(value) if isinstance(value, str) else []
                truths.has_positive = metric.positive in {*labels(value), *labels(parts)}

    def _values(self, metric: Metric, case: Case, roots: dict[str, Any]) -> list[Any]:
        truth = metric.truth
        if truth is None or (value := self._pairing.value(truth, roots)) is None:
            return []
        if truth.paired_by is None:
            return [value]
        elements = list(self._pairing.elements(truth, roots))
        names = {name for name, _ in elements}
        if not isinstance(value, list):
            self._faults.error(
                case.where, "{measure} needs a list at {list_name}.", metric.text, truth.list_name
            )
        elif None in names or len(names) < len(elements):
            self._faults.error(
                case.where,
                'give each element of {list_name} its own "{paired_by}".',
                truth.list_name,
                truth.paired_by,
            )
        return [inner for _, inner in elements if inner is not None]

    def _finish(self, truths: _Truths) -> None:
        metric = truths.metric
        if metric.truth and not truths.has_any:
            self._nowhere(metric.where, metric.truth.name())
        elif counts_positives(metric) and truths.other_class is not None and not self._may_be_set(metric):
            self._faults.error(
                metric.where,
                'the ground truth has classes such as "{other_class}", not true and false. Add '
                'positive="{other_class}" for one class, or average="macro". If they stand for true and '
                "false, say so in dataset.values. If these are sets of labels, "
                "list the field in dataset.sets.",
                truths.other_class,
            )
        elif metric.positive is not None and not truths.has_positive:
            self._faults.warn(
                metric.where, 'no case has the class "{positive}". Check its spelling.', metric.positive
            )

    def _may_be_set(self, metric: Metric) -> bool:
        """Should the answers not bear it out, the metric has no data, and never a wrong value."""
        truth, shapes = metric.truth, self._shapes
        if truth is None or truth not in self._doubts:
            return False
        awaits_answers = truth in shapes.open_truths and not shapes.has_answers(truth)
        return truth in shapes.readings.sets or (awaits_answers and self._doubts[truth].combines_labels)

    def _warn_of_shape(self, truth: Field, doubts: _Doubts) -> None:
        shape, cells, name = self._shapes.of(truth), self._shapes.cells[truth], truth_name(truth)
        if shape.shape == "set" or cells.nested:
            return
        if cells.lists:
            problem = msg("{name} is not listed here, so its lists are compared in their order.", name)
            self._faults.warn(self._plan.front.where("dataset", "sets"), problem)
        if doubts.separated and shape.decided_by != "plan":
            where, text = doubts.separated
            self._faults.warn(
                where,
                '"{text}" is read as one class, unless most answers are lists: only {separated} of {total} '
                "cells of {name} have a separator. For sets of labels write dataset.sets: [{name}], "
                "and for classes dataset.sets: [].",
                text,
                cells.separated,
                cells.total,
                name,
            )
        if doubts.almost_a_number and 2 * doubts.numbers > cells.total:
            where, text = doubts.almost_a_number
            self._faults.warn(
                where,
                'most cells of {name} are numbers, but "{text}" is text, which no number equals. '
                "Write the number alone.",
                name,
                text,
            )

    def _nowhere(self, where: str, name: str) -> None:
        key = name.partition(".")[2]
        if name.startswith("ground_truth.") and f"input.{key}" in self._names:
            hint = msg(' "{key}" is input, which the agent sees. List it in dataset.ground_truth.', key)
        else:
            hint = suggestion(name, self._names)
        self._faults.error(where, "no case has {name}.{advice}", name, hint)


def _has(roots: dict[str, Any], path: Keys) -> bool:
    return any(value is not None for value in values_at(roots, path))


def _names(value: Any, prefix: str) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) and prefix.count(".") < 3 else ():
        if prefix:
            yield f"{prefix}{key}"
        yield from _names(inner, f"{prefix}{key}.")


def check_readiness(plan: Plan, roles: Sequence[Role], faults: Faults, *, for_run: bool) -> None:
    for role in (*roles, "embedder"):
        if plan.connection(role).model:
            check_model(plan, role, faults, for_run=for_run)
    if "agent" in roles:
        check_agent(plan, faults, for_run=for_run)
    check_batch(plan, roles, faults)
    check_secrets(plan, faults)


def checked_cases(
    plan: Plan,
    faults: Faults,
    retired: list[str] | None = None,
    shapes: Shapes | None = None,
    lines: tuple[str, ...] = (),
    columns: list[SheetColumn] | None = None,
) -> Iterator[Case]:
    """Without the retired ones, whose ids go to `retired`. `faults`, `shapes` and `columns` fill."""
    if not (source := dataset_source(plan)):
        return
    source, shapes = replace(source, lines=lines), shapes or Shapes(plan)
    columns = [] if columns is None else columns
    check = DatasetCheck(plan, faults, shapes, columns)
    recorded = Scorer(plan) if shapes.cells and not (plan.calls_agent or faults.errors) else None
    has_cases, retired = False, [] if retired is None else retired
    for case in _with_images(plan, source, _active(read_cases(source, faults, columns), retired), faults):
        has_cases = True
        check.add(case)
        shapes.add_case(roots_of(case))
        if recorded and shapes.wants_answers and (given := recorded.given(case, Exchange())):
            shapes.add_answer(given)
        yield case
    if has_cases:
        check.finish()
    elif retired:
        faults.error(source.label, "every case is tagged `retired`, so there is none to run.")


def _active(cases: Iterator[Case], retired: list[str]) -> Iterator[Case]:
    for case in cases:
        if case.is_retired:
            retired.append(case.id)
        else:
            yield case


def _with_images(
    plan: Plan,
    source: DatasetSource,
    cases: Iterator[Case],
    faults: Faults,
) -> Iterator[Case]:
    if not source.images:
        if has_media(source.path):
            faults.warn(
                source.label, "this workbook's pictures are not read. List their column in dataset.images."
            )
        yield from cases
        return
    for role in ROLES:
        connection = plan.connection(role)
        if (
            plan.calls(role)
            and connection.model
            and not provider_of(connection).sees_images(plan.config(role))
        ):
            problem = msg(
                "{model} cannot see images. Choose another, such as local/SmolVLM-256M-Instruct.",
                connection.model,
            )
            faults.error(plan.front.where(role, "model"), problem)
    with images_of(plan) as images:
        yield from images.checked(cases, source.label, plan.front.where("dataset", "images"), faults)


def images_of(plan: Plan) -> "Images":
    from harness.dataset.pictures.images import Images

    dataset = plan.settings.dataset
    assert dataset
    return Images(plan.path(dataset.path), dataset.images, dataset.image_hosts)


def dataset_source(plan: Plan) -> DatasetSource | None:
    if not (dataset := plan.settings.dataset):
        return None
    recorded = [plan.connection(role).recorded for role in ROLES]
    read_by_ok = [path[1] for ok in plan.recorded_ok.values() for path in ok.paths if len(path) > 1]
    return DatasetSource(
        path=plan.path(dataset.path),
        label=shown(plan.path(dataset.path)),
        sheet=dataset.sheet,
        encoding=dataset.encoding,
        images=dataset.images,
        input=dataset.input,
        ground_truth=dataset.ground_truth,
        recorded=tuple(each.column for each in recorded if each),
        metadata=tuple(read_by_ok),
        columns=ColumnMapping(dataset.columns) if dataset.columns else None,
    )
