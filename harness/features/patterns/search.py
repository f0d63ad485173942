"""What each row is like, and which errors it could have had: all that the search for patterns needs."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from harness.core.result import Finding, Pair, Result
from harness.core.strict_json import to_json
from harness.core.values import Field, Keys, as_boolean, as_number, band, is_label_set, label
from harness.plan.plan import Plan
from harness.plan.rules import Rule

ANSWER_ROOTS = ("output", "text")
FEWEST = 3
"""No fewer cases make a pattern, or stand against one."""
COMPARED = "compared"
"""The root of each value that is held against a truth. It is never offered, but shows its proxies."""

_MOST_PATHS_A_ROOT = 40
_MOST_LABELS = 100
_LONGEST_LABEL = 40
_DEEPEST = 5
_ID_KEYS = ("sample_id", "id")


def row_numbers() -> "array[int]":
    return array("I")


@dataclass
class Quantity:
    rows: "array[int]" = field(default_factory=row_numbers)
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, row: int, value: float) -> None:
        self.rows.append(row)
        self.values.append(value)


@dataclass
class Feature:
    """The values at one path, each with the rows that have it."""

    present: "array[int]" = field(default_factory=row_numbers)
    numbers: Quantity = field(default_factory=Quantity)
    lengths: Quantity = field(default_factory=Quantity)
    labels: "dict[str, array[int]]" = field(default_factory=dict)
    members: "dict[str, array[int]]" = field(default_factory=dict)

    def add(self, row: int, value: Any) -> None:
        self.present.append(row)
        if (number := as_number(value)) is not None:
            self.numbers.add(row, number)
        elif isinstance(value, list | tuple):
            self.lengths.add(row, len(value))
            if is_label_set(elements := list(value[:_MOST_LABELS])):
                for member in dict.fromkeys(map(label, elements)):
                    _add_row(self.members, member, row)
        elif isinstance(value, str):
            self.lengths.add(row, len(value))
            if len(value) <= _LONGEST_LABEL:
                _add_row(self.labels, label(value), row)
        elif isinstance(value, bool):
            _add_row(self.labels, "true" if value else "false", row)


def _add_row(rows_by_label: "dict[str, array[int]]", name: str, row: int) -> None:
    if name in rows_by_label:
        rows_by_label[name].append(row)
    elif len(rows_by_label) < _MOST_LABELS and len(name) <= _LONGEST_LABEL:
        rows_by_label[name] = array("I", [row])


class Features:
    def __init__(self) -> None:
        self.by_path: dict[Keys, Feature] = {}
        self._paths_by_root: Counter[str] = Counter()

    def add(self, row: int, result: Result) -> None:
        case, answer = result.case, result.answer
        self._walk(row, ("tags",), case.tags)
        for root, values in (("input", case.input), ("metadata", case.metadata)):
            for key, value in values.items():
                if key not in _ID_KEYS and key not in case.recorded:
                    self._walk(row, (root, key), value)
        if answer and isinstance(answer.output, dict | list):
            self._walk(row, ("output",), answer.output)
        elif answer:
            self._walk(row, ("text",), answer.scored_text)
        for (compared, _), pairs in result.pairs.items():
            if pairs and compared.paired_by is None:
                self._walk(row, (COMPARED, compared.list_name), pairs[0].actual)

    def _walk(self, row: int, path: Keys, value: Any) -> None:
        if isinstance(value, dict):
            for key, inner in value.items() if len(path) < _DEEPEST else ():
                self._walk(row, (*path, key), inner)
        elif value is not None and (feature := self.by_path.get(path) or self._opened(path)):
            feature.add(row, value)

    def _opened(self, path: Keys) -> Feature | None:
        if self._paths_by_root[path[0]] == _MOST_PATHS_A_ROOT:
            return None
        self._paths_by_root[path[0]] += 1
        return self.by_path.setdefault(path, Feature())


_MOST_CLASSES = 200
_MOST_CODES = 50
_WHOLE_ANSWER: frozenset[Keys] = frozenset((root,) for root in ANSWER_ROOTS)


@dataclass(eq=False)
class Source:
    """A comparison, a rule, a rubric, or a step that every row takes."""

    subject: str | None = None
    reads: frozenset[Keys] = frozenset()
    """The paths that define its errors."""
    is_about_the_case_only: bool = False
    """A broken or absent answer says nothing about why it is so."""
    rows: "array[int]" = field(default_factory=row_numbers)
    row_classes: "array[int]" = field(default_factory=row_numbers)
    classes: dict[str, int] = field(default_factory=dict)
    """The ground truth of a row decides which mistakes are open to it. "" stands for any."""
    failures: "dict[str, array[int]]" = field(default_factory=lambda: defaultdict(row_numbers))

    def add(self, row: int, codes: set[str], truth: str = "") -> None:
        if truth not in self.classes and len(self.classes) > _MOST_CLASSES:
            truth = ""
        self.rows.append(row)
        self.row_classes.append(self.classes.setdefault(truth, len(self.classes)))
        for code in sorted(codes):
            if code in self.failures or len(self.failures) < _MOST_CODES:
                self.failures[code].append(row)


class Sources:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._compared = {key: Source(key[0].name(), _compared_paths(*key)) for key in plan.comparisons}
        self._graded = {rule.name: Source(rule.name, _checked_paths(rule)) for rule in plan.prompt.rules}
        self._graded |= {name: Source(name) for name in plan.prompt.scales}
        scored = [*self._compared.values(), *self._graded.values()]
        self._overall = Source(reads=frozenset(path for source in scored for path in source.reads))
        ok_paths = frozenset(path for check in plan.recorded_ok.values() for path in check.paths)
        self._agent = Source(reads=ok_paths, is_about_the_case_only=True)
        self._evaluator = Source(reads=ok_paths)
        self._form = Source(is_about_the_case_only=True)

    def __iter__(self) -> Iterator[Source]:
        yield from (*self._compared.values(), *self._graded.values())
        yield from (self._overall, self._form, self._agent, self._evaluator)

    def add(self, row: int, result: Result) -> None:
        self._agent.add(row, _codes(result, "agent_failed"))
        if result.status == "agent_error":
            return
        self._evaluator.add(
            row, _codes(result, "evaluator_failed", "unreadable", "token_cap", "check_stopped")
        )
        self._form.add(row, _codes(result, "format", "noted_l1", "missing_field"))
        truths = [self._add_comparison(row, key, result) for key in result.pairs]
        # An answer that lacks its fields breaks every rule, which L1 has already said.
        if result.is_complete is False or (result.answer and _is_unread(result)):
            return
        for name, grade in result.grades.items():
            if grade.passed is not None:
                self._graded[name].add(row, {f.code for f in result.findings if _grade_name(f) == name})
        if result.is_measured:
            said_already = {f.code for f in result.findings if f.kind not in ("low_score", "evaluator_code")}
            self._overall.add(row, set(result.errors) - said_already, next(filter(None, truths), ""))

    def _add_comparison(self, row: int, key: tuple[Field, Field], result: Result) -> str:
        """Gives the row's class."""
        pairs = [pair for pair in result.pairs[key] if pair.actual is not None]
        if not pairs:
            return ""
        names = {key[0].name(pair.element) for pair in pairs}
        codes = {
            finding.code
            for finding in result.findings
            if finding.kind in ("differs", "band", "labels", "extra_item") and finding.facts["field"] in names
        }
        truth = self._class(key, pairs[0]) if key[0].paired_by is None else ""
        self._compared[key].add(row, codes, truth)
        return truth

    def _class(self, key: tuple[Field, Field], pair: Pair) -> str:
        ways, name = sorted(self._plan.comparisons[key]), key[1].name()
        if isinstance(pair.expected, list | dict):
            return ""
        if any(way == "class" for way, _ in ways) or as_boolean(pair.expected) is not None:
            return f"{name} == {literal(label(pair.expected))}"
        edges, number = ways[0][1], as_number(pair.expected)
        return _band_text(name, edges, band(number, edges)) if edges and number is not None else ""


def literal(name: str) -> str:
    """A label as a Check spells it."""
    return name if name in ("true", "false") or as_number(name) is not None else to_json(name)


def _band_text(name: str, edges: tuple[float, ...], index: int) -> str:
    if index == len(edges):
        return f"{name} >= {label(edges[-1])}"
    below = f"{name} < {label(edges[index])}"
    return f"{label(edges[index - 1])} <= {below}" if index else below


def _is_unread(result: Result) -> bool:
    return bool(result.answer and result.answer.format_fault and result.answer.output is None)


def _codes(result: Result, *kinds: str) -> set[str]:
    return {finding.code for finding in result.findings if finding.kind in kinds}


def _grade_name(finding: Finding) -> str | None:
    return finding.facts.get("rule") or finding.facts.get("rubric")


def _compared_paths(compared: Field, truth: Field) -> frozenset[Keys]:
    paths = {(compared.root, *compared.keys), (COMPARED, compared.list_name), (truth.root, *truth.keys)}
    return frozenset(paths | {("text",)})


def _checked_paths(rule: Rule) -> frozenset[Keys]:
    paths = rule.check.paths if rule.check else frozenset()
    return paths | _WHOLE_ANSWER if paths & _WHOLE_ANSWER else paths


class Pattern(BaseModel, frozen=True):
    """Every count is of the rows that could have had the error."""

    code: str
    subject: str | None = None
    """The field, rule or rubric that gave the error."""
    among: str | None = None
    """Set where only one class was searched: `ground_truth.should_filter == false`."""
    condition: str
    """As a Check would have it: `output.dimension_a < 10`."""
    others: tuple[str, ...] = ()
    """Less plain conditions that cover the same rows."""
    ids: tuple[str, ...]
    """The cases that have both the error and the condition."""
    places: tuple[int, ...] = ()
    """Those rows, by the order in which the search was given them."""
    hits: int
    """Rows that have both."""
    failures: int
    """Rows that have the error."""
    rows_with: int
    rows_without: int
    p: float
    """Allows for the whole search, over every error."""

    @property
    def rate_with(self) -> float:
        return self.hits / self.rows_with

    @property
    def rate_without(self) -> float:
        return (self.failures - self.hits) / self.rows_without


_MOST_ERRORS = 16


class PatternSearch:
    """Takes a run's results one by one, and then says what its errors go with."""

    def __init__(self, plan: Plan) -> None:
        self._sources = Sources(plan)
        self._features = Features()
        self._cases: dict[str, int] = {}
        self._row_cases = row_numbers()
        self._places, self._given = row_numbers(), 0

    def add(self, result: Result) -> None:
        self._given += 1
        if result.status == "pending":
            return
        self._places.append(self._given - 1)
        row = len(self._row_cases)
        self._row_cases.append(self._cases.setdefault(result.case.id, len(self._cases)))
        self._features.add(row, result)
        self._sources.add(row, result)

    def patterns(self) -> list[Pattern]:
        """Strongest first. Errors that fall at random give any at all in at most 6% of runs."""
        errors = [
            (source, code)
            for source in self._sources
            for code, rows in source.failures.items()
            if FEWEST <= len(rows) <= len(source.rows) - FEWEST
        ]
        if not errors:
            return []
        from harness.features.patterns.significance import strongest_patterns  # numpy is slow to import

        errors.sort(key=lambda error: -len(error[0].failures[error[1]]))
        found = strongest_patterns(errors[:_MOST_ERRORS], self._features, self._row_cases, list(self._cases))
        return [p.model_copy(update={"places": tuple(self._places[row] for row in p.places)}) for p in found]
