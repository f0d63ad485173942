"""The cases tagged `known_failure`. They count in every figure, and are listed apart."""

from collections.abc import Iterator

from harness.core.result import Result
from harness.report.summary import KnownFailures
from harness.report.words import MOST_IDS, Words


class KnownFailureList:
    def __init__(self) -> None:
        self._always_passed: dict[str, bool] = {}

    def add(self, result: Result) -> None:
        if result.case.is_known_failure and result.is_measured:
            so_far = self._always_passed.get(result.case.id, True)
            self._always_passed[result.case.id] = so_far and result.status == "passed"

    def summary(self) -> KnownFailures:
        return KnownFailures(
            failing=tuple(name for name, passed in self._always_passed.items() if not passed),
            passing=tuple(name for name, passed in self._always_passed.items() if passed),
        )


def known_failure_lines(known: KnownFailures, words: Words) -> Iterator[str]:
    for key, ids in (("known_failing", known.failing), ("known_passing", known.passing)):
        if ids:
            yield words(f"note.{key}", n=len(ids), ids=words.listed(ids, MOST_IDS))
