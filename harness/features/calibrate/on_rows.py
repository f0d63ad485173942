"""People's labels on the rows of a run's page, beside what the evaluator said."""

from collections.abc import Iterator
from typing import Any

from harness.features.calibrate.calibration import Labelled, beside_labels
from harness.features.calibrate.reviews import UNNAMED, Consensus, Labels
from harness.report.filters import Filter, Places
from harness.report.row import Row
from harness.report.section import Section
from harness.report.text import number, percent, printable

_KINDS = ("disagree", "agree", "unjudged")


class LabelledRows(Section):
    def start(self) -> None:
        self._labels = Labels(self.store) if self.store else None
        self._places = Places()

    def add(self, row: Row) -> None:
        if not (self._labels and (said := self._labels.of(row.result))):
            return
        prompt = self.plan.prompt
        judged = {each.name: each for each in beside_labels(row.result, self._labels, prompt)}
        labels = [self._label(name, said[name], judged.get(name)) for name in prompt.scales if name in said]
        if labels:
            agreements = {label["agrees"] for label in labels}
            kind = "disagree" if False in agreements else "agree" if True in agreements else "unjudged"
            row.extras["labels"] = {"status": kind, "lines": labels}
            self._places.add(kind, row.place)

    def filters(self) -> Iterator[Filter]:
        labels = {kind: self.words(f"page.labels.{kind}") for kind in _KINDS}
        yield Filter("labels", self.words("page.labels.heading"), self._places, labels=labels, menu="main")

    def _label(self, name: str, people: Consensus, judged: Labelled | None) -> dict[str, Any]:
        words = self.words
        who = words.listed(
            words.labelled(
                words("page.labels.unnamed") if reviewer == UNNAMED else reviewer, self._level(name, level)
            )
            for reviewer, level in people.given.items()
        )
        if people.settled and people.is_disputed:
            who = words("page.labels.settled", given=who, name=people.settled.reviewer)
        return {
            "name": printable(name),
            "people": " / ".join(self._level(name, level) for level in dict.fromkeys(people.votes)),
            "who": None if list(people.given) == [UNNAMED] else printable(who),
            "evaluator": self._level(name, judged.stated) if judged else words("no_data"),
            "agrees": judged.agrees == 1 if judged else None,
        }

    def _level(self, name: str, level: float) -> str:
        prompt = self.plan.prompt
        if any(rubric.name == name for rubric in prompt.rubrics):
            return number(level, 2)
        if level in (0, 1) and any(rule.name == name for rule in prompt.judged_rules):
            return self.words("page.labels.kept" if level else "page.labels.broken")
        return percent(level)
