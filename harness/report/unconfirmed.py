"""The labels that a model proposed, no person has confirmed, and a figure depends on."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from harness.checks.syntax import EACH
from harness.core.result import Result
from harness.core.values import Keys, dig, distinct, split_path
from harness.plan.plan import Plan
from harness.report.words import Words

_MOST_FIELDS = 5
_ELEMENT = re.compile(r"\[[^\]]*\].*")


class UnconfirmedLabels:
    """The repeats of a case must be added one after another."""

    def __init__(self, plan: Plan) -> None:
        self._by_field: Counter[str] = Counter()
        self._cases = 0
        self._case_id: str | None = None
        self._read = set(_paths_read(plan))

    def add(self, result: Result) -> None:
        case = result.case
        if case.id == self._case_id:
            return
        self._case_id = case.id
        if fields := [
            name
            for name in distinct(case.unconfirmed_labels)
            if self._is_read(_keys(name)) and dig(case.ground_truth, _keys(name)) is not None
        ]:
            self._by_field.update(fields)
            self._cases += 1

    @property
    def count(self) -> int:
        return self._by_field.total()

    def notes(self, words: Words) -> Iterator[str]:
        if self.count:
            fields = words.listed((name for name, _ in self._by_field.most_common()), _MOST_FIELDS)
            yield words("note.unconfirmed", n=self.count, cases=self._cases, fields=fields)

    def _is_read(self, keys: Keys) -> bool:
        """Whole, in part, or as a part of something larger."""
        return any(path[: len(keys)] == keys[: len(path)] for path in self._read)


def _paths_read(plan: Plan) -> Iterator[Keys]:
    """Within the ground truth. A list is read whole."""
    yield from (truth.keys for _, truth in plan.comparisons if truth.root == "ground_truth")
    for rule in plan.prompt.rules:
        for _, *keys in rule.check.paths_in("ground_truth") if rule.check else ():
            yield tuple(keys[: keys.index(EACH)] if EACH in keys else keys)


@lru_cache(maxsize=1024)
def _keys(name: str) -> Keys:
    keys = split_path(_ELEMENT.sub("", name))
    return keys[1:] if keys[:1] == ("ground_truth",) else keys
