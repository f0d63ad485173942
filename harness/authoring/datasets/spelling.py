"""How a value or a header is written, so that it is read back the same even after a spreadsheet saves it."""

import datetime
import json
import re
from collections.abc import Iterable
from typing import Any

from harness.authoring.datasets.records import Slot, Verbatim
from harness.core.text import fold
from harness.core.values import as_boolean
from harness.dataset.from_table import TOTALS
from harness.dataset.marks import ABSENT, BESIDE, EXACT, FRAGILE, Heading, escaped, exactly, json_text
from harness.dataset.names import QUESTION, known_name, reserved_path, tidy
from harness.dataset.values import EXACT_DIGITS, cell_value, number_in

Written = str | bool | int | float | datetime.date | datetime.time

# In a CSV, a spreadsheet takes these for formulas, errors, numbers, dates or times.
_CONVERTED = re.compile(
    r"\s*(?:[-=+@'].*|#[A-Z/0]+[!?]?|[($€£¥]?[.,]?\d[\d\s.,:/%()+\-ET年月日]*(?:[AP]M)?\s*"
    r"|\d*[-\s]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-\s\d,]*\d)",
    re.I | re.S,
)
_RICH_TEXT = "<r>"  # XlsxWriter may take such text for its own markup
_SHOWN_WHOLE_BELOW = 10**11


def spelt(value: Any, *, is_label: bool, all_text: bool) -> Written:
    """The plain value where a cell can hold it. `all_text` is for a CSV."""
    if isinstance(value, Verbatim):
        if isinstance(value.cell, str) and not FRAGILE.search(value.cell):
            return value.cell
        if not (isinstance(value.cell, str) or all_text):
            return value.cell
        value = value.value
    if isinstance(value, dict | list):
        return json_text(value)
    if isinstance(value, str):
        is_plain = _is_plain_text(value, all_text) and not (is_label and _is_tidied_as_label(value))
    else:
        is_plain = isinstance(value, bool) or (value is not None and _is_plain_number(value, all_text))
    return value if is_plain else exactly(value)


def _is_plain_number(number: float, all_text: bool) -> bool:
    if isinstance(number, int):
        return abs(number) < (_SHOWN_WHOLE_BELOW if all_text else 10**EXACT_DIGITS)
    return not number.is_integer() and number_in(repr(number)) == number


def _is_plain_text(text: str, all_text: bool) -> bool:
    if text.isspace() or text.startswith((EXACT, ABSENT, _RICH_TEXT)) or FRAGILE.search(text):
        return False
    if as_boolean(text) is not None or (all_text and _CONVERTED.fullmatch(text)):
        return False
    if len(text) <= 200 and _is_like_a_header_or_total(text):
        return False
    try:
        return isinstance(cell_value(text, all_text=all_text), str)
    except ValueError:
        return False


def _is_like_a_header_or_total(text: str) -> bool:
    return bool(known_name(text) or reserved_path(text)) or fold(text[:20]).rstrip(":") in TOTALS


def _is_tidied_as_label(text: str) -> bool:
    return text != text.strip() or text.startswith(("{", "[", "｛"))


def headers(slots: Iterable[Slot], *, is_flat: bool) -> list[str]:
    """No two are the same to the reader, which ignores letter case and width."""
    taken: dict[str, str] = {}
    for slot in slots:
        mark = BESIDE if slot.beside and is_flat else ""
        plain = ".".join(slot.keys)
        spellings = [plain] if _is_plain_header(plain, slot) else []
        spellings += [exactly(slot.keys), EXACT + _caseless_json(slot)]
        header = next(mark + each for each in spellings if fold(mark + each) not in taken)
        taken[fold(header)] = header
    return list(taken.values())


def _is_plain_header(header: str, slot: Slot) -> bool:
    if not header or header != tidy(header) or header.startswith((EXACT, BESIDE, _RICH_TEXT, *"=+-@#{｛")):
        return False
    if FRAGILE.search(header) or _CONVERTED.fullmatch(header) or as_boolean(header) is not None:
        return False
    return known_name(header) != QUESTION and Heading.parse(header, beside=slot.beside).keys == slot.keys


def _caseless_json(slot: Slot) -> str:
    return re.sub(r"\\u....|\\.|([A-Za-z])", lambda m: escaped(m) if m[1] else m[0], json.dumps(slot.keys))
