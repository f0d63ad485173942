"""Rows go in one by one, and a Report comes out."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.core.strict_json import to_json
from harness.core.text import well_formed
from harness.features.calibrate.reliability import Standing
from harness.features.explain.claims import Explanation, ResultsHash
from harness.features.explain.section import explained
from harness.features.patterns.search import PatternSearch
from harness.metrics.tally import RepeatTally
from harness.plan.plan import Plan
from harness.report import narrative, provenance
from harness.report.confusions import Confusions
from harness.report.counts import Group, PassRate, Replies, Tags
from harness.report.distributions import Distributions
from harness.report.examples import Examples, WordCounts
from harness.report.extras import Extras
from harness.report.known_failures import KnownFailureList, known_failure_lines
from harness.report.metric_lines import metric_line, metric_remarks
from harness.report.model import ErrorLine, MetricLine, Report, TagLine
from harness.report.row import Row
from harness.report.summary import MetricSummary, PatternSummary, Readings, RepeatsSummary, Summary
from harness.report.unconfirmed import UnconfirmedLabels
from harness.report.words import Words
from harness.store.store import RunFacts


class Gatherer:
    def __init__(self, plan: Plan, words: Words, extras: Extras) -> None:
        self._plan, self._words, self._extras = plan, words, extras
        self._standing = Standing(plan, extras.evaluator, words)
        self._pass_rate = PassRate()
        self._unconfirmed = UnconfirmedLabels(plan)
        self._known = KnownFailureList()
        self._hash = ResultsHash()
        self._all = Group(plan)
        self._tags = Tags(plan)
        self._replies = Replies()
        self._repeats = RepeatTally(plan.settings.repeats)
        self._patterns = PatternSearch(plan)
        self._confusions = Confusions(plan, words)
        self._distributions = Distributions(plan, words)
        self._examples = Examples()
        self._word_counts = WordCounts()

    def add(self, row: Row) -> None:
        self._all.add(row.result)
        self._pass_rate.add(row.result)
        self._hash.add(row.result)
        self._tags.add(row.result)
        self._repeats.add(row.result)
        self._patterns.add(row.result)
        self._replies.add(row.result)
        self._examples.add(row)
        self._known.add(row.result)
        if row.result.status not in ("agent_error", "pending"):
            self._unconfirmed.add(row.result)
            self._confusions.add(row.result)
            self._distributions.add(row.result)
            self._word_counts.add(row)

    @property
    def results_hash(self) -> str:
        return str(self._hash)

    def report(self, folder: Path, facts: RunFacts) -> Report:
        plan, words = self._plan, self._words
        metrics = [replace(m, standing=self._standing.of(m.metric)) for m in self._metric_lines(self._all)]
        summary = self._summary(folder, facts, tuple(line.figures for line in metrics))
        return Report(
            summary=summary,
            plan=plan,
            facts=facts,
            words=words,
            earlier=self._extras.earlier(),
            headline=narrative.headline(plan, summary, words),
            execution=list(narrative.execution(summary, words)),
            metrics=metrics,
            metric_remarks=[*self._standing.remarks(), *metric_remarks(metrics, words)],
            errors=[ErrorLine(code, self._meaning(code), rows) for code, rows in summary.errors.items()],
            worst=self._examples.worst(summary.errors),
            unmeasured=self._examples.unmeasured,
            unreadable=self._examples.unreadable,
            unreadable_count=self._examples.unreadable_count,
            tags=[self._tag_line(tag, group) for tag, group in self._tags.groups.items()],
            has_more_tags=self._tags.has_more,
            confusions=self._confusions.matrices(),
            distributions=self._distributions.distributions(),
            provenance=provenance.provenance_lines(summary, words),
            labels=self._word_counts.labels(),
            hits=self._word_counts.hits(),
            explained=explained(summary.explanation, words),
        )

    def _summary(self, folder: Path, facts: RunFacts, metrics: tuple[MetricSummary, ...]) -> Summary:
        plan, words, rows, replies = self._plan, self._words, self._all.rows, self._replies
        patterns = self._patterns.patterns()
        summary = Summary(
            outcome=narrative.outcome(plan, facts, rows, metrics),
            plan=plan.name,
            folder=str(folder),
            started=facts.started,
            seconds=facts.seconds,
            stopped=facts.stopped,
            rows=rows,
            metrics=metrics,
            errors=dict(self._all.errors.most_common()),
            unmeasured=dict(self._all.unmeasured.most_common()),
            patterns=tuple(
                PatternSummary(text=narrative.pattern_text(p, words), ids=p.ids) for p in patterns
            ),
            usage=provenance.usage(facts),
            readings=Readings(**replies.readings),
            untidy=replies.untidy,
            fenced=replies.fenced,
            repeats=self._repeats_summary() if plan.settings.repeats > 1 else None,
            pass_rate=rows.pass_rate,
            pass_rate_interval=self._pass_rate.estimate()[1:],
            mean_latency=replies.mean_latency,
            median_latency=replies.median_latency,
            cost=provenance.total_cost(facts),
            unconfirmed_labels=self._unconfirmed.count,
            known_failures=self._known.summary(),
            evaluator=self._standing.summary(),
            explanation=self._explanation(),
            notes=tuple(self._notes(facts)),
            provenance=provenance.provenance(plan, facts),
        )
        # A lone surrogate in an id, a code or a path would keep it from being written as JSON.
        return Summary.model_validate_json(well_formed(to_json(summary.model_dump())))

    def _explanation(self) -> Explanation | None:
        return next((e for e in self._extras.explanations if e.results_hash == self.results_hash), None)

    def _notes(self, facts: RunFacts) -> Iterator[str]:
        yield from narrative.notes(self._plan, facts, self._words)
        yield from known_failure_lines(self._known.summary(), self._words)
        yield from self._unconfirmed.notes(self._words)
        yield from self._standing.notes()
        if self._extras.explanations and not self._explanation() and self._all.rows.failed:
            yield self._words("note.stale_explanation")

    def _metric_lines(self, group: Group) -> list[MetricLine]:
        return [metric_line(self._plan, measured, self._words) for measured in group.tally.measurements()]

    def _tag_line(self, tag: str, group: Group) -> TagLine:
        return TagLine(tag, group.rows, dict(group.errors.most_common()), self._metric_lines(group))

    def _meaning(self, code: str) -> str:
        """The plan's words, else the runtime's, else what the rules with that code ask for."""
        asked = (rule.requirement for rule in self._plan.prompt.rules if rule.error == code)
        own = self._plan.errors.get(code) or self._words.phrases.get(f"code.{code}")
        return own or self._words.sentences(asked)

    def _repeats_summary(self) -> RepeatsSummary:
        repeats = self._repeats.repeats()
        once, always = repeats.pass_at_k, repeats.pass_all_k
        return RepeatsSummary(
            k=repeats.k,
            cases=repeats.n,
            pass_at_k=once.value,
            pass_hat_k=always.value,
            flaky=repeats.flaky,
            pass_at_k_interval=(once.low, once.high),
            pass_hat_k_interval=(always.low, always.high),
        )
