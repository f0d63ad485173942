"""A plan's runs over time, whatever their state, and what they show about its prompts' versions."""

import os
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from harness.core.errors import Faults, HarnessError
from harness.core.language import msg
from harness.core.text import normal_name, shown
from harness.plan.load import PathLike
from harness.plan.plan import Plan
from harness.store.results import Results, stored_plan
from harness.store.runs import REPORTS, StoredRun, facts_now, runs_of
from harness.store.store import Store
from harness.store.usage import facts_with_usage

if TYPE_CHECKING:
    from harness.report.summary import Summary


def history(plan: PathLike | None = None) -> list["Summary"]:
    """A plan's runs under reports/, oldest first. With no plan, the latest run of each."""
    return [summary for _, summary in runs_and_summaries(plan, Faults())]


def runs_and_summaries(plan: PathLike | None, faults: Faults) -> list[tuple[StoredRun, "Summary"]]:
    if plan is None:
        runs = list({run.plan: run for run in runs_of(None, with_debug=False, faults=faults)}.values())
    else:
        is_file = os.path.isfile(plan) or Path(plan).suffix == ".md"  # noqa: PTH113 - as in `locate`
        runs = runs_of(Path(plan) if is_file else Path(plan).name, with_debug=False, faults=faults)
    found = []
    for run in runs:
        try:
            found.append((run, summary_of(run)))
        except HarnessError as error:
            faults.warn("", "a run is left out. {problem}", error)
    return found


def summary_of(run: StoredRun) -> "Summary":
    from harness.report.summary import stored_summary

    return stored_summary(run) or _so_far(run)


def _so_far(run: StoredRun) -> "Summary":
    from harness.features.reporting import sections
    from harness.report.row import Row
    from harness.report.words import load_words
    from harness.report.write import summarise

    with Store.open(run.folder) as store:
        plan, facts = stored_plan(store), facts_with_usage(store, facts_now(store))
        parts, words = sections(plan, store), load_words(plan.language)
        for row in (Row(result, plan, words) for result in Results(store, plan)):
            for section in parts:
                section.add(row)
        return summarise(plan, parts, facts, run.folder.absolute())


def check_versions(plan: Plan, faults: Faults) -> None:
    agent, dataset = plan.agent_prompt, plan.settings.dataset
    made_for = dataset and dataset.for_prompt
    if made_for and agent and _bare(made_for) != _bare(agent.version or ""):
        now = (
            msg("is version {version}", agent.version)
            if agent.version
            else msg("has no `version` in its front matter")
        )
        faults.warn(
            plan.front.where("dataset", "for_prompt"),
            "the dataset was made for version {made_for} of the agent's prompt, which {now}. "
            "See that its labels still hold, then update dataset.for_prompt.",
            made_for,
            now,
        )
    prompts = {"evaluator": (plan.prompt.file, plan.prompt.settings.version, plan.prompt.hash)}
    if agent:
        prompts["agent"] = (agent.file, agent.version, agent.hash)
    versioned = {role: prompt for role, prompt in prompts.items() if prompt[1]}
    if not (versioned and REPORTS.is_dir()):
        return
    from harness.report.summary import stored_summaries  # slow to load, and a run's first calls wait for this

    for summary in reversed(stored_summaries(plan.source.path, with_chosen=True)):
        for role, (file, version, content) in list(versioned.items()):
            then = getattr(summary.provenance, role)
            if (_name(then.prompt or ""), then.prompt_version) == (
                _name(file),
                version,
            ) and then.prompt_hash != content:
                del versioned[role]
                faults.warn(
                    shown(plan.path(file)),
                    "this prompt has changed since the run of {started:%Y-%m-%d %H:%M}, "
                    "but is still version {version}. Give it a new `version`.",
                    summary.started,
                    version,
                )


def _bare(version: str) -> str:
    return version.strip().lower().removeprefix("v")


def _name(file: str) -> str:
    return PurePosixPath(normal_name(file)).name
