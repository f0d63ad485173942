"""Errors say where, what and what to do. Only the CLI turns them into text."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import BaseModel

_MOST_CHOICES = 30
MOST_FAULTS = 100


class HarnessError(Exception):
    """The base of every error that is meant for a user."""


class Fault(BaseModel, frozen=True):
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


class BadInput(HarnessError):
    """Something must be put right first. Nothing was called."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(faults)
        super().__init__("\n".join(map(str, self.faults)))

    @classmethod
    def at(cls, where: object, message: str) -> "BadInput":
        return cls([Fault(where=str(where), message=message)])


class RunStopped(HarnessError):
    """A cause that no retry will remove. The run ends, and can be resumed."""


class Faults:
    """Collects findings, so that a user sees all of them at once."""

    def __init__(self) -> None:
        self.errors: list[Fault] = []
        self.warnings: list[Fault] = []
        self._unlisted = 0

    def error(self, where: object, message: str) -> None:
        fault = Fault(where=str(where), message=message)
        if len(self.errors) >= MOST_FAULTS:
            self._unlisted += 1
        elif fault not in self.errors:
            self.errors.append(fault)

    def warn(self, where: object, message: str) -> None:
        fault = Fault(where=str(where), message=message)
        if len(self.warnings) < MOST_FAULTS and fault not in self.warnings:
            self.warnings.append(fault)

    def add(self, bad: BadInput) -> None:
        for fault in bad.faults:
            self.error(fault.where, fault.message)

    def listed(self) -> list[Fault]:
        rest = [Fault(where="", message=f"{self._unlisted} more faults are not listed.")]
        return self.errors + rest if self._unlisted else list(self.errors)

    def raise_errors(self) -> None:
        if self.errors:
            raise BadInput(self.listed())


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to "there is no X.": the nearest choice, or else the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f' Did you mean "{by_folded[close[0]]}"?'
    names = list(by_folded.values())
    more = f", and {len(names) - _MOST_CHOICES} more" if len(names) > _MOST_CHOICES else ""
    return f" There are: {', '.join(names[:_MOST_CHOICES])}{more}." if names else ""
