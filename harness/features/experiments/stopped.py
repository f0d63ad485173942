"""What a run's own reports say where it is a variant, or stopped early."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.features.compare.compare import is_critical
from harness.metrics.intervals import Estimate
from harness.metrics.sequential import draw, widened
from harness.report.row import Row
from harness.report.section import Section
from harness.report.sections.overview import Execution
from harness.report.text import p_value
from harness.report.words import Words, load_words
from harness.store.store import EarlyStop, RunFacts


def experiment_words(language: str) -> Words:
    return load_words(
        language, *(Path(__file__).parents[1] / name / "words" for name in ("compare", "experiments"))
    )


def why_stopped(stop: EarlyStop, words: Words) -> str:
    key = "behind" if stop.behind else "ahead_of_baseline" if stop.baseline_started else "ahead"
    return words(f"stop.{key}", rival=stop.behind, metric=stop.metric, n=stop.cases, p=p_value(stop.p, "= "))


class OfVariant(Section):
    def summary(self, facts: RunFacts) -> dict[str, Any]:
        return {"variant": facts.variant}

    def notes(self, facts: RunFacts) -> Iterator[str]:
        yield experiment_words(self.plan.language)("board.variant_note", name=facts.variant)


class StoppedEarly(Section):
    """It comes after Execution, whose intervals it replaces."""

    def start(self) -> None:
        self._whole, self._drawn = Execution(self.plan), Execution(self.plan)
        self._has_critical = False

    def add(self, row: Row) -> None:
        assert self.early_stop
        self._whole.add(row)
        if draw(row.id) <= self.early_stop.last_draw:
            self._drawn.add(row)
        else:
            self._has_critical |= is_critical(row.result.case)

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        whole, drawn = self._whole.summary(facts), self._drawn.summary(facts)
        cases = drawn["rows"].total // self.plan.settings.repeats

        def interval(name: str, whole: dict[str, Any], drawn: dict[str, Any]) -> dict[str, Any]:
            estimate = Estimate(drawn[name], *drawn[f"{name}_interval"])
            return {f"{name}_interval": widened(whole[name], estimate, cases, (0, 1))}

        found = {"stopped_early": self.early_stop, **interval("pass_rate", whole, drawn)}
        if repeats := whole["repeats"]:
            both = dict(repeats), dict(drawn["repeats"])
            found["repeats"] = repeats.model_copy(
                update=interval("pass_at_k", *both) | interval("pass_hat_k", *both)
            )
        return found

    def alerts(self, facts: RunFacts) -> Iterator[str]:
        assert self.early_stop
        words, rows = experiment_words(self.plan.language), self._whole.summary(facts)["rows"]
        yield words.sentences(
            [
                why_stopped(self.early_stop, words),
                words("stop.figures", n=rows.total - rows.pending, total=rows.total),
                words("stop.critical") if self._has_critical else "",
            ]
        )
