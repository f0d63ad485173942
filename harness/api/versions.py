"""Warns where a version number no longer says which prompt is meant."""

from pathlib import PurePosixPath

from harness.core.errors import Faults
from harness.plan.files import normal_name, shown
from harness.plan.plan import Plan
from harness.report.stored import stored_summaries


def check_versions(plan: Plan, faults: Faults) -> None:
    agent, dataset = plan.agent_prompt, plan.settings.dataset
    made_for = dataset and dataset.for_prompt
    if made_for and agent and _bare(made_for) != _bare(agent.version or ""):
        now = f"is version {agent.version}" if agent.version else "has no `version` in its front matter"
        faults.warn(
            plan.front.where("dataset", "for_prompt"),
            f"the dataset was made for version {made_for} of the agent's prompt, which {now}. "
            "See that its labels still hold, then update dataset.for_prompt.",
        )
    prompts = {"evaluator": (plan.prompt.file, plan.prompt.settings.version, plan.prompt.hash)}
    if agent:
        prompts["agent"] = (agent.file, agent.version, agent.hash)
    versioned = {role: prompt for role, prompt in prompts.items() if prompt[1]}
    for summary in reversed(stored_summaries(plan.name)) if versioned else ():
        for role, (file, version, content) in list(versioned.items()):
            then = getattr(summary.provenance, role)
            if (_name(then.prompt or ""), then.prompt_version) == (
                _name(file),
                version,
            ) and then.prompt_hash != content:
                del versioned[role]
                faults.warn(
                    shown(plan.path(file)),
                    f"this prompt has changed since the run of {summary.started:%Y-%m-%d %H:%M}, "
                    f"but is still version {version}. Give it a new `version`.",
                )


def _bare(version: str) -> str:
    return version.strip().lower().removeprefix("v")


def _name(file: str) -> str:
    return PurePosixPath(normal_name(file)).name
