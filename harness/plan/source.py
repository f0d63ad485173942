"""A plan's text and keys unparsed: what `--set` and models.yaml change, and what a run stores."""

import copy
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.agents.kinds import KINDS
from harness.core.errors import BadInput, suggestion
from harness.core.language import msg, speak
from harness.core.text import shown
from harness.core.values import Keys, dig, split_path
from harness.plan.front_matter import FrontMatter, read_keys, read_text, split_front_matter
from harness.plan.judges import PANEL, with_panel_by_name, with_shared_keys, without_shared_keys

FILE_NAME = "models.yaml"
KEY = "models"
MATRIX = "matrix"
EDITION = 2
"""Of how prompts are read and how a judge is addressed. A stored run keeps the one that it began with."""
_ROLES = ("agent", "evaluator", "assistant", "embedder")
_NAMED_ALONE = (("assistant",), ("embedder",))
_PANEL = ("evaluator", "panel")
_LANGUAGE = re.compile(r"^language *[:：][ '\"]*(en|zh)\b", re.I | re.M)
_CHINESE_METRICS = re.compile(r"^##+ .{0,6}指[标標][\s*:：]*(?:[(（].*)?$", re.M)


def with_workspace_models(front: FrontMatter, folder: Path) -> FrontMatter:
    """Adds those of the nearest file, in the folder or up to two above it, to any that the plan defines."""
    path = next(
        (each / FILE_NAME for each in (folder, *folder.parents[:2]) if (each / FILE_NAME).is_file()), None
    )
    own = front.values.get(KEY) or {}
    if not isinstance(own, dict):
        raise BadInput.at(front.where(KEY), "models must be lines of `NAME: {model: …}`.")
    shared = read_keys(read_text(path), shown(path), 1) if path else FrontMatter("")
    models = {name: _anchored(entry, path.parent) for name, entry in shared.values.items()} if path else {}
    models |= {name: entry if isinstance(entry, dict) else {"model": entry} for name, entry in own.items()}
    places = {(KEY, *keys): where for keys, where in shared.places.items()} | front.places
    return FrontMatter(front.file, front.values | {KEY: models}, places) if models else front


def name_in(values: dict[str, Any], keys: Keys) -> str | None:
    """Of a role's model, if it goes by a name."""
    given = dig(values, keys)
    model = given.get("model") if isinstance(given, dict) else given if keys in _NAMED_ALONE else None
    return model.strip() if isinstance(model, str) and "/" not in model else None


def members_in(values: dict[str, Any]) -> list[Keys]:
    panel = dig(values, _PANEL)
    members = panel.items() if isinstance(panel, dict) else ()
    return [(*_PANEL, name) for name, keys in members if isinstance(keys, dict)]


def keys_of(dotted: str, values: dict[str, Any]) -> Keys:
    """A member is named after its model, so its name may hold dots."""
    for member in sorted(members_in(values), key=lambda keys: -len(keys[-1])):
        if f"{dotted}.".startswith(start := f"{PANEL}{member[-1]}."):
            return (*member, *split_path(dotted[len(start) :]))
    return split_path(dotted)


def expanded(front: FrontMatter) -> FrontMatter:
    """A role takes its named model's keys, except those that it sets itself."""
    values, places = copy.deepcopy(front.values), dict(front.places)
    models = values.pop(KEY, None)
    for role in [*((role,) for role in _ROLES), *members_in(values)] if isinstance(models, dict) else ():
        if (name := name_in(values, role)) is None:
            continue
        if not isinstance(entry := dig(models, (name,)), dict) or "model" not in entry:
            advice = suggestion(name, map(str, models)) if entry is None else msg(" Give it a `model` key.")
            raise BadInput.at(
                front.where(*role, "model"),
                '{file} defines no model "{name}".{advice}',
                FILE_NAME,
                name,
                advice,
            )
        given = dig(values, role)
        own = (
            {key: value for key, value in given.items() if key != "model"} if isinstance(given, dict) else {}
        )
        dig(values, role[:-1])[role[-1]] = entry | own
        places |= _places_of(front, (KEY, name), role, own)
    if members := [role[-1] for role in members_in(values)]:
        evaluator = values["evaluator"]
        evaluator["panel"] |= {
            name: with_shared_keys(evaluator["panel"][name], evaluator) for name in members
        }
        if "model" not in evaluator:  # the first member then plays the user, drafts and explains
            values["evaluator"] = without_shared_keys(evaluator) | evaluator["panel"][members[0]]
            places |= _places_of(FrontMatter("", places=places), (*_PANEL, members[0]), ("evaluator",), {})
    return FrontMatter(front.file, values, places)


def _places_of(front: FrontMatter, entry: Keys, role: Keys, own: dict[str, Any]) -> dict[Keys, str]:
    inner = {keys[len(entry) :]: where for keys, where in front.places.items() if keys[: len(entry)] == entry}
    return {(*role, *keys): where for keys, where in inner.items() if keys and keys[0] not in own}


def _anchored(entry: Any, folder: Path) -> dict[str, Any]:
    """Its paths start at the file's folder, not the plan's."""
    keys = dict(entry) if isinstance(entry, dict) else {"model": entry}
    if isinstance(keys.get("ca_file"), str):
        keys["ca_file"] = str(folder / Path(keys["ca_file"]).expanduser())
    provider, _, name = str(keys.get("model")).partition("/")
    if provider == "local" and name and (folder / name).exists():
        keys["model"] = f"local/{folder / name}"
    return keys


PATH_KEYS = (
    *("dataset", "dataset.path", "agent.prompt", "agent.ca_file"),
    *("evaluator.prompt", "evaluator.ca_file", "embedder.ca_file", "functions", "functions.path"),
    *(f"agent.{key}" for key, kind in KINDS.items() if kind.is_path),
)
_SHORT_FOR = {
    "dataset": "path",
    "assistant": "model",
    "embedder": "model",
    "functions": "path",
    **{key: kind.short_for for key, kind in KINDS.items() if kind.short_for},
}


class Code(BaseModel, frozen=True):
    """All that is kept of a plan's file of functions. A run holds no code, nor any secret in it."""

    file: str
    hash: str
    names: tuple[str, ...]


def language_of(plan: Path) -> str:
    """At a glance, for what is said before a plan is loaded, or of one that cannot be."""
    with suppress(OSError, ValueError):
        content = plan.read_bytes() if plan.is_file() else b""
        text = "\n".join(content.decode(encoding, "ignore") for encoding in ("utf-8", "gb18030"))
        stated = _LANGUAGE.search(text)
        return stated[1].lower() if stated else "zh" if _CHINESE_METRICS.search(text) else "en"
    return "en"


class PlanSource(BaseModel, frozen=True):
    path: Path
    values: dict[str, Any]
    """The front matter as the file has it."""
    body: str
    overrides: dict[str, Any] = {}
    varied: tuple[str, ...] = ()
    """The overrides that a matrix made. Their paths start at the plan's folder."""
    places: dict[str, str] = {}
    files: dict[str, str] = {}
    """The prompts and word lists, once they have been read."""
    edition: int = 1
    """The first release stored none."""
    code: Code | None = None
    _is_named: bool = False  # private, so that no stored run can claim it

    @property
    def is_named(self) -> bool:
        """Whether it comes from a plan's file, and not from a run."""
        return self._is_named

    def as_named(self) -> "PlanSource":
        named = self.model_copy()
        named._is_named = True  # type: ignore[misc]
        return named

    @classmethod
    def read(cls, path: Path, *, needs_keys: bool = True) -> "PlanSource":
        speak(language_of(path))
        front, body = split_front_matter(read_text(path), shown(path))
        if needs_keys and not front.values:
            raise BadInput.at(
                f"{shown(path)}:1",
                "a plan starts with its keys (dataset, agent, evaluator) between two lines of ---.",
            )
        return cls.of(path, front, body).as_named()

    @classmethod
    def of(cls, path: Path, front: FrontMatter, body: str) -> "PlanSource":
        front = with_workspace_models(front, path.absolute().parent)
        places = {".".join(keys): where for keys, where in front.places.items()}
        return cls(
            path=path.absolute(),
            values=with_panel_by_name(front.values),
            body=body,
            places=places,
            edition=EDITION,
        )

    def overridden(self, overrides: Mapping[str, Any]) -> "PlanSource":
        """Dotted keys. A path among the values starts at the current folder."""
        given = {key: _from_current_folder(key, value) for key, value in overrides.items()}
        kept = {key: value for key, value in self.overrides.items() if key not in given}
        return self.model_copy(update={"overrides": kept | given})

    @property
    def has_matrix(self) -> bool:
        return any(str(key).partition(".")[0] == MATRIX for key in (*self.values, *self.overrides))

    def variant(self, settings: dict[str, Any]) -> "PlanSource":
        """With these keys in the place of its matrix."""
        values = {key: value for key, value in self.values.items() if key != MATRIX}
        kept = {key: value for key, value in self.overrides.items() if key.partition(".")[0] != MATRIX}
        update = {"values": values, "overrides": settings | kept, "varied": tuple(settings)}
        return self.model_copy(update=update)

    def front_matter(self) -> FrontMatter:
        return expanded(self.unexpanded())

    def unexpanded(self) -> FrontMatter:
        """With models still going by their names."""
        values = copy.deepcopy(self.values)
        places = {keys_of(key, values): where for key, where in self.places.items()}
        for key, value in self.overrides.items():
            _set(values, key, copy.deepcopy(value))
            values = with_panel_by_name(values)
            listed_at = self.places.get(f"{MATRIX}.{key}") if key in self.varied else None
            places[keys_of(key, values)] = listed_at or f"--set {key}"
        return FrontMatter(shown(self.path), values, places)


def _from_current_folder(key: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, dict):
        return {name: _from_current_folder(f"{key}.{name}", inner) for name, inner in value.items()}
    if not isinstance(value, str):
        return value
    if key in PATH_KEYS:
        return str(Path(value).expanduser().absolute())
    name = value.removeprefix("local/")
    is_model_file = key.endswith(".model") and name != value and Path(name).exists()
    return f"local/{Path(name).absolute()}" if is_model_file else value


def _set(values: Any, key: str, value: Any) -> None:
    *parents, last = keys_of(key, values) or ("",)
    for parent, child in zip(parents, [*parents, last][1:], strict=True):
        inner = dig(values, [parent])
        if isinstance(inner, list) and child.isdecimal() and int(child) < len(inner):
            values = inner
            continue
        if not isinstance(inner, dict):
            is_short = inner is not None and parent in _SHORT_FOR
            inner = {_SHORT_FOR[parent]: inner} if is_short else {}
            put(values, parent, inner)
        values = inner
    if last in _SHORT_FOR and isinstance(values.get(last), dict) and isinstance(value, str):
        values[last][_SHORT_FOR[last]] = value  # another file keeps the plan's `ground_truth` and the like
    else:
        put(values, last, value)


def put(parent: Any, key: str, value: Any) -> None:
    parent[int(key) if isinstance(parent, list) else key] = value
