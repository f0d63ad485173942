"""A first evaluation, drafted by a model."""

from pathlib import Path

from pydantic import BaseModel

from harness.api.arguments import Overrides, PathLike
from harness.api.checking import check
from harness.authoring.drafting.dialogue import Dialogue
from harness.authoring.drafting.drafter import Drafter
from harness.authoring.drafting.layout import Layout, name_for
from harness.authoring.drafting.outline import Outline
from harness.core.errors import BadInput, Fault, Faults, RunStopped
from harness.core.strict_json import to_json
from harness.core.text import shorten
from harness.dataset.cases import read_cases
from harness.plan.files import shown
from harness.plan.plan import Plan
from harness.report.progress import print_news
from harness.run.errands import run_errand
from harness.run.preflight import check_readiness, dataset_source

_SAMPLES = 3
_LONGEST_SAMPLE = 2000


class Draft(BaseModel, frozen=True):
    ok: bool
    """Whether it passes `check`."""
    plan: str
    evaluator_prompt: str
    dataset: str | None
    """None where no cases were written."""
    errors: tuple[Fault, ...]
    warnings: tuple[Fault, ...]
    stopped: str | None
    """Why the model could not go on."""
    rounds: int
    calls: int
    cost: float | None

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 3


def draft(
    agent_prompt: PathLike,
    *,
    model: str | None = None,
    name: str | None = None,
    overrides: Overrides = None,
    progress: bool = False,
) -> Draft:
    """Writes under the current folder, and never overwrites a file. A draft with faults is kept.

    Raises BadInput before any call, and HarnessError if the model gave nothing to keep.
    """
    layout = Layout(name_for(Path(agent_prompt)) if name is None else name)
    outline = Outline(layout, Path(agent_prompt), model, overrides or {})
    layout.refuse_if_taken(with_dataset=not outline.has_own_dataset)
    faults = Faults()
    plan = outline.plan(faults)
    check_readiness(plan, ["agent"] if plan.calls_agent else [], faults, for_run=False)
    samples = _samples(plan, faults) if outline.has_own_dataset else []
    faults.raise_errors()
    dialogue = Dialogue(is_embedded=plan.connection("assistant").provider == "local")
    tell = print_news if progress else lambda _: None
    drafter = Drafter(layout, outline, samples, lambda path: check(path).errors, tell, dialogue)
    stopped = _carry_out(drafter, plan)
    checked = check(layout.plan)
    return Draft(
        ok=checked.ok,
        plan=shown(layout.plan),
        evaluator_prompt=shown(layout.evaluator_prompt),
        dataset=shown(layout.dataset) if layout.dataset in layout.written else None,
        errors=checked.errors,
        warnings=checked.warnings,
        stopped=stopped,
        rounds=drafter.rounds,
        calls=dialogue.calls,
        cost=dialogue.cost,
    )


def _carry_out(drafter: Drafter, plan: Plan) -> str | None:
    """Why it stopped early, if it did."""
    try:
        run_errand(plan, "assistant", None, drafter.draft)
    except BadInput as bad:
        if drafter.dialogue.is_embedded:
            raise
        *others, last = bad.faults
        advice = "Or draft with the embedded model, which needs no key: --model local"
        raise BadInput([*others, Fault(where=last.where, message=f"{last.message} {advice}")]) from None
    except RunStopped as stopped:
        if drafter.layout.plan not in drafter.layout.written:
            raise
        return str(stopped)
    return None


def _samples(plan: Plan, faults: Faults) -> list[str]:
    """Reads every case, so that a fault which no model can mend is found before a call."""
    samples: list[str] = []
    source = dataset_source(plan)
    for case in read_cases(source, faults) if source else ():
        if len(samples) < _SAMPLES:
            shown_keys = {"ground_truth": case.ground_truth, "input": case.input}
            samples.append(shorten(to_json(shown_keys), _LONGEST_SAMPLE))
    return samples
