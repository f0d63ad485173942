"""x."""

import re
import textwrap
import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.core.text import shorten, shown
from harness.report import tables
from harness.report.counts import MOST_TAGS
from harness.report.model import Report
from harness.report.row import Row, keyed_lines
from harness.report.tables import Cell, Table
from harness.report.text import clipped, number, printable
from harness.report.words import MOST_IDS, Words

_MARKUP = re.compile(r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<=\])[(\[:]|\$(?=.*\$)|#(?=#*$)")
_TAG_START = re.compile(r"<(?!=? )")
_BLOCK_START = re.compile(r"^(?=[#>+=\[-])|^\d+(?=[.)](?: |$))")


def inline(text: str) -> str:
    """One line, for a cell or a heading."""
    line = " ".join(printable(text).split())
    return _TAG_START.sub("&lt;", _MARKUP.sub(r"\\\g<0>", line))


def paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", inline(text), count=1)


def bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {paragraph(text)}" for text in texts)


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"


def table(drawn: Table) -> str:
    """Empty where it has no rows."""
    rule = ["--:" if drawn.is_figures(column) else "---" for column in range(len(drawn.header))]
    lines = [list(map(inline, drawn.header)), rule, *(list(map(_cell, row)) for row in drawn.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if drawn.rows else ""


def _cell(cell: Cell) -> str:
    return f"**{inline(cell.text)}**" if cell.tone == "bad" and cell.text else inline(cell.text)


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


BUILT_IN = Path(__file__).parent / "templates" / "report.md"

# An empty section leaves a mark, which no section can hold, so that the blank lines after it can go too.
_NOTHING = "\0"
_GAP = re.compile(f"^{_NOTHING}$\n*|{_NOTHING}", re.M)
_LONGEST_PROBLEM = 200


def laid_out(template: Path, sections: Mapping[str, str]) -> str:
    environment = ImmutableSandboxedEnvironment(
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: _NOTHING if value == "" else value,
    )
    text = environment.from_string(template.read_text(encoding="utf-8-sig")).render(sections)
    return _GAP.sub("", text).strip("\n") + "\n"


def template_fault(template: Path, sections: Mapping[str, str], words: Words) -> str | None:
    """A note on why it cannot be used."""
    try:
        laid_out(template, sections)
    except Exception as error:  # a template is a program, and can raise anything
        where = ":".join(filter(None, (shown(template), _line(error))))
        return words("template.broken", where=where, problem=_problem(error, sections, words))
    return None


def _line(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return str(error.lineno)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
    return str(frames[-1].lineno) if frames else ""


def _problem(error: Exception, sections: Mapping[str, str], words: Words) -> str:
    if isinstance(error, UnicodeDecodeError):
        return words("template.not_utf8")
    said = error.strerror if isinstance(error, OSError) else getattr(error, "message", str(error))
    problem = shorten(said or type(error).__name__, _LONGEST_PROBLEM).rstrip(".") + words("full_stop")
    if isinstance(error, jinja2.UndefinedError):
        return words.sentences([problem, words("template.names", names=words.listed(sections))])
    return problem
