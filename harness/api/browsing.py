"""The verbs that look at earlier runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.api.arguments import PathLike
from harness.core.errors import BadInput
from harness.plan.files import shown
from harness.report.jsonl import record
from harness.report.row import Row
from harness.report.stored import stored_summaries
from harness.report.summary import Summary
from harness.report.words import load_words
from harness.store.folders import locate
from harness.store.results import Results, stored_plan
from harness.store.store import Store


def history(plan: PathLike | None = None) -> list[Summary]:
    """A plan's runs under reports/, oldest first. With no plan, the latest run of each."""
    if plan is not None:
        path = Path(plan)
        return stored_summaries(path.stem if path.is_file() or path.suffix == ".md" else path.name)
    return list({summary.plan: summary for summary in stored_summaries(None)}.values())


def show(run: PathLike, case_id: str | int | None = None) -> list[dict[str, Any]]:
    """The rows that did not pass, or each repeat of one case with its whole exchange."""
    if case_id is None:
        return [record(row) for row in rows_of(run, None)]
    return [
        record(row)
        | row.result.case.model_dump(include={"input", "ground_truth", "metadata"})
        | {"transcript": [vars(said) for said in row.result.transcript]}
        for row in rows_of(run, str(case_id))
    ]


def rows_of(run: PathLike, case_id: str | None, *, with_passed: bool = False) -> Iterator[Row]:
    with Store.open(locate(Path(run))) as store:
        plan = stored_plan(store)
        results, words = Results(store, plan), load_words(plan.language)
        if case_id is None:
            yield from (Row(r, plan, words) for r in results if with_passed or r.status != "passed")
        elif stored := store.case(case_id):
            yield from (Row(result, plan, words) for result in results.of(stored))
        else:
            raise BadInput.at(
                shown(store.folder), f'there is no case "{case_id}". Leave the id out for a list.'
            )
