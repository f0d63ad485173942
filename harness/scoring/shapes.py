"""Whether a field holds one class, a set of labels, or people's words for booleans or numbers.

It is decided once for a run, never row by row.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel

from harness.core.labels import typed_number, yes_or_no
from harness.core.text import typed_list
from harness.core.values import Field, as_boolean, as_number, dig, distinct, is_label_set
from harness.plan.plan import Plan
from harness.scoring.ground_truth import LabelReadings, Pairing, Roots, counts_positives

Reason = Literal["plan", "list", "separators", "answers", "default"]

MOST_ANSWERS = 200
"""The first that give a field speak for all, so that opening a run costs no pass over it."""
_EXACT = "exact "


class Shape(BaseModel, frozen=True):
    field: str
    shape: Literal["class", "set"]
    decided_by: Reason


@dataclass
class Cells:
    """How many of a field's values are of each kind."""

    total: int = 0
    lists: int = 0
    separated: int = 0
    booleans: int = 0
    nested: int = 0
    """Objects and lists of them, which are compared whole."""
    words: int = 0
    """Such as 是 and 否."""
    numbers: int = 0
    typed_numbers: int = 0
    """Such as 1,200."""

    def add(self, value: Any) -> None:
        self.total += 1
        if is_label_set(value):
            self.lists += 1
        elif isinstance(value, dict | list):
            self.nested += 1
        elif as_boolean(value) is not None:
            self.booleans += 1
        else:
            separated, word, number, typed = _traits(value)
            self.separated += separated
            self.words += word
            self.numbers += number
            self.typed_numbers += typed


@lru_cache(maxsize=64)
def _traits(value: Any) -> tuple[bool, bool, bool, bool]:
    """A few classes fill most cells."""
    word, number, typed = (read(value) is not None for read in (yes_or_no, as_number, typed_number))
    return is_separated(value), word, number, typed


def is_separated(value: Any) -> bool:
    return isinstance(value, str) and len(typed_list(value)) > 1


def truth_name(truth: Field) -> str:
    return truth.name().removeprefix("ground_truth.")


class Shapes:
    """Of the truths that are compared as labels. It is given the cases, then answers in the cases' order."""

    def __init__(self, plan: Plan) -> None:
        self._pairing = Pairing(plan)
        self._listed = plan.settings.dataset.sets if plan.settings.dataset else None
        self._fields: dict[Field, list[Field]] = {}
        for field, truth in plan.comparisons:
            if truth not in self._pairing.numeric_truths:
                self._fields.setdefault(truth, []).append(field)
        self._truths = distinct(truth for _, truth in plan.comparisons if truth.root != "verdict")
        self._wants_booleans = {metric.truth for metric in plan.metrics if counts_positives(metric)}
        self.cells = {truth: Cells() for truth in self._fields}
        self._answers = {truth: Cells() for truth in self._fields}

    @property
    def readings(self) -> LabelReadings:
        sets = frozenset(truth for truth in self._fields if self.of(truth).shape == "set")
        return LabelReadings(
            sets,
            booleans=frozenset(filter(self._has_booleans, self._fields)) - sets,
            numbers=frozenset(filter(self._has_numbers, self._fields)) - sets,
            exact=frozenset(self._pairing.exact),
        )

    def _has_booleans(self, truth: Field) -> bool:
        answers = self._answers[truth]
        is_wanted = truth in self._wants_booleans or 2 * answers.booleans > answers.total
        return is_wanted and bool(self.cells[truth].words)

    def _has_numbers(self, truth: Field) -> bool:
        answers = self._answers[truth]
        return 2 * answers.numbers > answers.total and bool(self.cells[truth].typed_numbers)

    def of(self, truth: Field) -> Shape:
        is_set, reason = self._decided(truth)
        return Shape(field=truth_name(truth), shape="set" if is_set else "class", decided_by=reason)

    def names(self, truth: Field) -> list[str]:
        """Those by which `dataset.sets` may list it."""
        return [truth_name(truth), truth.name(), *(field.name() for field in self._fields[truth])]

    def add_case(self, roots: Roots) -> None:
        for truth in self._truths:
            for value in self._values(truth, roots):  # even of a number, as the pairing notes its name
                if truth in self.cells:
                    self.cells[truth].add(value)

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """What the cases came to, as a run stores it."""
        exact = {_EXACT + truth.name(): {"any": int(truth in self._pairing.exact)} for truth in self._truths}
        return exact | {truth.name(): vars(cells) for truth, cells in self.cells.items()}

    def restore(self, counts: Mapping[str, Mapping[str, int]]) -> None:
        self.cells |= {truth: Cells(**counts[truth.name()]) for truth in self.cells if truth.name() in counts}
        self._pairing.exact.update(t for t in self._truths if dig(counts, (_EXACT + t.name(), "any")))

    def add_answer(self, roots: Roots) -> None:
        for truth in filter(self._is_listening, self._fields):
            for value in self._values(truth, roots) if truth.root == "verdict" else ():
                self.cells[truth].add(value)
            for field in self._fields[truth]:
                for value in self._values(field, roots):
                    self._answers[truth].add(value)

    def has_answers(self, truth: Field) -> bool:
        return bool(self._answers[truth].total)

    @property
    def wants_answers(self) -> bool:
        """Even where the cases so far decide, as later ones may not."""
        return any(map(self._is_listening, self._fields))

    @property
    def open_truths(self) -> list[Field]:
        """Those whose shape further answers could change."""
        return [truth for truth in self._fields if self._is_open(truth)]

    def could_follow(self, roots: Roots) -> bool:
        """Whether answers like this one could change how the cases are read."""
        return any(
            is_label_set(value)
            or (field.root == truth.root == "verdict" and is_separated(value))
            or self._is_in_peoples_words(truth)
            for truth in self.open_truths
            for field in (truth, *self._fields[truth])
            for value in self._values(field, roots)
        )

    def _is_in_peoples_words(self, truth: Field) -> bool:
        cells = self.cells[truth]
        return bool(cells.words or cells.typed_numbers)

    def _is_listening(self, truth: Field) -> bool:
        answers = self._answers[truth]
        is_heard = 2 * answers.lists > MOST_ANSWERS or 2 * (answers.total - answers.lists) >= MOST_ANSWERS
        return not is_heard and (self._listed is None or self._is_in_peoples_words(truth))

    def _is_open(self, truth: Field) -> bool:
        return self._is_listening(truth) and (
            truth.root == "verdict" or not self._by_cells(truth) or self._is_in_peoples_words(truth)
        )

    def _decided(self, truth: Field) -> tuple[bool, Reason]:
        if self._listed is not None:
            return any(name in self._listed for name in self.names(truth)), "plan"
        answers = self._answers[truth]
        by_answers: tuple[bool, Reason] = (
            (True, "answers") if 2 * answers.lists > answers.total else (False, "default")
        )
        return self._by_cells(truth) or by_answers

    def _by_cells(self, truth: Field) -> tuple[bool, Reason] | None:
        cells = self.cells[truth]
        if cells.nested or 0 < cells.booleans == cells.total:
            return False, "default"
        if cells.lists:
            return True, "list"
        if cells.separated <= cells.typed_numbers and self._has_numbers(truth):
            return False, "default"
        return (True, "separators") if 0 < cells.total <= 2 * cells.separated else None

    def _values(self, field: Field, roots: Roots) -> Iterator[Any]:
        values = self._pairing.values(field, roots) if field.root in roots else ()
        return (value for value in values if value not in (None, ""))
