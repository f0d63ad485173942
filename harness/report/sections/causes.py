"""The main causes of failure, each with its count, an example and what to do next."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.core.result import Finding
from harness.core.text import shorten
from harness.report.blocks import PAGE, Block, Group, Table, Text
from harness.report.row import Row
from harness.report.section import Report, Section
from harness.report.sections.metrics import Metrics
from harness.report.sections.problems import meaning_of

_SHOWN = 3
_MOST_CODES = 200
_MOST_KINDS = 50
_LONGEST_MEANING, _LONGEST_INPUT, _LONGEST_REASON = 80, 70, 180
_SUBJECTS = ("field", "rule", "rubric", "checklist")
_ADVICE = {
    "noted_l1": "format",
    "missing_field": "missing",
    "check_stopped": "check",
    **dict.fromkeys(("differs", "band", "labels", "extra_item"), "differs"),
    **dict.fromkeys(("rule", "rule_hits", "rule_value", "rule_broke"), "rule"),
    **dict.fromkeys(("rubric", "checklist"), "judged"),
    **dict.fromkeys(("agent_failed", "evaluator_failed"), "call"),
    **dict.fromkeys(("unreadable", "token_cap"), "unreadable"),
}
"""By the kind of Finding, a phrase under `next`."""

Kind = tuple[str, str]
"""The phrase that says what to do, and the field, rule or rubric at fault."""


@dataclass
class _Cause:
    kinds: Counter[Kind] = field(default_factory=Counter)
    examples: dict[Kind, tuple[Row, int]] = field(default_factory=dict)
    """Of each kind, the first row with the fewest other faults, and the place of its Finding."""
    shared: int = 0
    """Its rows that have another code too."""


class Causes(Section):
    part = "causes"

    def start(self) -> None:
        self._causes: dict[str, _Cause] = {}

    def add(self, row: Row) -> None:
        if not (findings := row.result.findings):
            return
        codes = row.result.errors
        for code in codes:
            if code not in self._causes and len(self._causes) < _MOST_CODES:
                self._causes[code] = _Cause()
            if not (cause := self._causes.get(code)):
                continue
            cause.shared += len(codes) > 1
            places = {_kind(each): place for place, each in enumerate(findings) if each.code == code}
            for kind, place in places.items():
                example = cause.examples.get(kind)
                if example or len(cause.kinds) < _MOST_KINDS:
                    cause.kinds[kind] += 1
                    if not example or len(findings) < len(example[0].result.findings):
                        cause.examples[kind] = row, place

    def blocks(self, report: Report) -> Iterator[Block]:
        counts = Counter(report.summary.errors) + Counter(report.summary.unmeasured)
        measured = (line.metric.field for line in report.section(Metrics).lines if line.apart)
        apart = {("differs", field.name()) for field in measured if field}
        causes = [self._of_code(code, n, apart) for code, n in counts.most_common() if code in self._causes]
        cards = [
            Group(f"{place}. {title}", blocks)
            for place, (title, blocks) in enumerate([*causes[:_SHOWN], *self._of_metrics(report)][:_SHOWN], 1)
        ]
        yield Group(self.words("heading.causes"), cards)

    def _of_code(self, code: str, n: int, apart: set[Kind]) -> tuple[str, list[Block]]:
        words, cause = self.words, self._causes[code]
        ((kind, _),) = cause.kinds.most_common(1)
        row, place = cause.examples[kind]
        title = words("cause.shared" if cause.shared else "cause.title", code=code, n=n, shared=cause.shared)
        meaning = shorten(meaning_of(code, self.plan, words), _LONGEST_MEANING)
        named = self.plan.names.in_finding
        if len(parts := [f"{named(of)} {rows:,}" for (_, of), rows in cause.kinds.most_common() if of]) > 1:
            meaning = words.sentences([meaning, words.listed(parts, _SHOWN) + words("full_stop")])
        example = words(
            "cause.example" if row.gist else "cause.bare_example",
            id=row.name,
            input=shorten(row.gist, _LONGEST_INPUT),
            why=shorten(row.reasons[place], _LONGEST_REASON),
        )
        step = "apart" if kind in apart else kind[0]
        advice = words(f"next.{step}", subject=named(kind[1]))
        link = Text(words("page.show_rows", n=n), rows={"error": code}, shown_in=PAGE)
        return words.labelled(title, meaning) if meaning else title, [self._lines(example, advice), link]

    def _of_metrics(self, report: Report) -> Iterator[tuple[str, list[Block]]]:
        """A measure such as MAE can miss its target and give no row a code."""
        words, metrics = self.words, report.section(Metrics)
        for line in metrics.lines:
            fails_no_row = line.metric.signature.comparison in ("number", "score") or line.metric.is_expense
            if (ids := metrics.worst(line)) and (fails_no_row or not report.summary.errors):
                figures = line.figures
                against = words("metric.against", value=line.value, n=figures.n, target=figures.target)
                lines = self._lines(words("cause.worst", ids=ids), words("next.metric"))
                links = [Text(link.text, rows=link.rows, shown_in=PAGE) for link in metrics.against(line)]
                yield words.labelled(figures.name, against), [lines, *links]

    def _lines(self, example: str, advice: str) -> Table:
        return Table((), [(self.words("column.example"), example), (self.words("column.next"), advice)])


def _kind(finding: Finding) -> Kind:
    facts = finding.facts
    if finding.kind == "format":
        return "cut_off" if facts["fault"] == "cut_off" else "format", ""
    advice = (
        "call" if finding.code in ("SCORER_FAILED", "NOT_COMPUTED") else _ADVICE.get(finding.kind, "other")
    )
    return advice, next((facts[name] for name in _SUBJECTS if name in facts), "")
