"""The marks by which a sheet says what a plain cell or header cannot."""

import re
from typing import Any, NamedTuple

from harness.core.strict_json import to_json
from harness.core.values import Keys
from harness.dataset.names import reserved_path
from harness.dataset.sheet import Cell
from harness.dataset.typed_json import parse_typed

EXACT = "!json "
"""Before a cell's JSON value, as in `!json null`, or a header's list of keys."""
ABSENT = "!absent"
"""The case does not have this key."""
BESIDE = "!column "
"""Before the header of a column that stands beside system.question in the packed sheet."""

# What XML cannot hold, a spreadsheet changes, or the reader takes for a file's start.
FRAGILE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|_(?=[xX][0-9a-fA-F]{1,4}_)")


class Heading(NamedTuple):
    name: str
    inner: Keys = ()
    beside: bool = False
    is_literal: bool = False
    """Whether `name` is one key, whatever dots it has."""

    @classmethod
    def parse(cls, header: str, *, beside: bool) -> "Heading":
        """Raises ValueError."""
        beside |= header.startswith(BESIDE)
        header = header.removeprefix(BESIDE)
        if not is_exact(header):
            return cls(header, beside=beside)
        keys = exact_value(header)
        if not (isinstance(keys, list) and keys and all(isinstance(key, str) for key in keys)):
            raise ValueError(f'in a header, a list of keys follows {EXACT.strip()}, like ["metadata", "a.b"]')
        return cls(keys[0], tuple(keys[1:]), beside, is_literal=True)

    @property
    def keys(self) -> Keys:
        if self.is_literal or self.beside:
            return (self.name, *self.inner)
        return reserved_path(self.name) or (self.name,)


def is_exact(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith(EXACT)


def exact_value(cell: Cell) -> Any:
    try:
        return parse_typed(str(cell).removeprefix(EXACT))
    except ValueError as error:
        fix = f"Put it right, or type the plain value without {EXACT.strip()}"
        raise ValueError(f"what follows {EXACT.strip()} is not JSON: {error}. {fix}") from None


def json_text(value: Any) -> str:
    return FRAGILE.sub(escaped, to_json(value))


def escaped(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"


def exactly(value: Any) -> str:
    return EXACT + json_text(value)
