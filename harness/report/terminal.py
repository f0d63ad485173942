"""A report, or one row's exchange, in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable

from harness.core.result import Result
from harness.core.strict_json import as_text
from harness.core.text import shown
from harness.plan.plan import Plan
from harness.report import tables
from harness.report.console import STYLES, plain, print_heading, print_table
from harness.report.model import Report
from harness.report.row import Row, agrees, keyed_lines
from harness.report.tables import TONES, Cell, Table
from harness.report.text import number, quoted
from harness.report.words import load_words

_MOST_ROWS = 5
_MOST_PATTERNS = 3
_MOST_CODES = 6
_LONGEST_REASON = 240


def print_report(report: Report, console: Console) -> None:
    words, summary = report.words, report.summary
    console.print()
    outcome = plain(
        f" {words(f'outcome.{summary.outcome}')} ", f"bold reverse {STYLES[TONES[summary.outcome]]}"
    )
    console.print(outcome, plain(report.plan.title, "bold"))
    console.print(plain(report.headline))
    console.print(plain(words.sentences(report.execution[:2])))
    print_table(console, _metrics(report))
    for standing in report.standings:
        console.print(plain(standing))
    for remark in (*report.metric_remarks, *report.execution[2:]):
        console.print(plain(remark, "dim"))
    for note in summary.notes:
        console.print(plain(note, "yellow"))
    _print_problems(report, console)
    _print_explanation(report, console)
    console.print()
    for label, place in _places(report):
        console.print(plain(words("labelled", label=words(label), text=place)), soft_wrap=True)


def print_exchange(plan: Plan, result: Result, console: Console) -> None:
    words = load_words(plan.language)
    row = Row(result, plan, words)
    console.rule(plain(words("row_title", id=row.name), "bold"), align="left")
    for title, text in _exchange(row):
        print_heading(console, title)
        console.print(Padding.indent(plain(text), 2))
    print_table(console, _compared(row))
    print_table(console, _marks(row))
    status = plain(words(f"status.{result.status}"), f"bold {STYLES[TONES[result.status]]}")
    score = "" if result.score is None else words("pause") + words("scored", score=number(result.score, 2))
    console.print()
    console.print(status + score)
    for finding, why in zip(result.findings, row.why, strict=True):
        console.print(Padding.indent(plain(words("labelled", label=finding.code, text=why)), 2))
    for evidence in row.evidence:
        console.print(Padding.indent(plain(evidence), 2))
    console.print()


def _metrics(report: Report) -> Table:
    """Without the measure, and without `missing` where nothing is, so that it fits 80 columns."""
    whole = tables.metrics(report)
    width = 7 if any(line.figures.missing for line in report.metrics) else 6
    return Table(whole.header[:width], [row[:width] for row in whole.rows])


def _print_problems(report: Report, console: Console) -> None:
    words = report.words
    if report.errors:
        print_heading(console, words("heading.errors"))
        codes = words.listed((f"{line.code} {line.rows:,}" for line in report.errors), _MOST_CODES)
        console.print(Padding.indent(plain(codes), 2))
    if report.summary.patterns:
        print_heading(console, words("heading.patterns"))
        for pattern in report.summary.patterns[:_MOST_PATTERNS]:
            console.print(Padding.indent(plain(pattern.text), 2))
    for heading, rows in (("worst", _varied(report.worst)), ("unmeasured", report.unmeasured)):
        if rows:
            print_heading(console, words(f"heading.{heading}"))
            grid = RichTable.grid(padding=(0, 2))
            grid.add_column(style="bold", overflow="fold", max_width=24)
            grid.add_column(overflow="fold")
            for row in rows[:_MOST_ROWS]:
                grid.add_row(plain(row.name), plain("\n".join(row.in_short(_LONGEST_REASON))))
            console.print(Padding.indent(grid, 2))


def _print_explanation(report: Report, console: Console) -> None:
    if not report.explained:
        return
    words = report.words
    print_heading(console, words("heading.explanation"))
    console.print(Padding.indent(plain(report.explained.caveat, "dim"), 2))
    for heading, claims in report.explained.groups:
        console.print(Padding.indent(plain(heading, "bold"), 2))
        grid = RichTable.grid(padding=(0, 1))
        grid.add_column(justify="right")
        grid.add_column(overflow="fold")
        for place, claim in enumerate(claims, 1):
            grid.add_row(f"{place}.", plain(words.sentences([claim.text, claim.cited])))
            for label, text in claim.passages:
                grid.add_row("", plain(words("labelled", label=label, text=""), "dim") + plain(text))
        console.print(Padding.indent(grid, 2))


def _varied(rows: Sequence[Row]) -> list[Row]:
    """A few rows in their own order, chosen to show as many different errors as they can."""
    firsts = {tuple(row.result.errors): index for index, row in reversed(list(enumerate(rows)))}
    chosen = sorted(range(len(rows)), key=lambda index: index not in firsts.values())[:_MOST_ROWS]
    return [rows[index] for index in sorted(chosen)]


def _places(report: Report) -> Iterator[tuple[str, str]]:
    for label, name in (
        ("report_at", "report.md"),
        ("page_at", "report.html"),
        ("workbook_at", report.workbook),
    ):
        yield label, shown(report.folder / name)
    if report.summary.outcome == "incomplete":
        folder = shown(report.folder)
        yield "terminal.finish", f'harness resume "{folder}"' if " " in folder else f"harness resume {folder}"


def _exchange(row: Row) -> Iterator[tuple[str, str]]:
    words, result = row.words, row.result
    turns = {(said.party, said.role) for said in result.transcript}
    if row.input and ("agent", "user") not in turns:
        yield words("column.input"), row.input
    if row.answer is not None and ("agent", "reply") not in turns:
        yield words("column.answer"), row.answer
    for said in result.transcript:
        yield words(f"said.{said.role}", party=words(f"role.{said.party}")), said.text
    if result.case.ground_truth is not None:
        yield words("column.ground_truth"), keyed_lines(result.case.ground_truth)
    if verdict := result.verdict:
        fields = {key: value for key, value in verdict.fields.items() if key != "explanations"}
        title = words("labelled", label=words("heading.verdict"), text=words(f"reading.{verdict.reading}"))
        yield title, keyed_lines(fields)


def _compared(row: Row) -> Table:
    absent = row.words("absent")
    lines = [
        (
            key[0].name(pair.element),
            absent if pair.is_extra else as_text(pair.expected),
            Cell(
                absent if pair.actual is None else as_text(pair.actual),
                tone=TONES.get(agrees(row.plan, key, pair)),
            ),
        )
        for key, pairs in row.result.pairs.items()
        for pair in pairs
    ]
    return Table.of(tables.columns(row.words, "field", "expected", "actual"), lines)


def _marks(row: Row) -> Table:
    words, explanations = row.words, row.explanations
    lines = [
        (
            name,
            words("no_data")
            if mark.value is None
            else quoted(round(mark.value, 4) if isinstance(mark.value, float) else mark.value),
            ""
            if mark.passed is None
            else Cell(words("status.passed" if mark.passed else "status.failed"), tone=TONES[mark.passed]),
            explanations.get(name) or words.listed(mark.hits),
        )
        for name, mark in row.result.grades.items()
    ]
    width = 4 if any(line[3] for line in lines) else 3
    header = tables.columns(words, "check", "value", "result", "explanation")
    return Table.of(header[:width], [line[:width] for line in lines])
