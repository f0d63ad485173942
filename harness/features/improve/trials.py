"""The runs of one search: which cases they take, and how many calls they may make."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.core.calls import before_each_try
from harness.core.case import Case
from harness.core.errors import Faults, HarnessError, RunStopped
from harness.core.language import msg
from harness.core.strict_json import to_json
from harness.core.text import digest, well_formed
from harness.metrics.paired import Discordance
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.plan.source import PlanSource
from harness.run.runner import Job, execute
from harness.store import runs
from harness.store.database import FILE_NAME
from harness.store.store import Store
from harness.store.usage import facts_with_usage, spent

ORIGINAL, HELD_OUT_OLD, HELD_OUT_NEW = "original", "held-out-old", "held-out-new"


@dataclass(frozen=True)
class Split:
    working: tuple[str, ...]
    held_out: tuple[str, ...]
    identities: frozenset[str]
    """Of the held-out cases, by which another search's are known to be the same."""

    @classmethod
    def of(cls, cases: Iterable[Case]) -> "Split":
        identities = {case.id: _identity(case) for case in cases}
        ranked = sorted(identities, key=lambda each: hashlib.sha256(each.encode(errors="replace")).digest())
        held = set(ranked[: len(ranked) // 2])
        return cls(
            working=tuple(each for each in identities if each not in held),
            held_out=tuple(each for each in identities if each in held),
            identities=frozenset(identities[each] for each in held),
        )

    @property
    def detectable(self) -> float | None:
        """Before any is run, so for a model without noise."""
        return Discordance(wins=0, losses=0, n=len(self.held_out)).detectable

    def uses(self, command: str) -> int:
        """The workspace's searches that have tested a prompt on half or more of the held-out cases."""
        uses = 0
        for path in runs.REPORTS.glob(f"**/{command}-*/{HELD_OUT_NEW}/{FILE_NAME}"):
            with suppress(HarnessError), Store.open(path.parent) as store:
                theirs = {_identity(stored.case) for stored in store.cases()}
                uses += 2 * len(theirs & self.identities) >= len(self.identities)
        return uses


def _identity(case: Case) -> str:
    return digest(well_formed(to_json([case.id, case.input])))


class Allowance:
    """Its file gains a byte before each try, so that a kill cannot lose count."""

    def __init__(self, path: Path, most: int) -> None:
        self._path, self._most = path, most
        self.used = path.stat().st_size if path.exists() else 0

    @property
    def left(self) -> int:
        return self._most - self.used

    @contextmanager
    def counting(self) -> Iterator[None]:
        token = before_each_try.set(self._take_one)
        try:
            yield
        finally:
            before_each_try.reset(token)

    def _take_one(self) -> None:
        if self.left <= 0:
            raise RunStopped(msg("the {most} calls of --max-calls are spent. Raise it.", self._most))
        try:
            with self._path.open("ab") as tally:
                tally.write(b".")
        except OSError as error:
            raise RunStopped(msg("the calls cannot be counted: {cause}.", error.strerror)) from None
        self.used += 1


_OF_NO_CONSEQUENCE = (
    *("base_url", "api_key_env", "headers", "timeout", "retries", "rpm", "tpm", "price", "ca_file"),
    *("budget", "concurrency", "dataset", "prompt", "max_unmeasured"),
)
_OF_A_MODEL = ("model", "params", "stream", "recorded")
_FIRST_KEYS = {
    "": (
        "agent",
        "evaluator",
        "assistant",
        "output",
        "repeats",
        "language",
        "pass_score",
        "batch",
        "cluster",
    ),
    "agent": (*_OF_A_MODEL, "name", "user", "http", "command", "python", "tools", "max_steps", "trace"),
    "evaluator": _OF_A_MODEL,
    "assistant": _OF_A_MODEL,
    "output": ("required", "format", "l1"),
}
"""The first release's, in its order. A later key counts only where it is set, so older searches resume."""


def search_folder(command: str, plan: Plan, *more: Any) -> Path:
    """The same for as long as prompts, metrics, models and `more` are, so that the search resumes."""
    prompts = [plan.agent_prompt and plan.agent_prompt.hash, plan.prompt.hash]
    substance = [substance_of(plan.settings), plan.source.body, prompts, *more]
    key = hashlib.sha256(to_json(substance).encode(errors="replace")).hexdigest()[:8]
    return runs.REPORTS / plan.name / f"{command}-{key}"


def substance_of(group: BaseModel, name: str = "") -> dict[str, Any]:
    values, kept = group.model_dump(mode="json"), dict[str, Any]()
    for key in (*_FIRST_KEYS.get(name, ()), *group.model_dump(exclude_defaults=True)):
        inner = getattr(group, key)
        if key == "panel":
            kept[key] = {member: substance_of(keys, key) for member, keys in inner.items()}
        elif key not in _OF_NO_CONSEQUENCE:
            kept[key] = substance_of(inner, key) if inner and key in _FIRST_KEYS else values[key]
    return kept


@dataclass(frozen=True)
class Trials:
    folder: Path
    may_call_agent: bool

    def run(
        self, name: str, source: PlanSource, begin: Callable[[Plan, Path], None], spent_on_writing: float
    ) -> None:
        """Only calls for the rows that it has not measured yet. Raises RunStopped."""
        folder = self.folder / name
        if (self.folder / ORIGINAL / FILE_NAME).exists():  # all of a search's runs address the judge alike
            with self.store(ORIGINAL) as store:
                source = source.model_copy(update={"edition": store.plan_source.edition})
        plan = load_plan(source, Faults())
        if not (folder / FILE_NAME).exists():
            folder.mkdir(parents=True, exist_ok=True)
            begin(plan, folder)
        elsewhere = self.spent() + spent_on_writing
        with self.store(name) as store:
            store.keep_plan(plan.source)
            job = Job(plan, store, self.may_call_agent, spent_elsewhere=elsewhere - spent(store))
            facts = execute(replace(job, may_call_scorers=self.may_call_agent))  # tuning reads only verdicts
        if facts.stopped:
            raise RunStopped(msg("stopped early: {problem}", facts.stopped))

    def store(self, name: str) -> Store:
        return Store.open(self.folder / name)

    def calls(self, name: str) -> int:
        with self.store(name) as store:
            facts = facts_with_usage(store, store.facts)
        return facts.agent.calls + facts.evaluator.calls

    def spent(self) -> float:
        total = 0.0
        for path in self.folder.glob(f"*/{FILE_NAME}"):
            with Store.open(path.parent) as store:
                total += spent(store)
        return total
