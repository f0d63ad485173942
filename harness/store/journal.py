"""One row's part of the journal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, cast

from harness.core.calls import (
    SOLE_JUDGE,
    Exchange,
    Failure,
    Outcomes,
    Purpose,
    Reply,
    is_score,
    is_verdict,
    judge_in,
)
from harness.core.result import Answer, Said
from harness.core.strict_json import as_text, to_json, unescaped

SUM_OF_STEPS = "steps"
"""The `request_hash` of a turn that was no call itself. Its steps and tools are entries of their own."""


@dataclass(frozen=True)
class Entry:
    purpose: Purpose
    step: int
    attempt: int
    request_hash: str
    sent: tuple[tuple[str, str], ...]
    """(role, text) of what the request added to the exchange."""
    outcome: Reply | Failure
    is_reused: bool = False
    """Copied from another run, which paid for it."""


class Place(NamedTuple):
    position: int
    """Of the case, from 1."""
    repeat: int
    variant: str = ""
    """Empty for the run's own calls."""


class RowJournal:
    """The entries that count. A new one replaces its own step and all that followed from it."""

    def __init__(self, place: Place, entries: Iterable[Entry]) -> None:
        self.place = place
        self._current: list[Entry] = []
        self._attempts: Counter[tuple[Purpose, int]] = Counter()
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self._attempts[entry.purpose, entry.step] += 1
        self._current = [kept for kept in self._current if not _replaces(entry, kept)]
        self._current.append(entry)

    @property
    def is_empty(self) -> bool:
        return not self._current

    def chain(self, purpose: Purpose) -> list[Entry]:
        return [entry for entry in self._current if entry.purpose == purpose]

    def attempts(self, purpose: Purpose, step: int) -> int:
        return self._attempts[purpose, step]

    def outcomes(self, purpose: Purpose) -> Outcomes:
        chain = (entry.outcome for entry in self.chain(purpose))
        # A server that has no tools is asked in another way, so its refusal is no outcome of the row.
        return tuple(each for each in chain if isinstance(each, Reply) or each.code != "NO_TOOLS")

    @property
    def exchange(self) -> Exchange:
        asked = {entry.purpose for entry in self._current if is_verdict(entry.purpose)}
        verdicts = {purpose: outcomes for purpose in asked if (outcomes := self.outcomes(purpose))}
        scores = {entry.purpose: entry.outcome for entry in self._current if is_score(entry.purpose)}
        return Exchange(self.outcomes("agent"), self.outcomes("tool_turn"), verdicts, scores)

    def transcript(self, answer: Answer | None) -> tuple[Said, ...]:
        """A recorded answer is no entry, so its tool calls are told from the answer itself."""
        said = tuple(_of_judge(said, entry) for entry in self._current for said in _said(entry))
        if not (answer and answer.calls) or self.chain("agent"):
            return said
        calls = (call for turn in answer.turns for call in _calls_in(turn, "agent"))
        return *calls, Said("agent", "reply", answer.text), *said


def _replaces(new: Entry, old: Entry) -> bool:
    """A new answer voids every verdict. One judge's verdict voids no other's."""
    if new.purpose == old.purpose:
        return old.step >= new.step
    return is_verdict(old.purpose) and not (is_verdict(new.purpose) or is_score(new.purpose))


def _of_judge(said: Said, entry: Entry) -> Said:
    return said if (judge := judge_in(entry.purpose)) == SOLE_JUDGE else replace(said, judge=judge)


def _said(entry: Entry) -> list[Said]:
    if is_score(entry.purpose):  # those of other versions of the code are among them
        return []
    is_sum = entry.request_hash == SUM_OF_STEPS
    if entry.purpose == "tool" or (is_sum and not entry.is_reused):  # the steps tell all of it
        failure = entry.outcome if entry.purpose == "tool" else None
        return [Said("agent", "failure", failure.message)] if isinstance(failure, Failure) else []
    party: Literal["agent", "evaluator"] = "agent" if entry.purpose in ("agent", "step") else "evaluator"
    said = [Said(party, cast(Literal["user", "tool"], role), text) for role, text in entry.sent]
    if isinstance(outcome := entry.outcome, Failure):
        return [*said, Said(party, "failure", outcome.message)]
    if outcome.reasoning:
        said.append(Said(party, "reasoning", outcome.reasoning))
    calls = list(_calls_in(outcome, party))
    reply = [Said(party, "reply", unescaped(outcome.text))] if outcome.text or not calls else []
    return [*said, *calls, *reply] if entry.purpose == "agent" else [*said, *reply, *calls]


def _calls_in(reply: Reply, party: Literal["agent", "evaluator"]) -> Iterator[Said]:
    for call in reply.tool_calls:
        yield Said(party, "tool_call", f"{call.name}({to_json(call.arguments or {})})")
        if call.result is not None:
            yield Said(party, "tool", as_text(call.result))
