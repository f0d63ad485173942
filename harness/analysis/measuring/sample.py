"""Draws rows for a person to label."""

import heapq
from collections.abc import Iterator

from harness.core.result import Result
from harness.core.text import digest
from harness.evaluator.levels import levels_of, scales_of
from harness.plan.plan import Plan
from harness.store.labels import stored_labels
from harness.store.results import Results
from harness.store.store import Store


def drawn_rows(store: Store, plan: Plan, size: int) -> list[Result]:
    """In an order that only the ids decide, so the top of a half-done sheet is a random sample too."""
    return heapq.nsmallest(size, _unlabelled(store, plan), key=_lot)


def _unlabelled(store: Store, plan: Plan) -> Iterator[Result]:
    """One judged repeat of each case that lacks a label."""
    results, scales, labels = Results(store, plan), scales_of(plan.prompt), stored_labels(store)
    for stored in store.cases():
        judged = [result for result in results.of(stored) if levels_of(result.verdict, scales)]
        is_done = all(any((r.case.id, r.repeat, name) in labels for r in judged) for name in scales)
        if judged and not is_done:
            yield judged[0]


def _lot(result: Result) -> str:
    return digest(f"label {result.case.id}")
