"""The sections of report.md, with users' text escaped."""

import textwrap
from collections.abc import Iterable, Iterator

from harness.report import tables
from harness.report.counts import MOST_TAGS
from harness.report.markdown_text import bullets, fenced, inline, paragraph, table
from harness.report.model import Report
from harness.report.row import Row, keyed_lines
from harness.report.text import clipped, number, printable
from harness.report.words import MOST_IDS

_LONGEST_TEXT = 1_500
_MOST_REASONS = 10


def sections(report: Report) -> dict[str, str]:
    """What a template can name. Workspaces' own templates depend on these names."""
    words, summary = report.words, report.summary
    outcome = f"**{words(f'outcome.{summary.outcome}')}**"
    remarks = bullets([*report.standings, *report.metric_remarks])
    provenance = bullets(_labelled(report, *line) for line in report.provenance)
    blocks: dict[str, Iterable[str]] = {
        "title": [inline(report.plan.title)],
        "outcome": [
            words("labelled", label=outcome, text=inline(report.headline)),
            words("headline.resume") if summary.outcome == "incomplete" else "",
        ],
        "goal": _section(report, "## goal", printable(report.plan.goal)),
        "execution": _section(report, "## execution", bullets([*report.execution, *summary.notes])),
        "metrics": _section(report, "## metrics", table(tables.metrics(report)), remarks),
        "problems": _section(report, "## problems", *_problems(report)),
        "explanation": _section(report, "## explanation", *_explanation(report)),
        "breakdowns": _breakdowns(report),
        "unreadable": _section(report, "## unreadable", *_unreadable(report)),
        "provenance": _section(report, "## provenance", provenance),
    }
    return {name: "\n\n".join(filter(None, parts)) for name, parts in blocks.items()}


def _section(report: Report, heading: str, *blocks: str) -> list[str]:
    """Nothing where it has nothing to say."""
    level, key = heading.split()
    return [f"{level} {report.words(f'heading.{key}')}", *blocks] if any(blocks) else []


def _labelled(report: Report, label: str, text: str) -> str:
    return report.words("labelled", label=label, text=text)


def _more(report: Report, key: str, n: int) -> str:
    return paragraph(report.words(f"more.{key}", n=n, workbook=report.workbook)) if n > 0 else ""


def _problems(report: Report) -> Iterator[str]:
    rows = report.summary.rows
    more_codes = _more(report, "codes", len(report.errors) - tables.MOST_CODES)
    yield from _section(report, "### errors", table(tables.errors(report)), more_codes)
    yield from _section(report, "### patterns", *_patterns(report))
    yield from _section(report, "### labels", table(tables.labels(report)))
    yield from _section(report, "### hits", table(tables.hits(report)))
    worst = [block for row in report.worst for block in _row(report, row)]
    yield from _section(report, "### worst", *worst, _more(report, "rows", rows.failed - len(report.worst)))
    more_rows = _more(report, "rows", rows.agent_error + rows.evaluator_error - len(report.unmeasured))
    yield from _section(report, "### unmeasured", table(tables.unmeasured(report)), more_rows)


def _patterns(report: Report) -> Iterator[str]:
    words, patterns = report.words, report.summary.patterns
    if patterns:
        yield bullets(
            words.sentences([pattern.text, words("pattern_rows", ids=words.listed(pattern.ids, MOST_IDS))])
            for pattern in patterns
        )
        yield words("pattern.caveat")


def _row(report: Report, row: Row) -> Iterator[str]:
    words, result = report.words, row.result
    title = [words("row_title", id=row.name), words("scored", score=number(result.score or 0, 2))]
    yield f"#### {inline(_labelled(report, words('pause').join(title), words.listed(result.errors, 5)))}"
    reason = (
        [_labelled(report, words("column.reason"), clipped(row.reason, _LONGEST_TEXT, words))]
        if row.reason
        else []
    )
    evidence = [clipped(text, _LONGEST_TEXT, words) for text in row.evidence[:_MOST_REASONS]]
    yield bullets([*row.why[:_MOST_REASONS], *evidence, *reason])
    yield _more(report, "findings", len(row.why) - _MOST_REASONS)
    truth = None if result.case.ground_truth is None else keyed_lines(result.case.ground_truth)
    for key, text in (("input", row.input), ("ground_truth", truth), ("answer", row.answer)):
        if text:
            yield f"{words(f'column.{key}')}\n{fenced(clipped(text, _LONGEST_TEXT, words))}"


def _explanation(report: Report) -> Iterator[str]:
    if not report.explained:
        return
    yield paragraph(report.explained.caveat)
    for heading, claims in report.explained.groups:
        yield f"### {heading}"
        for place, claim in enumerate(claims, 1):
            marker = f"{place}. "
            yield marker + paragraph(report.words.sentences([claim.text, claim.cited]))
            for label, text in claim.passages:
                yield textwrap.indent(f"{label}\n{fenced(text)}", " " * len(marker))


def _breakdowns(report: Report) -> Iterator[str]:
    words = report.words
    if report.tags:
        remarks = [words("metric.tag_intervals", workbook=report.workbook)]
        remarks += [words("more.tags", n=MOST_TAGS, workbook=report.workbook)] * report.has_more_tags
        by_tag = table(tables.metrics_by_tag(report))
        yield from _section(report, "## metrics_by_tag", by_tag, paragraph(words.sentences(remarks)))
        yield from _section(report, "## failures_by_tag", table(tables.failures_by_tag(report)))
    matrices = (f"### {inline(m.name)}\n\n{table(tables.confusion(m, words))}" for m in report.confusions)
    yield from _section(report, "## confusions", *matrices)
    spreads = (table(tables.distribution(spread, words)) for spread in report.distributions)
    yield from _section(report, "## distributions", *spreads)


def _unreadable(report: Report) -> Iterator[str]:
    words = report.words
    for name, reply in report.unreadable:
        yield f"{paragraph(words('row_title', id=name))}\n{fenced(clipped(reply, _LONGEST_TEXT, words))}"
    yield _more(report, "replies", report.unreadable_count - len(report.unreadable))
