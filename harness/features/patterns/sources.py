"""Where errors come from: which rows could have had each, and which fields define it."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.core.result import Finding, Pair, Result
from harness.core.strict_json import to_json
from harness.core.values import Field, Keys, as_boolean, as_number, band, label
from harness.features.patterns.features import ANSWER_ROOTS, COMPARED, row_numbers
from harness.plan.plan import Plan
from harness.plan.rules import Rule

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
        self._marked = {rule.name: Source(rule.name, _checked_paths(rule)) for rule in plan.prompt.rules}
        self._marked |= {rubric.name: Source(rubric.name) for rubric in plan.prompt.rubrics}
        scored = [*self._compared.values(), *self._marked.values()]
        self._overall = Source(reads=frozenset(path for source in scored for path in source.reads))
        ok_paths = frozenset(path for check in plan.recorded_ok.values() for path in check.paths)
        self._agent = Source(reads=ok_paths, is_about_the_case_only=True)
        self._evaluator = Source(reads=ok_paths)
        self._form = Source(is_about_the_case_only=True)

    def __iter__(self) -> Iterator[Source]:
        yield from (*self._compared.values(), *self._marked.values())
        yield from (self._overall, self._form, self._agent, self._evaluator)

    def add(self, row: int, result: Result) -> None:
        self._agent.add(row, _codes(result, "agent_failed"))
        if result.status == "agent_error":
            return
        self._evaluator.add(row, _codes(result, "evaluator_failed", "unreadable", "token_cap"))
        self._form.add(row, _codes(result, "format", "noted_l1", "missing_field"))
        truths = [self._add_comparison(row, key, result) for key in result.pairs]
        # An answer that lacks its fields breaks every rule, which L1 has already said.
        if result.is_complete is False or (result.answer and _is_unread(result)):
            return
        for name, mark in result.grades.items():
            if mark.passed is not None:
                self._marked[name].add(row, {f.code for f in result.findings if _mark_name(f) == name})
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


def _mark_name(finding: Finding) -> str | None:
    return finding.facts.get("rule") or finding.facts.get("rubric")


def _compared_paths(compared: Field, truth: Field) -> frozenset[Keys]:
    paths = {(compared.root, *compared.keys), (COMPARED, compared.list_name), (truth.root, *truth.keys)}
    return frozenset(paths | {("text",)})


def _checked_paths(rule: Rule) -> frozenset[Keys]:
    paths = rule.check.paths if rule.check else frozenset()
    return paths | _WHOLE_ANSWER if paths & _WHOLE_ANSWER else paths
