"""How a run went, and what its figures rest on."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import fmean, median
from typing import Any

from harness.checks.syntax import EACH
from harness.core.result import Result
from harness.core.values import Keys, dig, distinct, split_path
from harness.metrics.intervals import Estimate, rate
from harness.metrics.tally import RepeatTally
from harness.plan.plan import ROLES, Plan
from harness.report.blocks import (
    EVERYWHERE,
    PAGE,
    TERMINAL,
    Block,
    Group,
    Text,
    bullets,
)
from harness.report.filters import Filter, Places
from harness.report.row import Row
from harness.report.section import Report, Section
from harness.report.sections.metrics import Metrics
from harness.report.summary import (
    KnownFailures,
    OtherAgent,
    Readings,
    RepeatsSummary,
    RowCounts,
    Summary,
)
from harness.report.text import interval_text, number, percent
from harness.report.words import MOST_IDS, Words
from harness.store.results import agent_record, stored_plan
from harness.store.store import RoleUsage, RunFacts, Store

_WRAPPED = ("fenced", "untidy", "thinking")
_MOST_FIELDS = 5
_ELEMENT = re.compile(r"\[[^\]]*\].*")


class Execution(Section):
    """How many rows were answered and passed, and how the answers and verdicts came."""

    part = "execution"

    def start(self) -> None:
        self._statuses: Counter[str] = Counter()
        self._readings: Counter[str] = Counter()
        self._wrappings: Counter[str | None] = Counter()
        self._latencies = array("d")
        self._pass_rate = _PassRate()
        self._repeats = RepeatTally(self.plan.settings.repeats)
        self._notable = Places()

    def add(self, row: Row) -> None:
        result = row.result
        self._statuses[result.status] += 1
        self._pass_rate.add(result)
        self._repeats.add(result)
        if result.verdict:
            self._readings[result.verdict.reading] += 1
            if result.verdict.reading != "strict":
                self._notable.add(result.verdict.reading, row.place)
        if row.is_answered and (answer := result.answer):
            if answer.format_fault in _WRAPPED and answer.output is not None:
                self._wrappings[answer.format_fault] += 1
                self._notable.add("untidy", row.place)
            if answer.latency is not None and not answer.turns[-1].reused:
                self._latencies.append(answer.latency)

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        rows = RowCounts(total=self._statuses.total(), **self._statuses)
        return {
            "rows": rows,
            "pass_rate": rows.pass_rate,
            "pass_rate_interval": self._pass_rate.estimate()[1:],
            "readings": Readings(**self._readings),
            "untidy": self._wrappings.total(),
            "fenced": self._wrappings["fenced"],
            "repeats": self._repeats_summary() if self.plan.settings.repeats > 1 else None,
            "mean_latency": fmean(self._latencies) if self._latencies else None,
            "median_latency": median(self._latencies) if self._latencies else None,
        }

    def notes(self, facts: RunFacts) -> Iterator[str]:
        plan, words = self.plan, self.words
        if facts.is_debug:
            yield words("note.debug")
        elif facts.limit is not None:
            yield words("note.limit", n=facts.limit)
        if facts.tags:
            yield words("note.tags", tags=words.listed(facts.tags))
        if facts.failed_in:
            yield words("note.failed_in", run=facts.failed_in)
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

    def blocks(self, report: Report) -> Iterator[Block]:
        said = [*execution(report.summary, self.words), *report.section(Metrics).footnotes()]
        lines = bullets_with_links(said, report.summary, self.words)
        links = [
            Text(self.words(f"page.show_{kind}", n=n), rows={"parsed": kind}, shown_in=PAGE)
            for kind, n in self._notable.counts.items()
        ]
        yield Group(self.words("heading.execution"), [*lines, *links])

    def filters(self) -> Iterator[Filter]:
        labels = {kind: self.words(f"page.parsed_{kind}") for kind in self._notable}
        yield Filter("parsed", self.words("page.parsed"), self._notable, labels=labels, menu="more")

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


def bullets_with_links(lines: Sequence[str], summary: Summary, words: Words) -> Iterator[Text]:
    """On the page, the ids that a line lists open their rows."""
    known = summary.known_failures
    lists = {
        ("execution", "flaky"): summary.repeats.flaky if summary.repeats else (),
        ("note", "known_failing"): known.failing,
        ("note", "known_passing"): known.passing,
    }
    linked = {
        words(f"{part}.{key}", n=len(ids), ids=words.listed(ids, MOST_IDS)): Text(
            words(f"page.{key}", n=len(ids)), ids=ids, shown_in=PAGE
        )
        for (part, key), ids in lists.items()
        if ids
    }
    for line in lines:
        yield Text(line, is_bullet=True, shown_in=~PAGE if line in linked else EVERYWHERE)
        if line in linked:
            yield linked[line]


class Caveats(Section):
    """What a file says under headings of their own, the terminal says below the metrics."""

    part = "judges"
    shown_in = TERMINAL

    def blocks(self, report: Report) -> Iterator[Block]:
        yield from bullets(list(execution(report.summary, self.words))[2:], "remark")
        yield from bullets(report.summary.lesser_notes, "warning")


class ReusedAnswers(Section):
    """Who gave the reused answers, where that was not the plan's agent."""

    def start(self) -> None:
        self._agents = other_agents(self.store) if self.store else ()

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        return {"other_agents": self._agents}

    def alerts(self, facts: RunFacts) -> Iterator[str]:
        if self._agents:
            yield self.words("note.other_agent", agents=named_agents(self._agents, self.words))


def other_agents(store: Store) -> tuple[OtherAgent, ...]:
    if not (records := store.facts.answered_by):
        return ()
    own = agent_record(stored_plan(store))
    others = (OtherAgent(**each.model_dump(), differs=each.differs_from(own)) for each in records)
    return distinct(agent for agent in others if agent.differs)


def named_agents(agents: Sequence[OtherAgent], words: Words) -> str:
    def named(agent: OtherAgent) -> str:
        phrase = "note.agent_with_prompt" if agent.prompt_hash else "note.agent_without_prompt"
        keys = words.listed(f"agent.{key}" for key in agent.differs)
        return words(phrase, name=agent.name, hash=agent.prompt_hash, keys=keys)

    return words.listed(map(named, agents))


class KnownFailureCases(Section):
    """The cases tagged `known_failure`. They count in every figure, and are listed apart."""

    def start(self) -> None:
        self._always_passed: dict[str, bool] = {}

    def add(self, row: Row) -> None:
        result = row.result
        if result.case.is_known_failure and result.is_measured:
            self._always_passed[row.id] = self._always_passed.get(row.id, True) and result.status == "passed"

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        return {"known_failures": KnownFailures(failing=self._ids(False), passing=self._ids(True))}

    def notes(self, facts: RunFacts) -> Iterator[str]:
        for key, ids in (("known_failing", self._ids(False)), ("known_passing", self._ids(True))):
            if ids:
                yield self.words(f"note.{key}", n=len(ids), ids=self.words.listed(ids, MOST_IDS))

    def _ids(self, passed: bool) -> tuple[str, ...]:
        return tuple(name for name, always in self._always_passed.items() if always == passed)


class UnconfirmedLabels(Section):
    """The labels that a model proposed, no person has confirmed, and a figure depends on."""

    def start(self) -> None:
        self._by_field: Counter[str] = Counter()
        self._cases = 0
        self._case_id: str | None = None
        self._read = set(_paths_read(self.plan))

    def add(self, row: Row) -> None:
        case = row.result.case
        if not row.is_answered or case.id == self._case_id:
            return
        self._case_id = case.id
        if fields := [
            name
            for name in distinct(case.unconfirmed_labels)
            if self._is_read(_keys(name)) and dig(case.ground_truth, _keys(name)) is not None
        ]:
            self._by_field.update(fields)
            self._cases += 1

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        return {"unconfirmed_labels": self._by_field.total()}

    def notes(self, facts: RunFacts) -> Iterator[str]:
        if count := self._by_field.total():
            fields = self.words.listed((name for name, _ in self._by_field.most_common()), _MOST_FIELDS)
            yield self.words("note.unconfirmed", n=count, cases=self._cases, fields=fields)

    def _is_read(self, keys: Keys) -> bool:
        """Whole, in part, or as a part of something larger."""
        return any(path[: len(keys)] == keys[: len(path)] for path in self._read)


def _paths_read(plan: Plan) -> Iterator[Keys]:
    """Within the ground truth. A list is read whole."""
    yield from (truth.keys for _, truth in plan.comparisons if truth.root == "ground_truth")
    for rule in plan.prompt.rules:
        for _, *keys in rule.check.paths_in("ground_truth") if rule.check else ():
            yield tuple(keys[: keys.index(EACH)] if EACH in keys else keys)


@lru_cache(maxsize=1024)
def _keys(name: str) -> Keys:
    keys = split_path(_ELEMENT.sub("", name))
    return keys[1:] if keys[:1] == ("ground_truth",) else keys


class _PassRate:
    """The repeats of a case are a cluster, and must be added one after another."""

    def __init__(self) -> None:
        self._earlier: Counter[tuple[bool, ...]] = Counter()
        self._latest: tuple[bool, ...] = ()

    def add(self, result: Result) -> None:
        if result.repeat == 0:
            self._earlier[self._latest] += 1
            self._latest = ()
        if result.is_measured:
            self._latest += (result.status == "passed",)

    def estimate(self) -> Estimate:
        cases = [case for case in (*self._earlier.elements(), self._latest) if case]
        return rate(cases) if cases else Estimate()


def execution(summary: Summary, words: Words) -> Iterator[str]:
    rows = summary.rows
    yield words("execution.rows", total=rows.total, answered=rows.answered)
    measured = words("execution.measured", measured=rows.measured, **rows.model_dump())
    if summary.pass_rate is None:
        yield measured
    else:
        rate = with_interval(summary.pass_rate, summary.pass_rate_interval, words)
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
        start = words("execution.process_start") if summary.provenance.agent.kind == "command" else ""
        yield words.sentences([words("execution.median_latency", median=median, mean=mean), start])
    if summary.repeats:
        yield from _repeats(summary.repeats, words)


def with_interval(value: float, interval: tuple[float | None, float | None], words: Words) -> str:
    return words(
        "execution.with_interval", value=percent(value), interval=interval_text(*interval, percent, words)
    )


def _repeats(repeats: RepeatsSummary, words: Words) -> Iterator[str]:
    if repeats.pass_at_k is not None and repeats.pass_hat_k is not None:
        once = with_interval(repeats.pass_at_k, repeats.pass_at_k_interval, words)
        always = with_interval(repeats.pass_hat_k, repeats.pass_hat_k_interval, words)
        yield words("execution.repeats", k=repeats.k, cases=repeats.cases, any=once, all=always)
    if repeats.flaky:
        yield words("execution.flaky", ids=words.listed(repeats.flaky, MOST_IDS))
