"""The runs of one search. Each is a run like any other, of one prompt on some of the cases."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.analysis.compare import RunPair
from harness.analysis.comparison import Comparison
from harness.analysis.explanation.dossier import Dossier
from harness.authoring.improving.halves import Halves
from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.strict_json import to_json
from harness.metrics.completeness import is_incomplete
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.report.dossier import dossier_of
from harness.run.ingest import Scope, ingest
from harness.run.job import Job
from harness.run.session import execute
from harness.store import folders
from harness.store.database import FILE_NAME
from harness.store.results import Results, stored_plan
from harness.store.store import Store
from harness.store.usage import facts_with_usage, spent

_OF_NO_CONSEQUENCE = (
    *("base_url", "api_key_env", "timeout", "retries", "rpm", "tpm", "price", "ca_file"),
    *("budget", "concurrency", "dataset", "prompt", "max_unmeasured"),
)


def search_folder(plan: Plan, halves: Halves) -> Path:
    """The same for as long as prompts, cases, metrics and models are, so that the search resumes."""
    prompts = [plan.agent_prompt and plan.agent_prompt.hash, plan.prompt.hash]
    substance = [
        _substance(plan.settings.model_dump(mode="json")),
        plan.source.body,
        prompts,
        halves.dataset_hash,
    ]
    key = hashlib.sha256(to_json(substance).encode(errors="replace")).hexdigest()[:8]
    return folders.REPORTS / plan.name / f"improve-{key}"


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

    def dossier(self, name: str) -> Dossier:
        with self.store(name) as store:
            plan = stored_plan(store)
            return dossier_of(plan, store.facts, Results(store, plan))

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
