"""`harness check` and `harness export`, which only read a plan."""

from itertools import chain, islice
from typing import Any

from pydantic import BaseModel

from harness.api.runs import check_versions
from harness.core.errors import BadInput, Fault, Faults
from harness.evaluator.messages import standalone_prompt
from harness.plan.arguments import Overrides, PathLike, read_plan, sound_plan
from harness.plan.plan import ROLES
from harness.run.estimate import Estimate, estimate
from harness.run.preflight import check_readiness, checked_cases


class FirstCase(BaseModel, frozen=True):
    id: str
    input: dict[str, Any]
    """All that the agent is given."""


class Checked(BaseModel, frozen=True):
    ok: bool
    errors: tuple[Fault, ...]
    warnings: tuple[Fault, ...] = ()
    first_case: FirstCase | None = None
    estimate: Estimate | None = None

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 2


def check(plan: PathLike, *, overrides: Overrides = None) -> Checked:
    """Finds every fault in a plan, its prompts and its dataset. Calls nothing, and raises no BadInput."""
    faults = Faults()
    try:
        loaded = read_plan(plan, overrides, faults)
    except BadInput as bad:
        return Checked(ok=False, errors=bad.faults)
    check_readiness(loaded, [role for role in ROLES if loaded.calls(role)], faults, for_run=False)
    check_versions(loaded, faults)
    cases = checked_cases(loaded, faults)
    first = list(islice(cases, 1))
    forecast = estimate(loaded, chain(first, cases))
    return Checked(
        ok=not faults.errors,
        errors=tuple(faults.listed()),
        warnings=tuple(faults.warnings),
        first_case=FirstCase(id=first[0].id, input=first[0].input) if first else None,
        estimate=None if faults.errors else forecast,
    )


def export(plan: PathLike, *, overrides: Overrides = None) -> str:
    """The evaluator prompt as one standalone text."""
    loaded = sound_plan(plan, overrides)
    if not loaded.prompt.file:
        raise BadInput.at(
            loaded.front.where("evaluator"), "there is no prompt to export. Add evaluator.prompt."
        )
    return standalone_prompt(loaded)
