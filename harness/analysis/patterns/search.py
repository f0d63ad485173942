from harness.analysis.patterns.features import Features, row_numbers
from harness.analysis.patterns.pattern import Pattern
from harness.analysis.patterns.sources import Sources
from harness.core.result import Result
from harness.plan.plan import Plan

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
        from harness.analysis.patterns.strongest import strongest_patterns  # numpy is slow to import

        errors.sort(key=lambda error: -len(error[0].failures[error[1]]))
        return strongest_patterns(errors[:_MOST_ERRORS], self._features, self._row_cases, list(self._cases))
