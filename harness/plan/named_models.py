"""Models that a workspace defines once, in models.yaml, and that its plans name."""

from pathlib import Path
from typing import Any

from harness.core.errors import BadInput, suggestion
from harness.core.fields import Keys, dig
from harness.plan.files import read_text, shown
from harness.plan.front_matter import FrontMatter, read_keys

FILE_NAME = "models.yaml"
KEY = "models"
_ROLES = ("agent", "evaluator", "assistant")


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


def name_in(values: dict[str, Any], role: str) -> str | None:
    given = values.get(role)
    model = given.get("model") if isinstance(given, dict) else given if role == "assistant" else None
    return model.strip() if isinstance(model, str) and "/" not in model else None


def expanded(front: FrontMatter) -> FrontMatter:
    """A role takes its named model's keys, except those that it sets itself."""
    values, places = dict(front.values), dict(front.places)
    models = values.pop(KEY, None)
    for role in _ROLES if isinstance(models, dict) else ():
        if (name := name_in(values, role)) is None:
            continue
        if not isinstance(entry := dig(models, (name,)), dict) or "model" not in entry:
            advice = suggestion(name, map(str, models)) if entry is None else " Give it a `model` key."
            raise BadInput.at(front.where(role, "model"), f'{FILE_NAME} defines no model "{name}".{advice}')
        own = (
            {key: v for key, v in values[role].items() if key != "model"}
            if isinstance(values[role], dict)
            else {}
        )
        values[role] = entry | own
        places |= _places_of(front, (KEY, name), role, own)
    return FrontMatter(front.file, values, places)


def _places_of(front: FrontMatter, entry: Keys, role: str, own: dict[str, Any]) -> dict[Keys, str]:
    inner = {keys[2:]: where for keys, where in front.places.items() if keys[:2] == entry and keys[2:]}
    return {(role, *keys): where for keys, where in inner.items() if keys[0] not in own}


def _anchored(entry: Any, folder: Path) -> dict[str, Any]:
    """Its paths start at the file's folder, not the plan's."""
    keys = dict(entry) if isinstance(entry, dict) else {"model": entry}
    if isinstance(keys.get("ca_file"), str):
        keys["ca_file"] = str(folder / Path(keys["ca_file"]).expanduser())
    provider, _, name = str(keys.get("model")).partition("/")
    if provider == "local" and name and (folder / name).exists():
        keys["model"] = f"local/{folder / name}"
    return keys
