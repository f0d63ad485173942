import json
from typing import Any

from pydantic import BaseModel

from harness.core.strict_json import as_text
from harness.core.text import typed_list
from harness.core.values import as_boolean


class Image(BaseModel, frozen=True):
    name: str
    """As the case names the file."""
    hash: str
    """Of its bytes, which the run's store keeps."""
    media_type: str

    @property
    def is_fetched(self) -> bool:
        return "://" in self.name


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
    images: tuple[Image, ...] = ()

    def asks_the_same_as(self, other: "Case") -> bool:
        """Exactly: to an agent, `1` is not `true`, and a file's name is not its picture."""
        inputs = (json.dumps([case.input, case.turns], sort_keys=True) for case in (self, other))
        return len(set(inputs)) == 1 and self.images == other.images

    @property
    def is_retired(self) -> bool:
        return "retired" in map(plain_tag, self.tags)

    @property
    def is_known_failure(self) -> bool:
        return "known_failure" in map(plain_tag, self.tags)

    @property
    def evidence(self) -> dict[str, str]:
        """`metadata.evidence`: why each label is what it is, by field, or under "" for the whole case."""
        given = self.metadata.get("evidence")
        by_field = given if isinstance(given, dict) else {"": given}
        return {field: as_text(why) for field, why in by_field.items() if why not in (None, "")}

    @property
    def unconfirmed_labels(self) -> list[str]:
        """The fields that `metadata.model_labelled` lists, or with `true`, all. A person clears it."""
        marked = self.metadata.get("model_labelled")
        if as_boolean(marked):
            return list(self.ground_truth) if isinstance(self.ground_truth, dict) else ["ground_truth"]
        if isinstance(marked, str) and as_boolean(marked) is None:
            return typed_list(marked)
        return list(map(as_text, marked)) if isinstance(marked, list) else []


def plain_tag(tag: str) -> str:
    return tag.strip().casefold().replace("-", "_").replace(" ", "_")


def roots_of(case: Case) -> dict[str, Any]:
    return {"input": case.input, "ground_truth": case.ground_truth, "metadata": case.metadata}


def in_words(said: dict[str, Any]) -> str:
    return as_text(next(iter(said.values())) if len(said) == 1 else said)
