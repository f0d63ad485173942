"""Users' text and numbers, as people are shown them."""

import re
from collections.abc import Callable
from typing import Any

from harness.core.strict_json import to_json
from harness.core.text import shorten, written_out
from harness.core.values import label
from harness.report.words import Words

# What XML cannot hold, a terminal would obey, or would reorder the text around it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400
_LONGEST_QUOTE = 120
_ROUNDING_ERROR = 1e-12


def printable(text: str) -> str:
    """An escape becomes ␛. Line breaks and tabs stay."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_picture, text.replace("\r\n", "\n"))


def _picture(match: re.Match[str]) -> str:
    return chr(_CONTROL_PICTURES + ord(match[0])) if match[0] < " " else "\ufffd"


def clipped(text: str, most: int, words: Words) -> str:
    return text if len(text) <= most else text[:most] + words("more.characters", n=len(text) - most)


def quoted(value: Any) -> str:
    """A value within a sentence. Text keeps its quotes, so that "1" is told from 1."""
    is_plain = isinstance(value, float) and abs(value) < 1e15
    return label(value) if is_plain else shorten(to_json(value), _LONGEST_QUOTE)


def number(value: float, digits: int = 3) -> str:
    """With `digits` decimals at most, or as many significant ones where it is small."""
    if _ROUNDING_ERROR <= abs(value) < 0.1 or abs(value) >= 1e15:
        return written_out(f"{value:.{digits}g}")
    return f"{value:z.{digits}f}".rstrip("0").rstrip(".")


def percent(share: float, digits: int = 1) -> str:
    """Only none is 0%, and only all is 100%."""
    while digits < 6 and 0 < share < 1 and round(share * 100, digits) in (0, 100):
        digits += 1
    return f"{share * 100:z.{digits}f}".rstrip("0").rstrip(".") + "%"


def dollars(cost: float | None, words: Words) -> str:
    if cost is None:
        return words("unknown")
    return f"${cost:,.2f}" if cost >= 1 or not cost else "$" + f"{cost:.6f}".rstrip("0").ljust(4, "0")


def interval_text(low: float | None, high: float | None, shown: Callable[[float], str], words: Words) -> str:
    if low is None:
        return "" if high is None else words("or_less", high=shown(high))
    return (
        words("or_more", low=shown(low)) if high is None else words("range", low=shown(low), high=shown(high))
    )


def as_argument(path: str) -> str:
    """As it must be typed in a command."""
    return f'"{path}"' if " " in path else path


def p_value(p: float, equals: str = "") -> str:
    return "< 0.0001" if p < 0.0001 else f"{equals}{p:.2g}"
