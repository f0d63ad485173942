"""Everything that can be found wrong before a call."""

from collections.abc import Iterator, Sequence

from harness.agents.readiness import check_agent
from harness.core.case import Case
from harness.core.errors import Faults
from harness.dataset.cases import DatasetSource, read_cases
from harness.models.readiness import check_model
from harness.plan.files import shown
from harness.plan.plan import ROLES, Plan, Role
from harness.run.survey import CaseSurvey


def check_readiness(plan: Plan, roles: Sequence[Role], faults: Faults, *, for_run: bool) -> None:
    for role in roles:
        if plan.connection(role).model:
            check_model(plan, role, faults, for_run=for_run)
    if "agent" in roles:
        check_agent(plan, faults, for_run=for_run)


def checked_cases(plan: Plan, faults: Faults) -> Iterator[Case]:
    """`faults` is whole once the stream ends."""
    if not (source := dataset_source(plan)):
        return
    survey = CaseSurvey(plan, faults)
    has_cases = False
    for case in read_cases(source, faults):
        has_cases = True
        survey.add(case)
        yield case
    if has_cases:
        survey.finish()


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
