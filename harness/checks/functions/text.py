"""Words, patterns and sentences in a text."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import regex

from harness.checks.functions import AS_IN_PYTHON, function
from harness.core.strict_json import as_text
from harness.core.text import fold, typed_list

function(AS_IN_PYTHON)(str)


# Chinese, Japanese, Thai and their like put no spaces between words, so nothing shows where one ends.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー〆"
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}\ufe00-\ufe0f]]"
_INSIDE_A_WORD = rf"(?<={LETTER}){LETTER}|(?<=\d)\.\d|(?<=\d\.)\d"
_MOST_SHOWN = 50
_LONGEST_REST = 30


@function(
    "`found(words, text, whole=false)`: the words that stand in a text or a list of texts, in any case or "
    'width. The report shows them. With `whole=true`, "art" is not found in "start"; Chinese and Japanese '
    "are still found anywhere."
)
def found(words: Any, text: Any, *, whole: bool = False) -> list[str]:
    haystack = _haystack(text)
    listed = words if isinstance(words, tuple) else tuple(map(as_text, as_words(words)))
    hits = [(word, folded) for word, folded in _folded(listed) if folded in haystack]
    return [word for word, folded in hits if not whole or _stands_whole(folded, haystack)]


def longer_words(hits: list[str], text: Any) -> list[str]:
    """For each of the first hits, the longer word in which it stands, or "" if it also stands alone."""
    haystack, longer = _haystack(text) if hits else "", [""] * len(hits)
    for place, hit in enumerate(hits[:_MOST_SHOWN]):
        if not _stands_whole(folded := fold(str(hit)), haystack):
            start = first = haystack.index(folded)
            end = last = start + len(folded)
            while start > first - _LONGEST_REST and _inside_a_word().match(haystack, start):
                start -= 1
            while end < last + _LONGEST_REST and _inside_a_word().match(haystack, end):
                end += 1
            longer[place] = haystack[start:end]
    return longer


def _haystack(text: Any) -> str:
    if text is None or isinstance(text, bool):
        raise TypeError("found() needs a text")
    return fold("\n".join(map(as_text, text)) if isinstance(text, list | set) else as_text(text))


@cache
def _inside_a_word() -> "regex.Pattern[str]":
    return regex.compile(_INSIDE_A_WORD, regex.V1)


def _stands_whole(word: str, haystack: str) -> bool:
    is_inside, at = _inside_a_word().match, -1
    while (at := haystack.find(word, at + 1)) >= 0:
        if not (is_inside(haystack, at) or is_inside(haystack, at + len(word))):
            return True
    return False


def as_words(words: Any) -> list[Any]:
    if isinstance(words, str):
        return typed_list(words)
    return list(words) if isinstance(words, list | tuple | set) else [words]


@lru_cache(maxsize=64)
def _folded(words: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(word, folded) for word in words if (folded := fold(str(word)))]


@function("`matches(pattern, text)`: whether the regular expression is found anywhere.", only_called=True)
def matches(pattern: str, text: Any, *, seconds: float) -> bool:
    """The engine gives it what is left of the Check's time."""
    if not isinstance(text, str):
        raise TypeError("matches() needs a text")
    return regex.search(pattern, text, timeout=seconds) is not None


_HAN = "\u3040-\u30ff\u3400-\u9fff"
_MARKER = re.compile(
    r"(?:[-*+–—>]|#{1,6}|\(?[a-z]\))\s+|[•●▪①-⑳]\s*|[(（]?\d{1,2}[)）]\s*|\d{1,2}[.．、](?!\d)\s*(?=\S)"
    r"|[(（][一二三四五六七八九十]{1,3}[)）]|[一二三四五六七八九十]{1,3}、(?![一二三四五六七八九十])"
)
# A title in 《》 is matched only to be passed over. Tokenised text has a space before a closing quote.
_STOP = re.compile(
    r"""《[^《》]{1,60}》|(?P<stop>[.!?。．｡！？]+)"""
    r"""(?P<closers>(?:[”’」』)）\]】]|["'*_]++(?![A-Za-z\d])| (?:''?|[”)])(?!\S))*)"""
)
_LAST_WORD = re.compile(r"(?:[A-Za-z]+[.'’])*[A-Za-z\d]*\Z")
_ABBREVIATION = re.compile(
    r"(?:[a-z]\.)*[a-z]|mrs?|ms|dr|prof|st|mt|jr|sr|sen|rep|gov|gen|lt|col|sgt|capt|rev|inc|ltd|co|corp|dept"
    r"|ave|rd|blvd|ph\.d|al|approx|etc|jan|feb|aug|sept?|oct|nov|dec",
    re.I,
)
_NEVER_LAST = ("e.g", "i.e", "vs", "cf")
_BEFORE_A_NUMBER = ("no", "nos", "fig", "vol", "pp", "ch", "sec", "art", "tel", "mar", "apr", "jun", "jul")
_OPENING = re.compile(
    rf"[{_HAN}]|[\"“]?(?:The|An?|I|It|Its|He|She|We|You|They|This|That|These|Those|There|His|Her|My|Our|Your|"
    r"Their|But|And|So|Then|However|If|When|What|Why|How|In|On|At|As|For|After|Please)\b(?!\.)"
)
_SPEAKER = re.compile(r"的|[^，。！？“「]{1,8}[说說问問道喊答][，。]")
_CONTEXT = 24
"""The characters on either side that decide a stop. Looking no further keeps the time linear."""
_FULL_LINE = 50


@function(
    "`sentences(text)`: the list of its sentences, in English or Chinese. "
    "A list item or a heading is one, without its bullet or number. "
    'An initial or abbreviation ends one only before a common opening word, such as "The".',
    only_called=True,
)
def sentences(text: Any) -> list[str]:
    if not isinstance(text, str):
        raise TypeError("sentences() needs a text")
    return [sentence for line in _unwrapped(text) for sentence in _sentences_in(line)]


def _unwrapped(text: str) -> Iterator[str]:
    """The lines, with those joined that were broken in the middle of a sentence."""
    parts: list[str] = []
    for line in map(str.strip, text.splitlines()):
        last = parts[-1] if parts and line and not _MARKER.match(line) else ""
        if line[:1].islower() and (last.endswith(",") or (len(last) >= _FULL_LINE and last[-1].isalnum())):
            parts.append(" ")
        elif not last.endswith(("，", "、")):
            yield "".join(parts)
            parts = []
        parts.append(line)
    yield "".join(parts)


def _sentences_in(line: str) -> list[str]:
    starts = [0]
    for stop in _STOP.finditer(line):
        before = line[max(starts[-1], stop.start() - _CONTEXT) : stop.start()]
        after = line[stop.end() : stop.end() + _CONTEXT]
        if stop["stop"] and _is_an_end(before, stop["stop"], stop["closers"], after):
            starts.append(stop.end())
    # What has no words, such as a last emoji, stays with the sentence before it.
    starts = [a for a, b in pairwise([*starts, len(line)]) if any(map(str.isalnum, line[a:b]))]
    parts = (line[a:b].strip() for a, b in pairwise([0, *starts[1:], len(line)] if starts else ()))
    return [part[marker.end() :] or part if (marker := _MARKER.match(part)) else part for part in parts]


def _is_an_end(before: str, stop: str, closers: str, after: str) -> bool:
    following = after.lstrip()
    if following.startswith((",", "，", ";", "；", "、", ".")):
        return False
    if stop.strip(".．"):
        is_inside = (before[-1:] + stop).isascii() and re.match(r"[!-~]", after)  # as in a URL
        is_exclaimed = closers and stop[-1] in "!?！？"
        return not (is_inside or (is_exclaimed and (following[:1].islower() or _SPEAKER.match(following))))
    if not re.match(rf"\s|[{_HAN}]", after):
        return False
    if len(stop) > 1 or before.endswith(". "):
        return following[:1].isupper()
    if re.search(r"\A\s*\d{1,2}\Z|[:：]\s*1\Z|[;；]\s*\d\Z", before):  # the number of a list's item
        return False
    word = last[0].lower() if (last := _LAST_WORD.search(before)) else ""
    if word in _NEVER_LAST or (word in _BEFORE_A_NUMBER and following[:1].isdigit()):
        return False
    if closers or not _ABBREVIATION.fullmatch(word):
        return True
    return bool(_OPENING.match(following)) or (word == "etc" and following[:1].isupper())
