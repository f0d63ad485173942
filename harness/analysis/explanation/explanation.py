import hashlib
from typing import Literal

from pydantic import BaseModel

from harness.core.result import Result

Flaw = Literal["rows", "quote", "figure", "code", "form"]
"""Why a claim was dropped."""


class Claim(BaseModel, frozen=True):
    text: str
    """A cause, the reason for an edit, or the meaning of a code."""
    ids: tuple[str, ...]
    """The cases that it rests on. Each of them failed."""
    quote: str = ""
    """Words of the agent's prompt."""
    replacement: str = ""
    """Of an edit: what should stand in place of `quote`, or without one, be added."""
    code: str = ""


class Explanation(BaseModel, frozen=True):
    model: str
    """The model that wrote it."""
    results_hash: str
    causes: tuple[Claim, ...]
    edits: tuple[Claim, ...]
    codes: tuple[Claim, ...]
    dropped: dict[Flaw, int]


class ResultsHash:
    """Changes when any row's outcome does. An explanation holds only as long as this stays."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, result: Result) -> None:
        faults = [(finding.code, finding.kind, finding.facts) for finding in result.findings]
        self._hash.update(ascii((result.case.id, result.repeat, result.status, faults)).encode())

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]
