"""Keeps credentials out of every stored or printed text."""

import re

HIDDEN = "[hidden]"
SECRET_NAME = re.compile(
    r"auth(?!or(?!i[sz]))|secret|passw|cookie|credential|(token|api.?key|(^|[-_])key)$", re.I
)

# A shorter value is a placeholder such as "EMPTY", and hiding it would alter ordinary answers.
_SHORTEST = 8


class Secrets:
    def __init__(self) -> None:
        self._values: set[str] = set()

    def add(self, value: str) -> None:
        credential = value.strip().rpartition(" ")[2]  # "Bearer abc" is echoed as "abc" too
        if len(credential) >= _SHORTEST:
            self._values.add(credential)

    def hide(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, HIDDEN)
        return text
