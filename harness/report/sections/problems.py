"""What went wrong: the error codes, and the few rows, labels and words that a report quotes."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from harness.core.result import Result
from harness.core.values import distinct
from harness.plan.plan import Plan
from harness.report.blocks import (
    EVERYWHERE,
    FILES,
    MARKDOWN,
    PAGE,
    TERMINAL,
    WORKBOOK,
    Bar,
    Block,
    Cell,
    Group,
    Quote,
    Table,
    Text,
    Tone,
    bullets,
    columns,
    count_cell,
)
from harness.report.filters import Filter, Places
from harness.report.row import Row, keyed_lines
from harness.report.section import Report, Section
from harness.report.text import clipped, number
from harness.report.words import Words
from harness.store.store import RunFacts

MOST_CODES = 30
_MOST_ROWS = 5
_MOST_REPLIES = 10
_MOST_RANKED_CODES = 50
_MOST_REASONS = 10
_MOST_LINES = 20
_MOST_KEYS = 10_000
_LONGEST_TEXT = 1_500
_CODES_IN_BRIEF = 6
_ROWS_IN_BRIEF = 5
_REASON_IN_BRIEF = 240
_UNMEASURED_KINDS = ("agent_failed", "evaluator_failed", "unreadable", "token_cap", "check_stopped")
_CODE_TONES: dict[str, Tone] = {"agent_error": "warn", "evaluator_error": "unjudged"}


def answer_codes(result: Result) -> Iterable[str]:
    """Without those that say why it could not be measured."""
    return distinct(f.code for f in result.findings if f.kind not in _UNMEASURED_KINDS)


def meaning_of(code: str, plan: Plan, words: Words) -> str:
    """The plan's words, else the runtime's, else what the rules with that code ask for."""
    asked = (rule.requirement for rule in plan.prompt.rules if rule.error == code)
    return plan.errors.get(code) or words.phrases.get(f"code.{code}") or words.sentences(asked)


class ErrorCodes(Section):
    """summary.json counts a row under each of its codes. The table counts it once, under all of them."""

    part = "problems"
    shown_in = EVERYWHERE

    def start(self) -> None:
        self._errors: Counter[str] = Counter()
        self._unmeasured: Counter[str] = Counter()
        self._together = Places(_MOST_KEYS)
        self._codes: dict[str, list[str]] = {}
        self._tones: dict[str, Tone] = {}
        self._rows = 0

    def add(self, row: Row) -> None:
        if findings := row.result.findings:
            self._errors.update(answer_codes(row.result))
            self._unmeasured.update(distinct(f.code for f in findings if f.kind in _UNMEASURED_KINDS))
            self._rows += 1
            codes = sorted(row.result.errors)
            self._together.add(key := " + ".join(codes), row.place)
            if key in self._together:
                self._codes[key] = codes
                self._tones[key] = _CODE_TONES.get(row.result.status, "bad")

    def filters(self) -> Iterator[Filter]:
        yield Filter("codes", self.words("page.only_codes"), self._together)

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        return {
            "errors": dict(self._errors.most_common()),
            "unmeasured": dict(self._unmeasured.most_common()),
        }

    def blocks(self, report: Report) -> Iterator[Block]:
        words, summary, totals = self.words, report.summary, self._errors + self._unmeasured
        rows, bars = [], []
        for key, n in self._together.counts.most_common(_MOST_LINES):
            codes = sorted(self._codes[key], key=lambda code: (-totals[code], code))
            name = " + ".join(codes)
            meaning = words.sentences(map(self._meaning, codes))
            rows.append((name, n, meaning))
            label = Cell(name, details=[meaning])
            if totals[name] > n:
                in_all = Cell(words("page.code_in_all", n=totals[name]), rows={"error": name})
                label = Cell(words("page.code_alone", code=name), details=[meaning], links=[in_all])
            count = count_cell(n, {"error": name} if totals[name] == n else {"codes": key})
            bars.append((label, Cell(chart=Bar(n / summary.rows.total, self._tones[key])), count))
        in_brief = words.listed((f"{code} {n:,}" for code, n in summary.errors.items()), _CODES_IN_BRIEF)
        more = report.more("codes", self._rows - sum(n for _, n, _ in rows))
        once = words("counted_once") if totals.total() > self._rows else ""
        blocks = [
            Table(columns(words, "code", "rows", "meaning"), rows, shown_in=MARKDOWN | WORKBOOK),
            Table((), bars, "bars", shown_in=PAGE),
            Text(words.sentences([once, more]), "remark", shown_in=FILES),
            Text(in_brief, shown_in=TERMINAL),
        ]
        yield Group(words("heading.errors"), blocks)

    def _meaning(self, code: str) -> str:
        return (
            self.words("cause.unmeasured")
            if code in self._unmeasured
            else meaning_of(code, self.plan, self.words)
        )


class CaseFaults(Section):
    """The Checks that some cases kept from being computed. Those rows may pass without them."""

    def start(self) -> None:
        self._rows: Counter[str] = Counter()
        self._problems: dict[str, dict[str, str]] = {}

    def add(self, row: Row) -> None:
        for name, grade in row.result.grades.items():
            if grade.case_fault:
                self._rows[name] += 1
                if len(by_id := self._problems.setdefault(name, {})) < _ROWS_IN_BRIEF:
                    by_id[row.id] = grade.case_fault

    def notes(self, facts: RunFacts) -> Iterator[str]:
        words = self.words
        for name, by_id in self._problems.items():
            problems = words.listed(distinct(by_id.values()))
            yield words(
                "note.case_fault", rule=name, n=self._rows[name], ids=words.listed(by_id), problems=problems
            )


class WordCounts(Section):
    """The labels that answers lacked or added, and the listed words that Checks found."""

    part = "problems"

    def start(self) -> None:
        self._missing, self._extra, self._hits = Places(_MOST_KEYS), Places(_MOST_KEYS), Places(_MOST_KEYS)
        self._keys: dict[str, tuple[str, str]] = {}

    def add(self, row: Row) -> None:
        if not row.is_answered:
            return
        for field, (missing, extra) in row.wrong_labels.items():
            self._count(self._missing, field, missing, row)
            self._count(self._extra, field, extra, row)
        for rule in row.hits:
            if rule not in self.plan.prompt.scales:  # a checklist's items have a section of their own
                self._count(self._hits, rule, distinct(row.result.grades[rule].shown_hits), row)

    def _count(self, places: Places, name: str, found: Iterable[str], row: Row) -> None:
        for word in found:
            places.add(key := f"{name} · {word}", row.place)
            if key in places:
                self._keys[key] = name, word

    @cached_property
    def _labels(self) -> list[str]:
        return [key for key, _ in (self._missing.counts + self._extra.counts).most_common(_MOST_LINES)]

    def filters(self) -> Iterator[Filter]:
        words = self.words
        for name, places in (("lacks", self._missing), ("adds", self._extra)):
            yield Filter(name, words(f"page.{name}"), places.only(self._labels), counts="items")
        yield Filter(
            "word", words("column.hits"), self._hits.only(dict(self._hits.counts.most_common(_MOST_LINES)))
        )

    def blocks(self, report: Report) -> Iterator[Block]:
        words, sides = self.words, {"lacks": self._missing, "adds": self._extra}
        labels: list[Sequence[Cell | str]] = [
            (*self._keys[key], *(count_cell(len(of.get(key, ())), {side: key}) for side, of in sides.items()))
            for key in self._labels
        ]
        hits = [
            (*self._keys[k], count_cell(n, {"word": k}))
            for k, n in self._hits.counts.most_common(_MOST_LINES)
        ]
        yield Group(
            words("heading.labels"), [Table(columns(words, "field", "label", "missing", "extra"), labels)]
        )
        yield Group(words("heading.hits"), [Table(columns(words, "rule", "word", "rows"), hits)])


class _Ranked(NamedTuple):
    score: float
    fewer_reasons: int
    position: int
    row: Row


class WorstRows(Section):
    """A few failed rows, the lowest score first, and one for a case. The workbook has them all."""

    part = "problems"
    shown_in = MARKDOWN | TERMINAL

    def start(self) -> None:
        self._worst: list[_Ranked] = []
        self._worst_by_code: dict[str, _Ranked] = {}
        self._failures = 0

    def add(self, row: Row) -> None:
        result = row.result
        if result.status != "failed" or result.case.is_known_failure:
            return
        self._failures += 1
        ranked = _Ranked(result.score or 0, -len(result.findings), self._failures, row)
        if len(self._worst) < _MOST_ROWS or ranked < self._worst[-1]:
            insort(self._worst, ranked)
            self._worst = _one_for_a_case(self._worst)
        for code in result.errors:
            if code in self._worst_by_code or len(self._worst_by_code) < _MOST_RANKED_CODES:
                self._worst_by_code[code] = min(ranked, self._worst_by_code.get(code, ranked))

    def blocks(self, report: Report) -> Iterator[Block]:
        # The worst row of each code comes before a second of any, so that no problem goes unseen.
        of_codes = [
            self._worst_by_code[code] for code in report.summary.errors if code in self._worst_by_code
        ]
        rows = [ranked.row for ranked in sorted(_one_for_a_case([*of_codes, *self._worst]))]
        more = Text(report.more("rows", report.summary.rows.failed - len(rows)), shown_in=MARKDOWN)
        in_full = [self._in_full(row, report) for row in rows]
        yield Group(self.words("heading.worst"), [*in_full, more, _in_brief(rows)])

    def _in_full(self, row: Row, report: Report) -> Group:
        words, result = self.words, row.result

        def cut(text: str | None) -> str:
            return clipped(text or "", _LONGEST_TEXT, words)

        name = words("pause").join(
            [words("row_title", id=row.name), words("scored", score=number(result.score or 0, 2))]
        )
        is_said = any(finding.kind == "evaluator_code" for finding in result.findings[:_MOST_REASONS])
        reason = words.labelled(words("column.reason"), cut(row.reason)) if row.reason and not is_said else ""
        case, names = result.case, self.plan.names
        truth = None if case.ground_truth is None else keyed_lines(case.ground_truth, names.of_label)
        quotes = {
            "input": keyed_lines(case.input, names.of_input),
            "ground_truth": truth,
            "answer": row.answer,
        }
        blocks = [
            *bullets([*row.reasons[:_MOST_REASONS], *map(cut, row.evidence[:_MOST_REASONS]), reason]),
            *bullets([row.score_explained]),
            Text(report.more("findings", len(row.why) - _MOST_REASONS)),
            *(Quote(words(f"column.{key}"), cut(text)) for key, text in quotes.items()),
        ]
        return Group(words.labelled(name, words.listed(result.errors, 5)), blocks, shown_in=MARKDOWN)


def _one_for_a_case(rows: Iterable[_Ranked]) -> list[_Ranked]:
    by_case: dict[str, _Ranked] = {}
    for ranked in rows:
        by_case.setdefault(ranked.row.id, ranked)
    return list(by_case.values())[:_MOST_ROWS]


def _in_brief(rows: Sequence[Row]) -> Table:
    lines = [(row.name, "\n".join(row.in_short(_REASON_IN_BRIEF))) for row in rows]
    return Table((), lines, shown_in=TERMINAL)


class UnmeasuredRows(Section):
    """The first few rows with an agent or evaluator error."""

    part = "problems"
    shown_in = MARKDOWN | TERMINAL

    def start(self) -> None:
        self._rows: list[Row] = []

    def add(self, row: Row) -> None:
        if row.result.status in ("agent_error", "evaluator_error") and len(self._rows) < _MOST_ROWS:
            self._rows.append(row)

    def blocks(self, report: Report) -> Iterator[Block]:
        words, counts = self.words, report.summary.rows
        rows = [(r.name, words(f"status.{r.result.status}"), words.sentences(r.reasons)) for r in self._rows]
        table = Table(columns(words, "id", "status", "why"), rows, shown_in=MARKDOWN)
        more = report.more("rows", counts.agent_error + counts.evaluator_error - len(rows))
        yield Group(
            words("heading.unmeasured"), [table, Text(more, shown_in=MARKDOWN), _in_brief(self._rows)]
        )


class UnreadableReplies(Section):
    """The first replies of the evaluator that were no verdict."""

    part = "unreadable"
    shown_in = MARKDOWN

    def start(self) -> None:
        self._quotes: list[Block] = []
        self._count = 0

    def add(self, row: Row) -> None:
        self._count += len(row.result.unreadable)
        for reply in distinct(row.result.unreadable)[: _MOST_REPLIES - len(self._quotes)]:
            text = clipped(reply, _LONGEST_TEXT, self.words) or "\n"  # an empty reply is shown too
            self._quotes.append(Quote(self.words("row_title", id=row.name), text))

    def blocks(self, report: Report) -> Iterator[Block]:
        more = Text(report.more("replies", self._count - len(self._quotes)))
        yield Group(self.words("heading.unreadable"), [*self._quotes, more])
