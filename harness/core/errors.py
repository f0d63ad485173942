"""Errors say where, what and what to do. Only the CLI turns them into text."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, WrapValidator

from harness.core.language import Message, joined, msg

_MOST_CHOICES = 30
MOST_FAULTS = 100
_ROW = re.compile(r"(.*(?:, |!))row (\d+)")

# Pydantic would make plain text of a message.
_Said = Annotated[str, WrapValidator(lambda text, check: text if isinstance(text, Message) else check(text))]


class HarnessError(Exception):
    """The base of every error that is meant for a user."""


class Fault(BaseModel, frozen=True):
    where: _Said
    message: _Said

    def __str__(self) -> str:
        where = (
            msg("{sheet}row {number}", *row.groups()) if (row := _ROW.fullmatch(self.where)) else self.where
        )
        return msg("{where}: {problem}", where, self.message) if where else msg(self.message)


class BadInput(HarnessError):
    """Something must be put right first. Nothing was called."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(faults)
        super().__init__(joined("\n", self.faults))

    @classmethod
    def at(cls, where: object, message: str, *facts: object) -> "BadInput":
        return cls([Fault(where=str(where), message=msg(message, *facts))])


class RunStopped(HarnessError):
    """A cause that no retry will remove. The run ends, and can be resumed."""


class Faults:
    """Collects findings, so that a user sees all of them at once."""

    def __init__(self) -> None:
        self.errors: list[Fault] = []
        self.warnings: list[Fault] = []
        self._unlisted = 0

    def error(self, where: object, message: str, *facts: object) -> None:
        fault = Fault(where=str(where), message=msg(message, *facts))
        if len(self.errors) >= MOST_FAULTS:
            self._unlisted += 1
        elif fault not in self.errors:
            self.errors.append(fault)

    def warn(self, where: object, message: str, *facts: object) -> None:
        fault = Fault(where=str(where), message=msg(message, *facts))
        if len(self.warnings) < MOST_FAULTS and fault not in self.warnings:
            self.warnings.append(fault)

    def add(self, bad: BadInput) -> None:
        for fault in bad.faults:
            self.error(fault.where, fault.message)

    def listed(self) -> list[Fault]:
        rest = [Fault(where="", message=msg("{n} more faults are not listed.", self._unlisted))]
        return self.errors + rest if self._unlisted else list(self.errors)

    def raise_errors(self) -> None:
        if self.errors:
            raise BadInput(self.listed())


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to "there is no X.": the nearest choice, or else the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return msg(' Did you mean "{name}"?', by_folded[close[0]])
    names = list(by_folded.values())
    more = msg(", and {n} more", len(names) - _MOST_CHOICES) if len(names) > _MOST_CHOICES else ""
    return msg(" There are: {names}{more}.", ", ".join(names[:_MOST_CHOICES]), more) if names else ""
