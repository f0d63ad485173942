from pydantic import BaseModel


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
