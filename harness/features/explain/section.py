"""An Explanation, in a report. The rows and the counts in it are code's."""

from collections.abc import Iterator
from typing import Any

from harness.features.explain.explain import kept_explanations
from harness.features.explain.failures import ResultsHash
from harness.report.blocks import EVERYWHERE, Block, Group, Item, Items, Quote, Text
from harness.report.row import Row
from harness.report.section import Report, Section
from harness.report.summary import Claim, Explanation
from harness.report.words import Words
from harness.store.store import RunFacts


class Explained(Section):
    """Only an explanation of these very results is shown."""

    part = "explanation"
    shown_in = EVERYWHERE

    def start(self) -> None:
        self._kept = kept_explanations(self.store) if self.store else []
        self._hash, self._has_failures = ResultsHash(), False

    def add(self, row: Row) -> None:
        if self._kept:
            self._hash.add(row.result)
            self._has_failures |= row.result.status == "failed"

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        return {"explanation": self._current()}

    def notes(self, facts: RunFacts) -> Iterator[str]:
        if self._has_failures and not self._current():
            yield self.words("note.stale_explanation")

    def blocks(self, report: Report) -> Iterator[Block]:
        if not (found := report.summary.explanation):
            return
        words, kinds = self.words, {"causes": found.causes, "edits": found.edits, "codes": found.codes}
        groups = [
            Group(
                words(f"explanation.{kind}"),
                [Items([self._claim(kind, c) for c in claims], True)],
                "model-written",
            )
            for kind, claims in kinds.items()
        ]
        caveat = words.sentences(_caveat(found, any(kinds.values()), words))
        yield Group(words("heading.explanation"), [Text(caveat, "remark"), *groups])

    def _current(self) -> Explanation | None:
        return next((each for each in self._kept if each.results_hash == str(self._hash)), None)

    def _claim(self, kind: str, claim: Claim) -> Item:
        words, quotes = self.words, [("quote", claim.quote)]
        if kind == "edits" and claim.quote and claim.replacement:
            quotes = [("replace", claim.quote), ("with", claim.replacement)]
        elif kind == "edits":
            quotes = [("remove", claim.quote), ("add", claim.replacement)]
        return Item(
            words.labelled(claim.code, claim.text) if claim.code else claim.text,
            claim.ids,
            quotes=[Quote(words(f"explanation.{label}"), text) for label, text in quotes if text],
        )


def _caveat(explanation: Explanation, has_claims: bool, words: Words) -> Iterator[str]:
    yield words("explanation.caveat", model=explanation.model)
    if dropped := explanation.dropped:
        flaws = words.listed(words(f"explanation.flaw.{flaw}", n=n) for flaw, n in dropped.items())
        yield words("explanation.dropped", n=sum(dropped.values()), flaws=flaws)
    if not has_claims:
        yield words("explanation.nothing")
