"""How alike two texts are: in their characters, their words or their meaning."""

from functools import cache
from typing import Any

import regex

from harness.checks.functions import Unmeasurable, function
from harness.checks.functions.text import LETTER, UNSPACED
from harness.checks.scores import Scores
from harness.core.strict_json import as_text
from harness.core.text import fold

_LONGEST = 100_000
"""In characters. The time limit cannot interrupt a library, and this much takes one under a second."""


@function(
    "`chrf(answer, reference)`: their shared runs of characters, from 0 to 1, as sacreBLEU's chrF has it. "
    "The order counts: leaving out costs more than adding.",
    only_called=True,
)
def chrf(answer: Any, reference: Any) -> float:
    from sacrebleu.metrics.chrf import CHRF

    return float(CHRF().sentence_score(_text(answer), [_text(reference)]).score) / 100


@function(
    "`rouge_l(a, b)`: the F1 of their longest shared sequence of words, from 0 to 1. "
    "Each Chinese or Japanese character is a word. Case and punctuation do not count.",
    only_called=True,
)
def rouge_l(a: Any, b: Any) -> float:
    from rapidfuzz.distance import LCSseq

    first, second = (_word().findall(fold(_text(text))) for text in (a, b))
    return 2 * LCSseq.similarity(first, second) / (len(first) + len(second) or 1)


@function(
    "`similarity(a, b)`: how alike they are in meaning, up to 1: the cosine of their embeddings by the "
    "plan's `embedder`. A blank text gives 0.",
    only_called=True,
)
def similarity(a: Any, b: Any, *, scores: Scores) -> Any:
    texts = sorted(_text(text).strip() for text in (a, b))
    return scores.of_embedder(texts) if all(texts) else 0.0


@cache
def _word() -> "regex.Pattern[str]":
    return regex.compile(rf"[{UNSPACED}]|{LETTER}+", regex.V1)


def _text(value: Any) -> str:
    """A cell of digits comes as a number."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TypeError(f"{as_text(value)[:40]} is not a text")
    if len(text := as_text(value)) > _LONGEST:
        raise Unmeasurable(f"a text of over {_LONGEST:,} characters cannot be compared")
    return text
