"""The reference for plans, evaluator prompts and Checks: the code's own names, with a description of each."""

from collections.abc import Sequence
from importlib.resources import files

import jinja2
import yaml

from harness.authoring.reference.inventory import inventory

PARTS = ("opening", "plan", "measures", "prompt", "checks", "errors", "spellings")


def descriptions() -> dict[str, dict[str, str]]:
    text = files(__name__).joinpath("descriptions.yaml").read_text(encoding="utf-8")
    return yaml.load(text, yaml.BaseLoader)  # type: ignore[no-any-return]


def reference(parts: Sequence[str] = PARTS) -> str:
    """As Markdown."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "parts"), trim_blocks=True, keep_trailing_newline=True
    )
    templates.filters["codes"] = lambda names: ", ".join(f"`{name}`" for name in names)
    names = {**inventory(), "about": descriptions()}
    return "\n".join(templates.get_template(f"{part}.md").render(names) for part in parts)
