"""The outcome of a run, and the sentences that tell how it went."""

from collections.abc import Iterator, Sequence

from harness.features.patterns.search import Pattern
from harness.plan.plan import ROLES, Plan
from harness.report.metric_lines import interval_text
from harness.report.summary import (
    MetricSummary,
    Outcome,
    RepeatsSummary,
    RowCounts,
    Summary,
    has_too_many_unmeasured,
    is_incomplete,
)
from harness.report.text import number, percent
from harness.report.words import MOST_IDS, Words
from harness.store.store import RoleUsage, RunFacts


def outcome(plan: Plan, facts: RunFacts, rows: RowCounts, metrics: Sequence[MetricSummary]) -> Outcome:
    if is_incomplete(plan, facts, rows.by_status):
        return "incomplete"
    return "fail" if any(metric.met is False for metric in metrics) else "pass"


def headline(plan: Plan, summary: Summary, words: Words) -> str:
    if summary.outcome == "incomplete":
        return words.sentences(_why_incomplete(plan, summary, words))
    targets = [metric for metric in summary.metrics if metric.met is not None]
    if missed := [metric.name for metric in targets if not metric.met]:
        return words("headline.fail", missed=len(missed), n=len(targets), names=words.listed(missed))
    return words("headline.pass", n=len(targets)) if targets else words("headline.no_targets")


def _why_incomplete(plan: Plan, summary: Summary, words: Words) -> Iterator[str]:
    rows = summary.rows
    if rows.pending:
        yield words("headline.pending", n=rows.pending, total=rows.total)
    if has_too_many_unmeasured(plan, rows.by_status):
        n, allowed = rows.agent_error + rows.evaluator_error, percent(plan.settings.max_unmeasured)
        yield words("headline.unmeasured", n=n, total=rows.total, allowed=allowed)
    if summary.stopped:
        yield words("headline.stopped", cause=summary.stopped)


def execution(summary: Summary, words: Words) -> Iterator[str]:
    rows = summary.rows
    yield words("execution.rows", total=rows.total, answered=rows.answered)
    measured = words("execution.measured", measured=rows.measured, **rows.model_dump())
    if summary.pass_rate is None:
        yield measured
    else:
        rate = _rate(summary.pass_rate, summary.pass_rate_interval, words)
        yield words.sentences([measured, words("execution.pass_rate", rate=rate)])
    if rows.agent_error:
        yield words("execution.agent_error", n=rows.agent_error)
    if rows.evaluator_error:
        yield words("execution.evaluator_error", n=rows.evaluator_error)
    if summary.untidy:
        fenced = words("execution.fenced", n=summary.fenced) if summary.fenced else ""
        yield words.sentences([words("execution.untidy", n=summary.untidy), fenced])
    if any((readings := summary.readings.model_dump()).values()):
        yield words("execution.readings", **readings)
    if summary.median_latency is not None and summary.mean_latency is not None:
        median, mean = (
            words("seconds", seconds=number(s)) for s in (summary.median_latency, summary.mean_latency)
        )
        yield words("execution.median_latency", median=median, mean=mean)
    if summary.repeats:
        yield from _repeats(summary.repeats, words)


def _rate(value: float, interval: tuple[float | None, float | None], words: Words) -> str:
    return words(
        "execution.with_interval", value=percent(value), interval=interval_text(*interval, percent, words)
    )


def _repeats(repeats: RepeatsSummary, words: Words) -> Iterator[str]:
    if repeats.pass_at_k is not None and repeats.pass_hat_k is not None:
        once = _rate(repeats.pass_at_k, repeats.pass_at_k_interval, words)
        always = _rate(repeats.pass_hat_k, repeats.pass_hat_k_interval, words)
        yield words("execution.repeats", k=repeats.k, cases=repeats.cases, any=once, all=always)
    if repeats.flaky:
        yield words("execution.flaky", ids=words.listed(repeats.flaky, MOST_IDS))


def notes(plan: Plan, facts: RunFacts, words: Words) -> Iterator[str]:
    if facts.is_debug:
        yield words("note.debug")
    elif facts.limit is not None:
        yield words("note.limit", n=facts.limit)
    if facts.answers_from:
        yield words("note.answers_from", run=facts.answers_from)
    if facts.retired:
        yield words("note.retired", n=facts.retired)
    if facts.skipped_tool and not plan.leads_dialogue:
        yield words("note.skipped_tool", n=facts.skipped_tool)
    for role in ROLES:
        used: RoleUsage = getattr(facts, role)
        yield from (
            words(f"note.{adaptation}", role=words(f"role.{role}")) for adaptation in used.adaptations
        )
        if used.cut_off:
            yield words("note.cut_off", n=used.cut_off, role=words(f"role.{role}"), key=role)


def pattern_text(pattern: Pattern, words: Words) -> str:
    subject = pattern.subject and words("pattern.subject", subject=pattern.subject)
    among = pattern.among and words("pattern.among", among=pattern.among)
    scope = words("pause").join(filter(None, (subject, among)))
    return words(
        "pattern.text",
        **pattern.model_dump(),
        scope=scope and words("pattern.scope", scope=scope),
        rate_with=percent(pattern.rate_with),
        rate_without=percent(pattern.rate_without),
    )
