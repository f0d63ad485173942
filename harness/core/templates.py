"""What the runtime says to a model or a person stands in a package's templates/, not in its code."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from harness.core.language import msg, spoken, translated
from harness.core.strict_json import to_json
from harness.core.text import shorten

if TYPE_CHECKING:
    import jinja2


def _quotable_json(value: object) -> str:
    """It cannot close the tag that quotes it."""
    return to_json(value).replace("</", "\\u003c/")


class Templates:
    def __init__(self, package: str, **filters: Callable[..., Any]) -> None:
        self._package = package
        self._filters = {"json": _quotable_json, "shorten": shorten, **filters}

    def __call__(self, template: str, /, **names: Any) -> str:
        return self.render(template, **names).strip()

    def spoken(self, template: str, /, **names: Any) -> str:
        """For a person. A translation lies in a folder named after its language."""
        chosen = self._environment.select_template([f"{spoken()}/{template}", template])
        return chosen.render(names, translated=lambda text: translated(msg(text))).strip()

    def render(self, template: str, /, **names: Any) -> str:
        """With the space around it."""
        return self._environment.get_template(template).render(names)

    @cached_property
    def _environment(self) -> "jinja2.Environment":
        import jinja2

        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(self._package),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        environment.filters |= self._filters
        return environment
