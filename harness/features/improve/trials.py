"""The runs of one search: which cases they take, and how many calls they may make."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.core.calls import before_each_try
from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.strict_json import to_json
from harness.features.compare.compare import RunPair
from harness.features.compare.comparison import Comparison
from harness.features.explain.failures import Failures, failures_of
from harness.metrics.paired import FEWEST_CASES, Discordance
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.report.summary import is_incomplete
from harness.run.ingest import DatasetDigest, Scope, ingest
from harness.run.preflight import checked_cases
from harness.run.runner import Job, execute
from harness.store import runs
from harness.store.database import FILE_NAME
from harness.store.results import Results, stored_plan
from harness.store.store import Store
from harness.store.usage import facts_with_usage, spent


@dataclass(frozen=True)
class Split:
    working: tuple[str, ...]
    held_out: tuple[str, ...]
    dataset_hash: str

    @property
    def detectable(self) -> float | None:
        """Before any is run, so for an agent without noise."""
        return Discordance(wins=0, losses=0, n=len(self.held_out)).detectable


def split_of(plan: Plan, faults: Faults) -> Split:
    """Raises BadInput."""
    digest = DatasetDigest()
    ids = [case.id for case in digest.through(checked_cases(plan, faults))]
    faults.raise_errors()
    if len(ids) < 2 * FEWEST_CASES:
        problem = f"{len(ids)} cases cannot show a gain: it takes {2 * FEWEST_CASES} at the very least."
        raise BadInput.at(plan.front.where("dataset"), f"{problem} `harness dataset generate` writes more.")
    ranked = sorted(ids, key=lambda each: hashlib.sha256(each.encode(errors="replace")).digest())
    held = set(ranked[: len(ids) // 2])
    return Split(
        working=tuple(each for each in ids if each not in held),
        held_out=tuple(each for each in ids if each in held),
        dataset_hash=digest.hash,
    )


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
            raise RunStopped(f"the {self._most} calls of --max-calls are spent. Raise it.")
        try:
            with self._path.open("ab") as tally:
                tally.write(b".")
        except OSError as error:
            raise RunStopped(f"the calls cannot be counted: {error.strerror}.") from None
        self.used += 1


_OF_NO_CONSEQUENCE = (
    *("base_url", "api_key_env", "timeout", "retries", "rpm", "tpm", "price", "ca_file"),
    *("budget", "concurrency", "dataset", "prompt", "max_unmeasured"),
)


def search_folder(plan: Plan, split: Split) -> Path:
    """The same for as long as prompts, cases, metrics and models are, so that the search resumes."""
    prompts = [plan.agent_prompt and plan.agent_prompt.hash, plan.prompt.hash]
    substance = [
        _substance(plan.settings.model_dump(mode="json")),
        plan.source.body,
        prompts,
        split.dataset_hash,
    ]
    key = hashlib.sha256(to_json(substance).encode(errors="replace")).hexdigest()[:8]
    return runs.REPORTS / plan.name / f"improve-{key}"


def _substance(keys: dict[str, Any]) -> dict[str, Any]:
    roles = {role: _substance(keys[role]) for role in ("agent", "evaluator", "assistant") if keys.get(role)}
    return {key: value for key, value in keys.items() if key not in _OF_NO_CONSEQUENCE} | roles


@dataclass(frozen=True)
class Trials:
    plan: Plan
    folder: Path
    dataset_hash: str

    def run(self, name: str, prompt: Path | None, ids: Collection[str], writer_cost: float) -> None:
        """Only calls for the rows that it has not measured yet. Raises RunStopped."""
        plan, folder, faults = self.plan, self.folder / name, Faults()
        if prompt:
            plan = load_plan(plan.source.overridden({"agent.prompt": prompt}), faults)
        if not (folder / FILE_NAME).exists():
            folder.mkdir(parents=True, exist_ok=True)
            try:
                ingest(plan, folder, Scope(ids=frozenset(ids), chosen_from=self.dataset_hash), faults)
            except BadInput as bad:  # it was sound when the search began
                raise RunStopped(f"{bad.faults[0].message} Put it back, or a new search begins.") from None
        elsewhere = self.spent() + writer_cost
        with self.store(name) as store:
            store.keep_plan(plan.source)
            facts = execute(Job(plan, store, True, spent_elsewhere=elsewhere - spent(store)))
        if facts.stopped:
            raise RunStopped(f"stopped early: {facts.stopped}")

    def store(self, name: str) -> Store:
        return Store.open(self.folder / name)

    def is_incomplete(self, name: str) -> bool:
        with self.store(name) as store:
            plan = stored_plan(store)
            return is_incomplete(plan, store.facts, Counter(each.status for each in Results(store, plan)))

    def comparison(self, a: str, b: str) -> Comparison:
        with self.store(a) as first, self.store(b) as second:
            return RunPair(first, second).comparison()

    def failures(self, name: str) -> Failures:
        with self.store(name) as store:
            plan = stored_plan(store)
            return failures_of(plan, store.facts, Results(store, plan))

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
