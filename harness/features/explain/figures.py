"""A run's figures and failed rows, gathered for the model that explains them."""

from collections.abc import Iterable
from pathlib import Path

from harness.core.result import Result
from harness.features.explain.failures import MOST_ROWS, FailedRows, Failures
from harness.plan.plan import Plan
from harness.report.extras import Extras
from harness.report.gather import Gatherer
from harness.report.row import Row
from harness.report.tables import MOST_CODES
from harness.report.words import load_words
from harness.store.store import RunFacts


def failures_of(plan: Plan, facts: RunFacts, results: Iterable[Result]) -> Failures:
    words = load_words(plan.language)
    gatherer, failed = Gatherer(plan, words, Extras()), FailedRows()
    for result in results:
        row = Row(result, plan, words)
        gatherer.add(row)
        failed.add(result, row.why)
    report = gatherer.report(Path(), facts)
    figures = {
        "rows": report.summary.rows.model_dump(),
        "metrics": [
            {"value": line.value} | line.figures.model_dump(include={"name", "measure", "n", "target", "met"})
            for line in report.metrics
        ],
        "errors": {line.code: line.rows for line in report.errors[:MOST_CODES]},
        "patterns": [{"text": p.text, "ids": p.ids[:MOST_ROWS]} for p in report.summary.patterns],
    }
    return Failures(gatherer.results_hash, figures, failed.sample())
