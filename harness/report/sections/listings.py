"""What `harness history` and `harness show` say."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness.core.language import joined, msg
from harness.core.strict_json import as_text
from harness.core.text import shown
from harness.plan.plan import Plan
from harness.report.blocks import TONES, Block, Cell, Group, Table, Text, bullets, columns
from harness.report.row import Row, agrees, keyed_lines
from harness.report.summary import Summary
from harness.report.text import dollars, number, percent
from harness.report.words import load_words
from harness.store.runs import StoredRun

_LONGEST_REASON = 300
_FIGURES = (
    msg("Outcome"),
    msg("Rows"),
    msg("Format"),
    msg("Fields"),
    msg("Passed"),
    msg("Latency"),
    msg("Cost"),
)
_MADE_BY = (msg("Agent"), msg("Evaluator"), msg("Prompts"), msg("Commit"))
_OUTCOMES = {"pass": msg("pass"), "fail": msg("fail"), "incomplete": msg("incomplete")}


def runs(summaries: Sequence[Summary]) -> Iterator[Block]:
    """One plan's, with further tables for what was run and for the metrics of its own."""
    named = [("/".join(Path(each.folder).parts[-2 if each.variant else -1 :]), each) for each in summaries]
    own = [metric.name for metric in summaries[-1].metrics if metric.level != "L1"]
    yield Text(shown(Path(summaries[-1].folder).parents[bool(summaries[-1].variant)]), "strong")
    yield Table([msg("Run"), *_FIGURES], [[name, *_figures(summary)] for name, summary in named])
    yield Table([msg("Run"), *_MADE_BY], [[name, *_made_by(summary)] for name, summary in named])
    if own:
        yield Table([msg("Run"), *own], [[name, *(_value(s, metric) for metric in own)] for name, s in named])
    yield from _legend(summaries)


def latest_runs(found: Sequence[tuple[StoredRun, Summary]]) -> Iterator[Block]:
    """Plans of one name go by their paths."""
    names = Counter(run.plan_name for run, _ in found)
    named = [(s.plan if names[s.plan] == 1 else run.plan_path or s.plan, s) for run, s in found]
    yield Table(
        [msg("Plan"), msg("Latest run"), *_FIGURES],
        [[name, f"{s.started:%Y-%m-%d}", *_figures(s)] for name, s in named],
    )
    yield Table([msg("Plan"), *_MADE_BY], [[name, *_made_by(summary)] for name, summary in named])
    yield from _legend([summary for _, summary in found])


def unfinished_runs(summaries: Sequence[Summary]) -> Iterator[Block]:
    for summary in (each for each in summaries if each.stopped):
        lines = [
            msg("{where}: {problem}", shown(Path(summary.folder)), summary.stopped),
            summary.how_to_resume,
        ]
        yield Text(joined("\n  ", filter(None, lines)), "path")


def _figures(summary: Summary) -> list[Cell | str | int]:
    l1 = {metric.measure.lower()[:5]: metric.value for metric in summary.metrics if metric.level == "L1"}
    shares = (l1.get("forma"), l1.get("field"), summary.pass_rate)
    texts = ["-" if share is None else percent(share) for share in shares]
    texts.append("-" if summary.median_latency is None else f"{number(summary.median_latency, 2)} s")
    texts.append("-" if summary.cost is None else dollars(summary.cost, load_words("en")))
    said = joined("", [_OUTCOMES[summary.outcome], msg(", stopped early") if summary.stopped_early else ""])
    outcome = Cell(said, tone=TONES[summary.outcome])
    return [outcome, summary.rows.total, *(Cell(text, is_figure=True) for text in texts)]


def _made_by(summary: Summary) -> list[str]:
    origin = summary.provenance
    commit = git.commit[:7] + {True: "+", False: "", None: "?"}[git.changed] if (git := origin.git) else "-"
    return [origin.agent.name or "-", origin.evaluator.name or "-", _versions(summary), commit]


def _legend(summaries: Sequence[Summary]) -> Iterator[Block]:
    if any(git.changed for summary in summaries if (git := summary.provenance.git)):
        yield Text(msg("+ marks a run with uncommitted changes."), "remark")


def _versions(summary: Summary) -> str:
    """The agent's, then the evaluator's."""
    parties = (summary.provenance.agent, summary.provenance.evaluator)
    return " / ".join(
        f"v{p.prompt_version}" if p.prompt_version else (p.prompt_hash or "-")[:6] for p in parties
    )


def _value(summary: Summary, name: str) -> Cell:
    metric = next((metric for metric in summary.metrics if metric.name == name), None)
    if metric is None or metric.value is None:
        return Cell("-", is_figure=True)
    text = percent(metric.value) if metric.is_share else number(metric.value)
    return Cell(text, tone=None if metric.met is None else TONES[metric.met], is_figure=True)


def failed_rows(rows: Iterable[Row]) -> Iterator[Block]:
    lines, header = [], []
    for row in rows:
        words, status = row.words, row.result.status
        header = columns(words, "id", "errors", "why")
        codes = Cell("\n".join(row.result.errors) or words(f"status.{status}"), tone=TONES[status])
        lines.append((row.name, codes, "\n".join(row.in_short(_LONGEST_REASON))))
    yield Table(header, lines) if lines else Text(msg("Every row passed."))


def exchange(row: Row) -> Iterator[Block]:
    """All that was said about one row, and what came of it."""
    words, result = row.words, row.result
    said = [Group(title, [Text(text or " ")]) for title, text in _messages(row)]
    score = "" if result.score is None else words("pause") + words("scored", score=number(result.score, 2))
    status = Text(words(f"status.{result.status}") + score, "strong", TONES[result.status])
    why = [words.labelled(finding.code, text) for finding, text in zip(result.findings, row.why, strict=True)]
    blocks = [*said, _compared(row), _grades(row), status, Group("", bullets([*why, *row.evidence]))]
    yield Group(words("row_title", id=row.name), blocks, "ruled")


def _messages(row: Row) -> Iterator[tuple[str, str]]:
    words, result = row.words, row.result
    turns = {(said.party, said.role) for said in result.transcript}
    if row.input and ("agent", "user") not in turns:
        yield words("column.input"), row.input
    if row.answer is not None and ("agent", "reply") not in turns:
        yield words("column.answer"), row.answer
    for said in result.transcript:
        title = words(f"said.{said.role}", party=words(f"role.{said.party}"))
        yield words.labelled(title, said.judge) if said.judge else title, said.text
    if result.case.ground_truth is not None:
        yield words("column.ground_truth"), keyed_lines(result.case.ground_truth)
    if verdict := result.verdict:
        fields = {key: value for key, value in verdict.fields.items() if key != "explanations"}
        title = words.labelled(words("heading.verdict"), words(f"reading.{verdict.reading}"))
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
    return Table(columns(row.words, "field", "expected", "actual"), lines)


def _grades(row: Row) -> Table:
    words, explanations = row.words, row.explanations
    lines = [
        (
            name,
            row.grade_text(name),
            ""
            if grade.passed is None
            else Cell(words("status.passed" if grade.passed else "status.failed"), tone=TONES[grade.passed]),
            explanations.get(name) or words.listed(grade.shown_hits),
        )
        for name, grade in row.result.grades.items()
    ]
    width = 4 if any(line[3] for line in lines) else 3
    header = columns(words, "check", "value", "result", "explanation")
    return Table(header[:width], [line[:width] for line in lines])


def system_prompts(plan: Plan) -> Iterator[Block]:
    prompts = {"agent": plan.agent_prompt.text if plan.agent_prompt else "", "evaluator": plan.prompt.text}
    for role, text in prompts.items():
        if text and getattr(plan.settings, role).model and getattr(plan, f"calls_{role}"):
            yield Group(msg("System prompt: {role}", role), [Text(text.strip())], "ruled")
