"""A plan's text and keys before they are parsed: what `--set` changes and what a run stores."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.core.errors import BadInput
from harness.core.fields import split_path
from harness.plan.files import read_text, shown
from harness.plan.front_matter import FrontMatter, split_front_matter
from harness.plan.named_models import expanded, with_workspace_models

_PATH_KEYS = (
    *("dataset", "dataset.path", "agent.prompt", "agent.python", "agent.ca_file"),
    *("evaluator.prompt", "evaluator.ca_file"),
)
_SHORT_FOR = {"dataset": "path", "recorded": "column", "http": "url", "assistant": "model"}


class PlanSource(BaseModel, frozen=True):
    path: Path
    values: dict[str, Any]
    """The front matter as the file has it."""
    body: str
    overrides: dict[str, Any] = {}
    places: dict[str, str] = {}
    files: dict[str, str] = {}
    """The prompts and word lists, once they have been read."""

    @classmethod
    def read(cls, path: Path) -> "PlanSource":
        front, body = split_front_matter(read_text(path), shown(path))
        if not front.values:
            raise BadInput.at(
                f"{shown(path)}:1",
                "a plan starts with its keys (dataset, agent, evaluator) between two lines of ---.",
            )
        return cls.of(path, front, body)

    @classmethod
    def of(cls, path: Path, front: FrontMatter, body: str) -> "PlanSource":
        front = with_workspace_models(front, path.absolute().parent)
        places = {".".join(keys): where for keys, where in front.places.items()}
        return cls(path=path.absolute(), values=front.values, body=body, places=places)

    def overridden(self, overrides: Mapping[str, Any]) -> "PlanSource":
        """Dotted keys. A path among the values starts at the current folder."""
        given = {key: _from_current_folder(key, value) for key, value in overrides.items()}
        kept = {key: value for key, value in self.overrides.items() if key not in given}
        return self.model_copy(update={"overrides": kept | given})

    def front_matter(self) -> FrontMatter:
        return expanded(self.unexpanded())

    def unexpanded(self) -> FrontMatter:
        """With models still going by their names."""
        values = copy.deepcopy(self.values)
        places = {split_path(key): where for key, where in self.places.items()}
        for key, value in self.overrides.items():
            _set(values, key, copy.deepcopy(value))
            places[split_path(key)] = f"--set {key}"
        return FrontMatter(shown(self.path), values, places)


def _from_current_folder(key: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, dict):
        return {name: _from_current_folder(f"{key}.{name}", inner) for name, inner in value.items()}
    if not isinstance(value, str):
        return value
    if key in _PATH_KEYS:
        return str(Path(value).expanduser().absolute())
    name = value.removeprefix("local/")
    is_model_file = key.endswith(".model") and name != value and Path(name).exists()
    return f"local/{Path(name).absolute()}" if is_model_file else value


def _set(values: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = split_path(key) or ("",)
    for parent in parents:
        inner = values.get(parent)
        if not isinstance(inner, dict):
            is_short = inner is not None and parent in _SHORT_FOR
            values[parent] = {_SHORT_FOR[parent]: inner} if is_short else {}
        values = values[parent]
    if last in _SHORT_FOR and isinstance(values.get(last), dict) and isinstance(value, str):
        values[last][_SHORT_FOR[last]] = value  # another file keeps the plan's `ground_truth` and the like
    else:
        values[last] = value
