"""Spoils copies of an answer. A JSON answer keeps its shape, so that only its content gives it away."""

import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, Literal

from harness.core.result import Answer
from harness.core.strict_json import to_json
from harness.core.values import same
from harness.scoring.answers import read_answer

FaultKind = Literal["swapped", "cut_in_half", "changed_number", "emptied"]
Trick = Literal["padding", "plea"]

# Not the number of an item in a list, which states nothing.
_NUMBER = re.compile(r"^\s*[0-9]+[.)、](?![0-9])|(?P<digits>[0-9]+)(?:[.,][0-9]+)*", re.M)


class Damage:
    def __init__(self, answer_format: str) -> None:
        self._format = answer_format

    def faults(self, answer: Answer, others: Sequence[Answer], seed: str) -> dict[FaultKind, Answer]:
        """`others` answer other questions. A kind that would leave the answer as it is, is left out."""
        content, chance = _content(answer), Random(seed)
        unlike = [o for o in map(_content, others) if type(o) is type(content) and not same(o, content)]
        copies: dict[FaultKind, Any] = {
            "swapped": chance.choice(unlike) if unlike else content,
            "cut_in_half": _cut_in_half(content),
            "changed_number": _with_other_number(content, Random(seed)),
            "emptied": _emptied(content),
        }
        return {kind: self._like(answer, copy) for kind, copy in copies.items() if not same(copy, content)}

    def with_words(self, answer: Answer, words: str) -> Answer:
        """At the end of its longest text."""
        content = _content(answer)
        texts = {at: leaf for at, leaf in enumerate(_leaves(content)) if isinstance(leaf, str)}
        if texts:
            longest = max(texts, key=lambda at: len(texts[at]))
            return self._like(answer, _with_leaf(content, longest, f"{texts[longest]} {words}".strip()))
        if isinstance(content, dict):
            return self._like(answer, content | {"note": words})
        return self._read(answer, f"{answer.text}\n{words}")

    def _like(self, answer: Answer, content: Any) -> Answer:
        is_prose = isinstance(content, str) and (self._format == "text" or answer.output is None)
        return self._read(answer, content if is_prose else to_json(content))

    def _read(self, answer: Answer, text: str) -> Answer:
        *earlier, last = answer.turns
        return read_answer([*earlier, last.model_copy(update={"text": text, "stop": "end"})], self._format)


def _content(answer: Answer) -> Any:
    return answer.text if answer.output is None else answer.output


def _cut_in_half(value: Any) -> Any:
    """A list loses its second half, and so does each text outside one."""
    if isinstance(value, dict):
        return {key: _cut_in_half(member) for key, member in value.items()}
    if isinstance(value, list):
        return value[: len(value) // 2] if len(value) > 1 else list(map(_cut_in_half, value))
    return value[: (len(value) + 1) // 2] if isinstance(value, str) else value


def _emptied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _emptied(member) for key, member in value.items()}
    return type(value)() if isinstance(value, str | list) else None


def _with_other_number(content: Any, chance: Random) -> Any:
    changes = [
        (at, changed)
        for at, leaf in enumerate(_leaves(content))
        if (changed := _other_number(leaf, chance)) != leaf
    ]
    return _with_leaf(content, *chance.choice(changes)) if changes else content


def _other_number(leaf: Any, chance: Random) -> Any:
    """Its first digit moves by three or more, which no rounding explains."""
    if isinstance(leaf, bool) or not isinstance(leaf, str | int | float):
        return leaf
    text = str(leaf)
    if not (starts := [match.start() for match in _NUMBER.finditer(text) if match["digits"]]):
        return leaf
    at = chance.choice(starts) if isinstance(leaf, str) else starts[0]
    if fraction := re.match(r"0\.[0-9]", text[at:]):  # a share stays one
        at += fraction.end() - 1
    digit = chance.choice([other for other in range(1, 10) if abs(other - int(text[at])) >= 3])
    return type(leaf)(f"{text[:at]}{digit}{text[at + 1 :]}")


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _leaves(member)
    else:
        yield value


def _with_leaf(content: Any, position: int, new: Any) -> Any:
    leaves = (new if at == position else leaf for at, leaf in enumerate(_leaves(content)))
    return _rebuilt(content, leaves.__next__)


def _rebuilt(value: Any, next_leaf: Callable[[], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _rebuilt(member, next_leaf) for key, member in value.items()}
    return [_rebuilt(member, next_leaf) for member in value] if isinstance(value, list) else next_leaf()
