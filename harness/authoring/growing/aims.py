"""What new cases are most needed for: the dataset's gaps, and the ways in which a run failed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.authoring.datasets.lint import Linted
from harness.report.dossier import dossier_of
from harness.store.results import Results, stored_plan
from harness.store.store import Store

_FAILED_ROWS = 3
_RARE = 0.5
"""Of the commonest class's count."""
_MOST_RARE = 5


@dataclass(frozen=True)
class Aims:
    gaps: list[str]
    patterns: list[str]
    failed_rows: list[dict[str, Any]]


def aims_of(linted: Linted, run: Path | None) -> Aims:
    gaps = [
        f"{each.at_least - each.found} more of: {each.cases}" for each in linted.requirements if not each.met
    ]
    gaps += [f"{each.field} = {each.name}, which no case has" for each in linted.uncovered_classes]
    for balance in linted.balance:
        most = max(balance.counts.values(), default=0)
        rarest = sorted(balance.counts.items(), key=lambda item: item[1])[:_MOST_RARE]
        gaps += [f"{balance.field} = {name}, which is rare" for name, n in rarest if n < _RARE * most]
    if not run:
        return Aims(gaps, [], [])
    with Store.open(run) as store:
        plan = stored_plan(store)
        dossier = dossier_of(plan, store.facts, Results(store, plan))
    return Aims(
        gaps, [each["text"] for each in dossier.figures["patterns"]], list(dossier.rows[:_FAILED_ROWS])
    )
