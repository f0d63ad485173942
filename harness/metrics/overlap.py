"""Whether a metric's answers and labels are in the same words at all."""

from harness.core.result import Result
from harness.core.text import fold
from harness.core.values import as_boolean, as_number, labels, same
from harness.metrics.metric import Metric

_MOST_CLASSES = 50


class LabelOverlap:
    """It stops listening at the first value that both sides have."""

    def __init__(self, metric: Metric) -> None:
        self._key, self._is_class = (metric.field, metric.truth), metric.signature.comparison == "class"
        self._is_apart = metric.signature.comparison in ("class", "exact")
        self.answers: set[str] = set()
        self.labels: set[str] = set()
        self._count = 0

    def add(self, result: Result) -> None:
        field, truth = self._key
        for pair in result.pairs.get((field, truth), ()) if self._is_apart and field and truth else ():
            if pair.actual is not None and pair.expected is not None:
                self.answers |= labels(pair.actual)
                self.labels |= labels(pair.expected)
                self._count += not result.repeat
                has_met = same(pair.actual, pair.expected) or not self.answers.isdisjoint(self.labels)
                self._is_apart &= not has_met and max(len(self.answers), len(self.labels)) <= _MOST_CLASSES

    @property
    def never_meets(self) -> bool:
        """Whether it is the words that differ. An agent that gives one wrong class to all has its 0%."""
        if not (self._is_apart and self.answers and self.labels):
            return False
        if all(as_number(value) is not None for value in (*self.answers, *self.labels)):
            return False
        if all(as_boolean(value) is not None for value in self.answers):
            return all(as_boolean(value) is None for value in self.labels)
        fewest, most = sorted((len(self.answers), len(self.labels)))
        if self._is_class and set(map(fold, self.answers)) <= set(map(fold, self.labels)):
            return True
        return fewest > 1 and (most < self._count if self._is_class else 2 * most <= self._count)
