from typing import Any

from pydantic import BaseModel


class Case(BaseModel, frozen=True):
    """One row of a dataset. Only `input` ever reaches the agent under test."""

    id: str
    where: str = ""
    """The cell or line as its user sees it: `datasets/posts.xlsx, Sheet1!B14`."""
    input: dict[str, Any] = {}
    ground_truth: Any = None
    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] = {}
    turns: tuple[Any, ...] = ()
    recorded: dict[str, str] = {}
    """The text of each recorded column, exactly as it stands, under the plan's name for the column."""
