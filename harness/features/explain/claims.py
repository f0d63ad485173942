"""What the assistant claims, and the figures in its words. Counting is code's work."""

import hashlib
import re
from collections.abc import Collection, Iterable

from harness.core.result import Result
from harness.core.text import fold


class ResultsHash:
    """Changes when any row's outcome does. An explanation holds only as long as this stays."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, result: Result) -> None:
        faults = [(finding.code, finding.kind, finding.facts) for finding in result.findings]
        self._hash.update(ascii((result.case.id, result.repeat, result.status, faults)).encode())

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]


_WORD = (
    "(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|dozen)"
)
_ENGLISH = rf"(?<![a-z0-9_.])(?:\d+|{_WORD})"
_CHINESE = r"(?:\d+|[二两三四五六七八九十百千][一二三四五六七八九十百千]*)"
_ROWS = "(?:rows?|cases?|failures?|errors?|answers?|samples?|times)"

_COUNT = re.compile(
    rf"(?:{_ENGLISH}|\bone) (?:out of|of|in)(?: the| all| every)? {_ENGLISH}"
    rf"|{_ENGLISH} (?:of (?:the|these|those) )?(?:(?!in |on |for |and )[a-z_]+ )?{_ROWS}\b"
    rf"|\b(?:half|thirds?|quarters?|fifths?) (?:of )?(?:the|all|these|those) (?:[a-z_]+ )?{_ROWS}\b"
    rf"|(?<!第){_CHINESE} ?(?:[条个] ?(?:用例|样本|失败|错误|回答|案例|[中里])|例|次(?:失败|错误))"
    rf"|[有共] ?{_CHINESE} ?[条行]"
)
_SHARE = re.compile(
    rf"(?:\d+(?:\.\d+)?|{_WORD}) ?(?:%|per ?cent)|\d+ ?/ ?\d+"
    r"|[百三四五十]分之[\d一二三四五六七八九十]+|[一二两三四五六七八九]成(?![不功为本])|一半|半数"
)
# "Two" is left to the counts, as it mostly tells of things that were confused.
_NUMBER = re.compile(rf"\d+(?:\.\d+)?|\b(?!two){_WORD}\b")
_ROW_NAMES = re.compile(r"(?:\b(?:rows?|cases?|ids?)|用例|编号|第) ?#?\d+(?:(?:[, 、和与]|and)+\d+)*")


def counts_rows(text: str) -> bool:
    return bool(_COUNT.search(fold(text)))


def has_own_figure(text: str, sources: Iterable[str], ids: Collection[str] = ()) -> bool:
    """A number may be repeated from the sources, as a threshold is from a prompt. None may be new."""
    text, known = fold(text), fold("\n".join(sources))
    rest = _without_ids(text, set(map(fold, ids)))
    return counts_rows(text) or not (_is_known(_SHARE, text, known) and _is_known(_NUMBER, rest, known))


def _is_known(figure: re.Pattern[str], text: str, known: str) -> bool:
    return set(figure.findall(text)) <= set(figure.findall(known))


def _without_ids(text: str, ids: set[str]) -> str:
    """The 4 of `row 4` is no figure, and that of `4 posts` is."""
    for name in sorted((name for name in ids if not name.isdecimal()), key=len, reverse=True):
        text = text.replace(name, " ")
    return _ROW_NAMES.sub(lambda named: " " if set(_NUMBER.findall(named[0])) <= ids else named[0], text)
