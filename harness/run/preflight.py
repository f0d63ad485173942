"""Everything that can be found wrong before a call."""

from collections.abc import Callable, Iterator, Sequence

from harness.agents.readiness import check_agent
from harness.core.case import Case
from harness.core.errors import BadInput, Faults, suggestion
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.images import PASTED, ImageFolder, has_pasted_pictures
from harness.models.readiness import check_batch, check_model
from harness.plan.files import shown
from harness.plan.plan import ROLES, Plan, Role
from harness.run.survey import CaseSurvey


def check_readiness(plan: Plan, roles: Sequence[Role], faults: Faults, *, for_run: bool) -> None:
    for role in roles:
        if plan.connection(role).model:
            check_model(plan, role, faults, for_run=for_run)
    if "agent" in roles:
        check_agent(plan, faults, for_run=for_run)
    check_batch(plan, roles, faults)


def checked_cases(
    plan: Plan,
    faults: Faults,
    keep_images: Callable[[dict[str, bytes]], None] = lambda _: None,
    retired: list[str] | None = None,
) -> Iterator[Case]:
    """Without the retired ones, whose ids go to `retired`. `faults` is whole once the stream ends."""
    if not (source := dataset_source(plan)):
        return
    survey = CaseSurvey(plan, faults)
    has_cases, retired = False, [] if retired is None else retired
    for case in _with_images(plan, source, _active(source, faults, retired), faults, keep_images):
        has_cases = True
        survey.add(case)
        yield case
    if has_cases:
        survey.finish()
    elif retired:
        faults.error(source.label, "every case is tagged `retired`, so there is none to run.")


def _active(source: DatasetSource, faults: Faults, retired: list[str]) -> Iterator[Case]:
    for case in read_cases(source, faults):
        if case.is_retired:
            retired.append(case.id)
        else:
            yield case


def _with_images(
    plan: Plan,
    source: DatasetSource,
    cases: Iterator[Case],
    faults: Faults,
    keep: Callable[[dict[str, bytes]], None],
) -> Iterator[Case]:
    keys = plan.settings.dataset.images if plan.settings.dataset else ()
    if is_pasted := has_pasted_pictures(source.path):
        faults.warn(source.label, f"this workbook holds pictures. {PASTED}")
    if not keys:
        yield from cases
        return
    for role in ROLES:
        if plan.calls(role) and plan.connection(role).provider == "local":
            faults.error(plan.front.where(role, "model"), "a local/ model cannot see images. Choose another.")
    folder, inputs = ImageFolder(source.path, keys), set[str]()
    for case in cases:
        inputs.update(case.input)
        try:
            case, contents = folder.attach(case)
            keep(contents)
            if is_pasted and not contents:
                faults.error(case.where, f"this case names no image. {PASTED}")
        except BadInput as bad:
            faults.add(bad)
        yield case
    for key in keys if inputs else ():
        if key not in inputs:
            problem = f'no case has the input "{key}".{suggestion(key, sorted(inputs))}'
            faults.error(plan.front.where("dataset", "images"), problem)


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
        input=dataset.input,
        ground_truth=dataset.ground_truth,
        recorded=tuple(each.column for each in recorded if each),
        metadata=tuple(read_by_ok),
    )
