"""Checks a file of labels against the run whose answers they judge."""

from collections.abc import Iterator

from harness.analysis.measuring.label_rows import ANSWER_HASH, HUMAN, REPEAT, LabelRow, Typed, label_rows
from harness.core.errors import BadInput, Faults, suggestion
from harness.core.result import Result
from harness.core.text import fold, shorten
from harness.core.values import as_number
from harness.dataset.files import SourceFile
from harness.evaluator.levels import levels_of, scales_of
from harness.plan.plan import Plan
from harness.store.labels import Label, answer_hash
from harness.store.results import Results
from harness.store.store import Store

_KEPT = ("yes", "y", "true", "pass", "是", "对", "通过", "符合")
_BROKEN = ("no", "n", "false", "fail", "否", "错", "不通过", "不符合")


def read_labels(file: SourceFile, store: Store, plan: Plan, faults: Faults) -> list[Label]:
    """Raises BadInput with every fault in the file."""
    reader = _Reader(store, plan, faults)
    found: dict[tuple[str, int, str], tuple[Label, str]] = {}
    try:
        for row in label_rows(file, plan.prompt.judged_names, faults):
            for label, where in reader.labels(row):
                first, first_at = found.setdefault(label[:3], (label, where))
                if first != label:
                    faults.error(where, f'case "{label.id}" has another label in {first_at}. Keep one.')
    except BadInput as bad:
        faults.add(bad)
    if not found and not faults.errors:
        columns = " or ".join(HUMAN + name for name in plan.prompt.judged_names)
        faults.error(file.label, f"no row is labelled. Fill in {columns}, and save the file.")
    faults.raise_errors()
    return [label for label, _ in found.values()]


class _Reader:
    def __init__(self, store: Store, plan: Plan, faults: Faults) -> None:
        self._store, self._faults = store, faults
        self._results, self._scales = Results(store, plan), scales_of(plan.prompt)
        self._names = {HUMAN + fold(name): name for name in self._scales}
        self._rules = {rule.name for rule in plan.prompt.judged_rules}
        self._reported: set[str] = set()

    def labels(self, row: LabelRow) -> Iterator[tuple[Label, str]]:
        typed = {key: cell for key, cell in row.cells.items() if key.startswith(HUMAN)}
        named = [(name, cell) for key, cell in typed.items() if (name := self._name(key, cell))]
        levels = [(name, self._level(name, cell), cell.where) for name, cell in named]
        if not typed or not (result := self._result(row)):
            return
        if not levels_of(result.verdict, self._scales):
            self._faults.warn(row.where, "this row has no verdict, so its label does not count yet.")
        for name, level, where in levels:
            if level is not None:
                yield Label(result.case.id, result.repeat, name, level, answer_hash(result)), where

    def _name(self, key: str, cell: Typed) -> str | None:
        if key not in self._names and key not in self._reported:
            self._reported.add(key)
            name = key.removeprefix(HUMAN)
            hint = suggestion(name, self._scales)
            self._faults.error(cell.where, f'the evaluator judges no rule or rubric "{name}".{hint}')
        return self._names.get(key)

    def _level(self, name: str, cell: Typed) -> int | None:
        (low, high), text = self._scales[name], fold(cell.text)
        if name in self._rules and text in (*_KEPT, *_BROKEN):
            return int(text in _KEPT)
        if (level := _whole_number(cell, low, high)) is not None:
            return level
        scale = "yes or no" if name in self._rules else f"a whole number from {low} to {high}"
        problem = f'"{shorten(cell.text, 40)}" is not on the scale of {name}'
        self._faults.error(cell.where, f"{problem}. Give {scale}, or leave it blank.")
        return None

    def _result(self, row: LabelRow) -> Result | None:
        if not (case_id := row.cells.get("id") or row.cells.get("sample_id")):
            self._faults.error(row.where, "this row has a label but no id. Give it its case's id.")
        elif not (stored := self._store.case(case_id.text)):
            message = f'the run has no case "{shorten(case_id.text, 60)}". Use the ids in its results.xlsx.'
            self._faults.error(case_id.where, message)
        elif result := self._repeat(row, self._results.of(stored)):
            if not (given := row.cells.get(ANSWER_HASH)) or fold(given.text) == answer_hash(result):
                return result
            problem = f'this label is for another answer than this run gave to case "{result.case.id}"'
            self._faults.error(given.where, f"{problem}. Draw this run's own rows with --sample.")
        return None

    def _repeat(self, row: LabelRow, results: list[Result]) -> Result | None:
        if not (cell := row.cells.get(REPEAT)):
            if len(results) > 1 and REPEAT not in self._reported:
                self._reported.add(REPEAT)
                self._faults.warn(row.where, "a label without a `repeat` is taken to be for repeat 0.")
            return results[0]
        if (repeat := _whole_number(cell, 0, len(results) - 1)) is not None:
            return results[repeat]
        problem = f'there is no repeat "{shorten(cell.text, 40)}"'
        self._faults.error(cell.where, f"{problem}. This run's are numbered 0 to {len(results) - 1}.")
        return None


def _whole_number(cell: Typed, low: int, high: int) -> int | None:
    number = as_number(fold(cell.text).removesuffix("分"))
    return int(number) if number is not None and number % 1 == 0 and low <= number <= high else None
