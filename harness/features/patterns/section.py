"""The failure patterns, in a report."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from harness.features.patterns.search import Pattern, PatternSearch
from harness.report.blocks import (
    EVERYWHERE,
    FILES,
    MARKDOWN,
    PAGE,
    TERMINAL,
    Block,
    Cell,
    Group,
    Item,
    Items,
    Text,
    bullets,
)
from harness.report.filters import Filter
from harness.report.row import Row
from harness.report.section import Report, Section
from harness.report.summary import PatternSummary
from harness.report.text import percent
from harness.report.words import Words
from harness.store.store import RunFacts

_MOST_IN_BRIEF = 3


class Patterns(Section):
    part = "problems"
    shown_in = EVERYWHERE

    def start(self) -> None:
        self._search = PatternSearch(self.plan)

    def add(self, row: Row) -> None:
        self._search.add(row.result)

    @cached_property
    def _found(self) -> dict[str, Pattern]:
        return {str(n): pattern for n, pattern in enumerate(self._search.patterns(), 1)}

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        found = self._found.values()
        return {"patterns": [PatternSummary(text=_in_words(p, self.words), ids=p.ids) for p in found]}

    def filters(self) -> Iterator[Filter]:
        places = {n: pattern.places for n, pattern in self._found.items()}
        labels = {n: self.words("page.pattern_number", n=n) for n in places}
        yield Filter("pattern", self.words("page.pattern"), places, labels=labels, menu="main")

    def blocks(self, report: Report) -> Iterator[Block]:
        words, summary = self.words, report.summary
        totals = Counter(summary.errors) + Counter(summary.unmeasured)
        items = [
            Item(_in_words(p, words), p.ids, self._link(n, p, totals[p.code])) for n, p in self._found.items()
        ]
        blocks = [
            Items(items, shown_in=FILES),
            *bullets((c.text for c in items[:_MOST_IN_BRIEF]), shown_in=TERMINAL),
        ]
        if items:
            blocks.append(Text(words("pattern.caveat"), "remark", shown_in=MARKDOWN | PAGE))
        elif summary.errors or summary.unmeasured:
            blocks.append(Text(words("page.no_patterns"), "remark", shown_in=PAGE))
        yield Group(words("heading.patterns"), blocks)

    def _link(self, number: str, pattern: Pattern, with_code: int) -> Cell:
        words = self.words
        of_fewer = words("page.pattern_of", code=pattern.code, n=with_code, part=pattern.failures)
        details = [of_fewer] if with_code > pattern.failures else []
        return Cell(words("page.show_rows", n=pattern.hits), details=details, rows={"pattern": number})


def _in_words(pattern: Pattern, words: Words) -> str:
    subject = pattern.subject and words("pattern.subject", subject=pattern.subject)
    among = pattern.among and words("pattern.among", among=pattern.among)
    scope = words("pause").join(filter(None, (subject, among)))
    text = words(
        "pattern.text",
        **pattern.model_dump(),
        scope=scope and words("pattern.scope", scope=scope),
        rate_with=percent(pattern.rate_with),
        rate_without=percent(pattern.rate_without),
    )
    others = words("pattern.others", others=words.listed(pattern.others)) if pattern.others else ""
    return words.sentences([text, others])
