"""What a label in people's words means: 是 is true, `1,200` a number, and `dataset.values` says the rest."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from harness.core.text import fold, typed_list
from harness.core.values import Field, Keys, as_boolean, as_number, label, same

_YES_AND_NO = (("是", "否"), ("对", "错"), ("y", "n"), ("yes", "no"), ("√", "×"), ("✓", "✗"), ("1", "0"))
_PAIR_OF = {word: pair for pair in _YES_AND_NO for word in pair}
# Not NFKC, which would make 102 of 10².
_HALF_WIDTH = str.maketrans("０１２３４５６７８９．，＋－", "0123456789.,+-")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")


def _word(value: Any) -> str:
    if isinstance(value, str):
        return fold(value) if len(value) < 10 else ""
    return str(int(value)) if type(value) in (int, float) and value in (0, 1) else ""


def yes_or_no(value: Any) -> bool | None:
    """What one of people's words for true and false means. None for any other value, a boolean too."""
    word = _word(value)
    return word == _PAIR_OF[word][0] if word in _PAIR_OF else None


def as_truth(value: Any) -> bool | None:
    """A boolean, or a word for one."""
    return yes_or_no(value) if (meaning := as_boolean(value)) is None else meaning


def in_words_of(word: Any, meaning: bool) -> Any:
    """That word, or its opposite."""
    if yes_or_no(word) == meaning:
        return word
    opposite = _PAIR_OF[_word(word)][not meaning]
    if not isinstance(word, str):
        return int(opposite)
    return opposite.upper() if word.isupper() else opposite.title() if word.istitle() else opposite


def typed_number(value: Any) -> float | None:
    """What `1,200` or `１２．５` means. None for any other value, a plain number too."""
    if not isinstance(value, str) or len(value) > 40:
        return None
    text = value.strip().translate(_HALF_WIDTH)
    plain = text.replace(",", "") if _THOUSANDS.fullmatch(text) else text
    if plain == value.strip() or (number := as_number(plain)) is None:
        return None
    return int(number) if number.is_integer() else number


def as_meant(written: Any, answer: Any) -> Any:
    """A label, as it is read against this answer."""
    if as_boolean(answer) is not None:
        meant: Any = yes_or_no(written)
    else:
        meant = None if as_number(answer) is None or same(written, answer) else typed_number(written)
    return written if meant is None else meant


def gist_of(text: str) -> str:
    """What `spam`, `SPAM`, `ｓｐａｍ` and `spam.` share."""
    return fold(text).rstrip(".。").rstrip()


def dig_loosely(value: Any, keys: Iterable[str]) -> Any:
    """As `dig`, in any letter case or width. None where two keys fit."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        fitting = [key] if key in value else [each for each in value if fold(each) == fold(key)]
        value = value[fitting[0]] if len(fitting) == 1 else None
    return value


Meanings = Mapping[str, Mapping[str, Any]]
"""`dataset.values`: by a key of the case, what each of its labels stands for."""


@cache
def meant_field(key: str) -> Field:
    """Raises ValueError."""
    return Field.parse(key, "ground_truth", ("ground_truth", "input", "metadata"))


def relabelled(roots: Mapping[str, Any], meanings: Meanings) -> dict[str, Any]:
    """A case's input, ground truth and metadata, as they are compared."""
    read = dict(roots)
    for key, table in meanings.items():
        field = meant_field(key)
        if field.root in read:
            is_bare = len(meanings) == 1 and not isinstance(read[field.root], dict | list)
            keys = () if is_bare else (*field.keys, *field.element_keys)
            read[field.root] = _replaced(read[field.root], keys, table)
    return read


def _replaced(value: Any, keys: Keys, table: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_replaced(element, keys, table) for element in value]
    if isinstance(value, dict) and keys:
        fitting = [keys[0]] if keys[0] in value else [key for key in value if fold(key) == fold(keys[0])]
        return value | {key: _replaced(value[key], keys[1:], table) for key in fitting}
    if keys or value is None or isinstance(value, dict):
        return value
    if label(value) in table:
        return table[label(value)]
    parts = typed_list(value) if isinstance(value, str) else []
    if len(parts) > 1 and any(part in table for part in parts):
        return ", ".join(label(table.get(part, part)) for part in parts)
    return value
