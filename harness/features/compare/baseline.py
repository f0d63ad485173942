"""What changed against the baseline, on a report's first screen.

The comparison is kept with the run, so that a later report needs no other folder.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.core.errors import HarnessError
from harness.core.text import digest, shown
from harness.features.compare.comparison import PAGE_NAME, Comparison
from harness.plan.plan import Plan
from harness.report.blocks import PAGE, Block, Group, Text
from harness.report.section import Report, Section
from harness.report.summary import BaselineSummary
from harness.report.text import as_argument
from harness.store.store import RunFacts, Store

_NOTE = "baseline"


class _Kept(BaseModel, frozen=True):
    comparison: Comparison
    results: str
    """Changes when the run is resumed, or scored otherwise."""


def compare_with_baseline(store: Store, plan: Plan, baseline: Path) -> Comparison | None:
    """Before the reports are written. None where it fails, which must not cost the run its reports."""
    from harness.features.compare.compare import compare

    try:
        comparison = compare(baseline, store.folder)
    except HarnessError:
        return None
    store.keep_note(_NOTE, _Kept(comparison=comparison, results=_state(store, plan)).model_dump())
    return comparison


def baseline_of(store: Store) -> Path | None:
    return Path(kept.comparison.a) if (kept := _kept(store)) else None


def _kept(store: Store) -> _Kept | None:
    try:
        return _Kept.model_validate(note) if (note := store.note(_NOTE)) else None
    except ValueError:
        raise store.explained(ValueError("its record of the baseline is damaged")) from None


def _state(store: Store, plan: Plan) -> str:
    metrics = [(metric.name, metric.text, metric.target and metric.target.text) for metric in plan.metrics]
    keys: dict[str, Any] = {
        "output": True,
        "pass_score": True,
        "max_unmeasured": True,
        "dataset": {"sets", "values"},
    }
    return digest(
        ascii((store.facts.seconds, metrics, plan.prompt.hash, plan.settings.model_dump(include=keys)))
    )


class Baseline(Section):
    part = "baseline"

    def start(self) -> None:
        self._comparison: Comparison | None = None

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        if not (self.store and (kept := _kept(self.store))):
            return {}
        from harness.features.compare.section import GATES

        found = kept.comparison
        self._comparison = found if kept.results == _state(self.store, self.plan) else None
        gate = GATES[found.exit_code][0] if self._comparison else "outdated"
        return {"baseline": BaselineSummary.model_validate({"run": found.a, "gate": gate})}

    def blocks(self, report: Report) -> Iterator[Block]:
        words, link = self.words, []
        if (report.folder / PAGE_NAME).is_file():
            link = [Text(words("page.to_comparison"), href=PAGE_NAME, shown_in=PAGE)]
        if not (baseline := report.summary.baseline):
            yield Group(words("page.comparison"), link)
            return
        from harness.features.compare.section import ComparisonSection

        if self._comparison:
            said = list(ComparisonSection(self.plan, self._comparison, report.folder).in_brief())
        else:
            command = f"harness compare {as_argument(baseline.run)} {as_argument(shown(report.folder))}"
            said = [Text(words("baseline_outdated", a=baseline.run, command=command))]
        yield Group(words("heading.baseline"), [*said, *link])
