"""An agent and cases that are given from Python take the place of a plan's own."""

from pathlib import Path
from typing import Any

from harness.agents.kinds import KINDS
from harness.agents.kinds.callable import Function, NamedFunction
from harness.core.errors import BadInput, Faults
from harness.plan.load import PathLike
from harness.plan.source import PlanSource

_CASES = "<cases>"
"""Stands for the dataset's path, so images are looked for in the current folder."""


def source_with(plan: PathLike, agent: Function | None, *, has_cases: bool) -> PlanSource:
    return _source(plan, {} if agent is None else _replacing(_named(agent)), has_cases)


def source_like(plan: PathLike, run: PlanSource) -> PlanSource:
    """With the names of whatever that run was given, and as the same variant."""
    name, dataset = map(run.overrides.get, ("agent.callable", "dataset.path"))
    source = _source(plan, _replacing(name) if name else {}, str(dataset).endswith(_CASES))
    return source.variant({key: run.overrides[key] for key in run.varied}) if run.varied else source


def given_again(run: PlanSource, agent: Function | None, faults: Faults) -> PlanSource:
    if agent is None:
        return run
    then, now = run.overrides.get("agent.callable"), _named(agent)
    if not then:
        raise BadInput.at(
            "agent", "this run was given no function, so it would mix two agents. Start a new run."
        )
    if then != now:
        faults.warn("agent", "this run began with the function {then}, and goes on with {now}.", then, now)
    return run.overridden(_replacing(now))


def case_lines(cases: object) -> tuple[str, ...]:
    if cases is None:
        return ()
    from harness.dataset.in_memory import lines_of

    return lines_of(cases)


def _named(agent: Function) -> NamedFunction:
    if not callable(agent):
        raise BadInput.at("agent", "give a function that takes a case's input, and returns its answer.")
    return NamedFunction.of(agent)


def _replacing(name: str) -> dict[str, Any]:
    """What any kind of agent takes stays, such as `timeout` and `trace`."""
    others = {f"agent.{key}": None for each, kind in KINDS.items() for key in (each, *kind.own_keys)}
    return others | {"agent.callable": name}


def _source(plan: PathLike, keys: dict[str, Any], has_cases: bool) -> PlanSource:
    keys = keys | ({"dataset.path": _CASES} if has_cases else {})
    return PlanSource.read(Path(plan), needs_keys=not keys).overridden(keys)
