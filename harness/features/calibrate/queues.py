"""Which rows people are to label: a random sample, and then those where the judges split or were unsure."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from harness.core.result import Result
from harness.core.text import digest
from harness.features.calibrate.reviews import Labels, answer_hash
from harness.plan.plan import Plan
from harness.store.results import Results
from harness.store.store import Store
from harness.verdicts.judgement import Scales, levels_of

_UNSURE_LEVEL, _UNSURE_SHARE = 0.25, 0.1
"""How far a value that is weighted by probability lies from the stated one, where the judge was unsure."""


def lots(store: Store) -> list[int]:
    """The cases' positions, in an order that only the ids decide. So any top of it is a random sample."""
    cases = store.connection.execute("SELECT id, position FROM cases")
    return [position for _, position in sorted((digest(f"label {i}"), position) for i, position in cases)]


def judged_cases(
    store: Store, results: Results, scales: Scales, order: Sequence[int]
) -> Iterator[list[Result]]:
    """The judged repeats of each case that has any. The first is the random queue's row."""
    for position in order:
        if judged := [r for r in results.of(store.case_at(position)) if levels_of(r.verdict, scales)]:
            yield judged


def drawn_rows(store: Store, plan: Plan, size: int, reviewer: str | None = None) -> list[Result]:
    """The first that lack a label from the random queue: the reviewer's, or else anybody's."""
    scales, labels = plan.prompt.scales, Labels(store)

    def is_done(judged: list[Result]) -> bool:
        reviews = (review for result in judged for review in labels.on(result))
        given = {r.label.name for r in reviews if r.queue == "random" and reviewer in (None, r.reviewer)}
        return all(name in given for result in judged for name in levels_of(result.verdict, scales))

    cases = judged_cases(store, Results(store, plan), scales, lots(store))
    return list(islice((judged[0] for judged in cases if not is_done(judged)), size))


class Doubt(NamedTuple):
    kind: Literal["split", "unsure"]
    size: float
    """As a share of the scale."""

    @property
    def rank(self) -> tuple[bool, float]:
        return self.kind == "split", self.size


def doubts(repeats: Sequence[Result], plan: Plan) -> Iterator[tuple[Result, Doubt]]:
    """Of one case's rows. Repeats with the same answer are further judges of it, and are asked about once."""
    alike: dict[str, list[Result]] = {}
    for result in repeats:
        if levels_of(result.verdict, plan.prompt.scales):
            alike.setdefault(answer_hash(result) if repeats[1:] else "", []).append(result)
    for rows in alike.values():
        if found := list(_doubts(rows, plan)):
            yield rows[0], max(found, key=lambda doubt: doubt.rank)


def _doubts(rows: list[Result], plan: Plan) -> Iterator[Doubt]:
    verdicts = [v for row in rows for v in row.verdicts.values() or [row.verdict] if v]
    checklists = {checklist.name for checklist in plan.prompt.checklists}
    for name, (low, high) in plan.prompt.scales.items():
        stated = [(level, v) for v in verdicts if (level := v.stated(name)) is not None]
        levels = [level for level, _ in stated]
        if any(verdict.fields[name] != stated[0][1].fields[name] for _, verdict in stated):
            yield Doubt("split", (max(levels) - min(levels)) / (high - low))
        off = max((abs(v.expected.get(name, level) - level) for level, v in stated), default=0)
        if off >= (_UNSURE_SHARE if name in checklists else _UNSURE_LEVEL):
            yield Doubt("unsure", off / (high - low))
    if any(verdict.reading == "salvaged" for verdict in verdicts):
        yield Doubt("unsure", 0)
