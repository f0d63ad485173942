"""The calls that `reuse` answered from earlier runs. Their cost and latency are not this run's."""

from array import array
from collections.abc import Iterator
from statistics import fmean, median
from typing import Any

from harness.report.row import Row
from harness.report.section import Section
from harness.report.summary import Reused
from harness.report.text import dollars, number
from harness.store.store import RunFacts


class ReusedCalls(Section):
    def start(self) -> None:
        self._latencies = array("d")

    def add(self, row: Row) -> None:
        if (answer := row.result.answer) and answer.turns[-1].reused and row.latency is not None:
            self._latencies.append(row.latency)

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        return {"reused": self._reused(facts)} if self.plan.settings.reuse else {}

    def notes(self, facts: RunFacts) -> Iterator[str]:
        words, reused = self.words, self._reused(facts)
        if not reused.calls:
            return
        said = [words("reuse.calls", n=reused.calls, made=facts.agent.calls + facts.evaluator.calls)]
        if reused.cost:
            said.append(words("reuse.cost", cost=dollars(reused.cost, words)))
        if reused.median_latency is not None:
            said.append(
                words("reuse.latency", median=words("seconds", seconds=number(reused.median_latency)))
            )
        if any(metric.subject in ("latency", "cost") for metric in self.plan.metrics):
            said.append(words("reuse.metrics"))
        yield words.sentences(said)

    def _reused(self, facts: RunFacts) -> Reused:
        roles = facts.agent, facts.evaluator
        costs = [role.reused_cost for role in roles if role.reused]
        return Reused(
            calls=sum(role.reused for role in roles),
            cost=None if None in costs else sum(filter(None, costs), 0.0),
            mean_latency=fmean(self._latencies) if self._latencies else None,
            median_latency=median(self._latencies) if self._latencies else None,
        )
