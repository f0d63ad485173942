"""Conditions on a row's input, answer, metadata and tags that go with an error."""

from pydantic import BaseModel

from harness.core.result import Result
from harness.features.patterns.features import Features, row_numbers
from harness.features.patterns.sources import Sources
from harness.plan.plan import Plan


class Pattern(BaseModel, frozen=True):
    """Every count is of the rows that could have had the error."""

    code: str
    subject: str | None = None
    """The field, rule or rubric that gave the error."""
    among: str | None = None
    """Set where only one class was searched: `ground_truth.should_filter == false`."""
    condition: str
    """As a Check would have it: `output.dimension_a < 10`."""
    ids: tuple[str, ...]
    """The cases that have both the error and the condition."""
    hits: int
    """Rows that have both."""
    failures: int
    """Rows that have the error."""
    rows_with: int
    rows_without: int
    p: float
    """Allows for the whole search, over every error."""

    @property
    def rate_with(self) -> float:
        return self.hits / self.rows_with

    @property
    def rate_without(self) -> float:
        return (self.failures - self.hits) / self.rows_without


_FEWEST_ROWS = 3
_MOST_ERRORS = 16


class PatternSearch:
    """Takes a run's results one by one, and then says what its errors go with."""

    def __init__(self, plan: Plan) -> None:
        self._sources = Sources(plan)
        self._features = Features()
        self._cases: dict[str, int] = {}
        self._row_cases = row_numbers()

    def add(self, result: Result) -> None:
        if result.status == "pending":
            return
        row = len(self._row_cases)
        self._row_cases.append(self._cases.setdefault(result.case.id, len(self._cases)))
        self._features.add(row, result)
        self._sources.add(row, result)

    def patterns(self) -> list[Pattern]:
        """Strongest first. Errors that fall at random give any at all in at most 6% of runs."""
        errors = [
            (source, code)
            for source in self._sources
            for code, rows in source.failures.items()
            if _FEWEST_ROWS <= len(rows) <= len(source.rows) - _FEWEST_ROWS
        ]
        if not errors:
            return []
        from harness.features.patterns.significance import strongest_patterns  # numpy is slow to import

        errors.sort(key=lambda error: -len(error[0].failures[error[1]]))
        return strongest_patterns(errors[:_MOST_ERRORS], self._features, self._row_cases, list(self._cases))
