"""What the assistant is given to read: the figures of a run, and a sample of its failed rows."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from harness.core.result import Result
from harness.core.strict_json import as_text, to_json
from harness.core.text import shorten
from harness.features.reporting import sections
from harness.plan.plan import Plan
from harness.plan.prompts import EvaluatorPrompt
from harness.report.row import Row
from harness.report.sections.metrics import Metrics
from harness.report.sections.problems import MOST_CODES
from harness.report.words import load_words
from harness.report.write import summarise
from harness.store.store import RunFacts

MOST_ROWS = 30
_MOST_CHARACTERS = 24_000
_MOST_PASSED = 3
_MOST_KINDS = 50
_MOST_REASONS = 5
_LONGEST_TEXT = 800
_ID_KEYS = ("sample_id", "id")


@dataclass(frozen=True)
class Failures:
    results_hash: str
    figures: dict[str, Any]
    """Row counts, metrics, errors and patterns, as code computed them."""
    rows: Sequence[dict[str, Any]]
    passed: Sequence[dict[str, Any]]
    """A few, for contrast. They have no ids, so that no claim cites them."""


class FailedRows:
    """A sample in which each combination of errors has its turn."""

    def __init__(self) -> None:
        self._by_errors: dict[tuple[str, ...], dict[str, dict[str, Any]]] = {}
        self.passed: dict[str, dict[str, Any]] = {}

    def add(self, result: Result, why: Sequence[str]) -> None:
        errors = tuple(result.errors)
        if result.status == "passed" and len(self.passed) < _MOST_PASSED:
            row = described(result)
            self.passed[row.pop("id")] = row
        if result.status == "failed" and (errors in self._by_errors or len(self._by_errors) < _MOST_KINDS):
            rows = self._by_errors.setdefault(errors, {})
            if len(rows) < MOST_ROWS and result.case.id not in rows:
                rows[result.case.id] = described(result) | {"why": list(why[:_MOST_REASONS])}

    def sample(self) -> list[dict[str, Any]]:
        chosen: dict[str, dict[str, Any]] = {}
        room = _MOST_CHARACTERS
        for row in self._in_turn():
            if row["id"] not in chosen and len(chosen) < MOST_ROWS and room > 0:
                chosen[row["id"]] = row
                room -= len(to_json(row))
        return list(chosen.values())

    def _in_turn(self) -> Iterator[dict[str, Any]]:
        kinds = sorted((rows.values() for rows in self._by_errors.values()), key=len, reverse=True)
        return filter(None, chain.from_iterable(zip_longest(*kinds)))


def described(result: Result) -> dict[str, Any]:
    case = result.case
    parts = {
        "input": {key: value for key, value in case.input.items() if key not in _ID_KEYS} or None,
        "ground_truth": case.ground_truth,
        "evidence": case.evidence or None,
        "turns": list(case.turns) or None,
        "calls": (result.answer and result.answer.calls) or None,
        "answer": result.answer and result.answer.text,
        "verdict": result.verdict and result.verdict.fields,
    }
    given = {name: _within_bounds(value) for name, value in parts.items() if value is not None}
    return {"id": case.id, "errors": result.errors, **given}


def _within_bounds(value: Any) -> Any:
    text = as_text(value)
    return value if len(text) <= _LONGEST_TEXT else shorten(text, _LONGEST_TEXT)


def failures_of(plan: Plan, facts: RunFacts, results: Iterable[Result]) -> Failures:
    words, gathering = load_words(plan.language), sections(plan)
    results_hash, failed = ResultsHash(), FailedRows()
    for result in results:
        row = Row(result, plan, words)
        for section in gathering:
            section.add(row)
        results_hash.add(result)
        failed.add(result, row.why)
    summary = summarise(plan, gathering, facts, Path())
    metrics = next(section for section in gathering if isinstance(section, Metrics))
    figures = {
        "rows": summary.rows.model_dump(),
        "metrics": [
            {"value": line.value} | line.figures.model_dump(include={"name", "measure", "n", "target", "met"})
            for line in metrics.lines
        ],
        "errors": dict(list(summary.errors.items())[:MOST_CODES]),
        "patterns": [{"text": p.text, "ids": p.ids[:MOST_ROWS]} for p in summary.patterns],
    }
    return Failures(str(results_hash), figures, failed.sample(), list(failed.passed.values()))


class ResultsHash:
    """Changes when any row's outcome does. An explanation holds only as long as this stays."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, result: Result) -> None:
        faults = [(finding.code, finding.kind, finding.facts) for finding in result.findings]
        self._hash.update(ascii((result.case.id, result.repeat, result.status, faults)).encode())

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]


def criteria_of(prompt: EvaluatorPrompt) -> dict[str, dict[str, Any]]:
    """What answers are held to, in the prompt's own words: by kind, then by name."""
    rubrics = {each.name: {"levels": each.levels, "pass": each.pass_level} for each in prompt.rubrics}
    checklists = {
        each.name: {
            "question": each.question,
            "items": each.check.text if each.check else each.items,
            "pass": each.pass_share,
        }
        for each in prompt.checklists
    }
    rules = {rule.name: rule.requirement for rule in prompt.rules}
    kinds: dict[str, dict[str, Any]] = {"rules": rules, "rubrics": rubrics, "checklists": checklists}
    return {kind: parts for kind, parts in kinds.items() if parts}
