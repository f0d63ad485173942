"""Rewrites an agent's prompt from half of the cases, and tests the result on the other half."""

from pathlib import Path

from pydantic import BaseModel

from harness.core.errors import BadInput, Fault, Faults, RunStopped
from harness.core.text import shown
from harness.features.compare.compare import compare
from harness.features.compare.comparison import Comparison
from harness.features.curate.write import require_free
from harness.features.improve.search import HELD_OUT_NEW, HELD_OUT_OLD, Ending, Round, Search, least_calls
from harness.features.improve.trials import Allowance, Trials, search_folder, split_of
from harness.features.improve.writer import diff_of
from harness.plan.load import Overrides, PathLike, read_plan
from harness.plan.plan import Plan
from harness.plan.prompts import AgentPrompt
from harness.report.progress import print_news
from harness.run.connect import require_model
from harness.run.preflight import check_readiness
from harness.run.runner import called_roles
from harness.store import runs
from harness.store.database import sole_writer


class Improvement(BaseModel, frozen=True):
    improved: bool
    out: str | None
    """The new prompt. None unless it improved."""
    diff: str
    held_out: tuple[str, ...]
    comparison: Comparison | None
    """Of the old prompt (A) and the best new one (B) on the held-out cases. None if they were not used."""
    detectable: float | None
    """About the smallest lead, as a share of the held-out cases, that they would show four times in five."""
    rounds: tuple[Round, ...]
    ending: Ending | None
    """Why the writer was not asked again."""
    calls: int
    """Over all resumes."""
    folder: str
    stopped: str | None
    warnings: tuple[Fault, ...]

    @property
    def exit_code(self) -> int:
        return 3 if self.stopped else int(not self.improved)


def improve(
    plan: PathLike, *, out: PathLike, max_calls: int, overrides: Overrides = None, progress: bool = False
) -> Improvement:
    """Writes a new version of the agent's prompt to `out`, if it wins on cases that its writer never saw.

    Raises BadInput before any call. The same call again resumes a search that stopped.
    """
    faults, target = Faults(), Path(out)
    loaded = read_plan(plan, overrides, faults)
    faults.raise_errors()
    prompt = _improvable_prompt(loaded, faults)
    require_free(target, (target.suffix.lower(),))
    split = split_of(loaded, faults)
    folder = search_folder(loaded, split)
    if not folder.exists() and max_calls < (least := least_calls(loaded, split)):
        raise BadInput.at("--max-calls", f"one rewrite and its test take about {least} calls. Allow as many.")
    with sole_writer(runs.new_folder(loaded.name, folder)):
        allowance = Allowance(folder / "calls", max_calls)
        trials = Trials(loaded, folder, split.dataset_hash)
        search = Search(prompt, split, trials, allowance, print_news if progress else lambda _: None)
        with allowance.counting():
            comparison, stopped = _tested(search)
    improved = bool(comparison and comparison.winner == "b" and not (comparison.regression or stopped))
    if improved and search.best:
        _write_new(target, search.prompt_file(search.best))
    return Improvement(
        improved=improved,
        out=shown(target) if improved else None,
        diff=diff_of(prompt.text, search.best_text, (prompt.file, shown(target))) if improved else "",
        held_out=split.held_out,
        comparison=comparison,
        detectable=comparison.rows.detectable if comparison else split.detectable,
        rounds=tuple(search.state.rounds),
        ending=search.state.ending,
        calls=allowance.used,
        folder=shown(folder),
        stopped=stopped,
        warnings=tuple(faults.warnings),
    )


def _improvable_prompt(plan: Plan, faults: Faults) -> AgentPrompt:
    if not (plan.settings.agent.model and plan.agent_prompt):
        problem = "only a model's prompt can be rewritten. Give the plan agent.model and agent.prompt."
        raise BadInput.at(plan.front.where("agent"), problem)
    for key in ("batch", "cluster"):
        if getattr(plan.settings, key):
            faults.error(
                plan.front.where(key), "`improve` counts each call as it makes it. Take this key out."
            )
    if plan.settings.evaluator.recorded:
        faults.error(plan.front.where("evaluator"), "recorded verdicts cannot judge a new prompt's answers.")
    check_readiness(plan, called_roles(plan, with_agent=True), faults, for_run=True)
    require_model(plan, "assistant", faults)
    faults.raise_errors()
    return plan.agent_prompt


def _tested(search: Search) -> tuple[Comparison | None, str | None]:
    """The held-out comparison, and why the search is unfinished."""
    try:
        if not search.carry_out():
            return None, None
    except RunStopped as stopped:
        return None, str(stopped)
    except OSError as error:
        return None, f"the search cannot be stored: {error.strerror}."
    comparison = compare(*(search.trials.folder / name for name in (HELD_OUT_OLD, HELD_OUT_NEW)))
    return comparison, "too many held-out rows could not be measured." if comparison.incomplete else None


def _write_new(target: Path, found: Path) -> None:
    try:
        with target.open("xb") as file:
            file.write(found.read_bytes())
    except OSError as error:
        raise RunStopped(
            f"{shown(target)} cannot be written: {error.strerror}. It is {shown(found)}."
        ) from None
