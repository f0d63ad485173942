"""Rewrites an agent's prompt from half of the cases, and tests the result on the other half."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.agents.templates import RowTemplate
from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.language import msg
from harness.features.compare.compare import RunPair, compare
from harness.features.compare.comparison import Comparison
from harness.features.curate.write import require_free
from harness.features.explain.failures import criteria_of, failures_of
from harness.features.improve.search import Lead, SearchResult, Test, search
from harness.features.improve.trials import Split, search_folder
from harness.features.improve.writer import raised_version, worded
from harness.metrics.paired import FEWEST_CASES
from harness.plan.load import Overrides, PathLike, read_plan
from harness.plan.plan import Plan
from harness.plan.prompts import AgentPrompt
from harness.plan.source import PlanSource
from harness.report.summary import is_incomplete
from harness.run.connect import require_model
from harness.run.ingest import DatasetDigest, Scope, ingest
from harness.run.preflight import check_readiness, checked_cases
from harness.run.runner import called_roles
from harness.store.results import Results, stored_plan
from harness.store.store import Store


class Improvement(SearchResult[Comparison], frozen=True):
    """What `harness improve` finds, and `--json` prints."""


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
    found = search(_AgentSubject(loaded, prompt, faults), target, max_calls, progress=progress)
    return Improvement.model_validate(dict(found) | {"warnings": faults.warnings})


def _improvable_prompt(plan: Plan, faults: Faults) -> AgentPrompt:
    if not (plan.settings.agent.model and plan.agent_prompt):
        problem = msg("only a model's prompt can be rewritten. Give the plan agent.model and agent.prompt.")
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


class _AgentSubject:
    """Better is what `compare` calls so."""

    command, role, is_measured = "improve", "agent", False

    def __init__(self, plan: Plan, prompt: AgentPrompt, faults: Faults) -> None:
        """Raises BadInput."""
        digest = DatasetDigest()
        self.split = Split.of(digest.through(checked_cases(plan, faults)))
        faults.raise_errors()
        if digest.kept < 2 * FEWEST_CASES:
            problem = msg(
                "{kept} cases cannot show a gain: it takes {least} at the very least.",
                digest.kept,
                2 * FEWEST_CASES,
            )
            raise BadInput.at(
                plan.front.where("dataset"), "{problem} `harness dataset generate` writes more.", problem
            )
        self._dataset_hash, self._version = digest.hash, prompt.version
        self._template = prompt.template
        self.plan = self.writer = plan
        self.file, self.text = prompt.file, prompt.text
        self.instructions = worded("rewriter.md", plan=plan, criteria=criteria_of(plan.prompt))
        self.folder = search_folder(self.command, plan, digest.hash)
        judging = len(plan.judges) + plan.has_tool_turn if plan.calls_evaluator else 0
        self.calls_a_case: float = (1 + judging) * plan.settings.repeats

    def admitted(self, text: str) -> tuple[str, Sequence[str]]:
        try:
            if self._template and RowTemplate(text).names != self._template.names:
                return text, [
                    f"Its template must read just these: {', '.join(sorted(self._template.names))}."
                ]
        except ValueError as error:
            return text, [str(error)]
        return text, ()

    def file_text(self, text: str, path: Path) -> str:
        template = "template: true\n" if self._template else ""
        return f"---\n{raised_version(self._version)}\n{template}---\n{text}\n"

    def source(self, text: str, path: Path) -> PlanSource:
        return self.plan.source.overridden({"agent.prompt": path})

    def begin(self, ids: Sequence[str], plan: Plan, folder: Path) -> None:
        try:
            ingest(plan, folder, Scope(ids=frozenset(ids), chosen_from=self._dataset_hash), Faults())
        except BadInput as bad:  # it was sound when the search began
            raise RunStopped(
                msg("{problem} Put it back, or a new search begins.", bad.faults[0].message)
            ) from None

    def is_incomplete(self, run: Store) -> bool:
        plan = stored_plan(run)
        return is_incomplete(plan, run.facts, Counter(each.status for each in Results(run, plan)))

    def failures(self, run: Store) -> Sequence[dict[str, Any]]:
        plan = stored_plan(run)
        return failures_of(plan, run.facts, Results(run, plan)).rows

    def lead(self, old: Store, new: Store) -> Lead:
        found = RunPair(old, new).comparison()
        wins, losses = found.rows.wins, found.rows.losses
        return Lead(wins, losses, wins > losses, found.regression, bool(found.incomplete))

    def test(self, old: Path, new: Path) -> Test[Comparison]:
        found = compare(old, new)
        return Test(
            found, found.winner == "b" and not found.regression, bool(found.incomplete), found.rows.detectable
        )
