"""What the dataset tools and `improve` say, to a model or to a person. The words are in templates/."""

from functools import cache

import jinja2

from harness.core.strict_json import to_json
from harness.core.text import shorten
from harness.report.text import number, percent


def worded(template: str, **names: object) -> str:
    return _templates().get_template(template).render(names).strip()


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.authoring"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"json": _quotable_json, "number": number, "percent": percent, "shorten": shorten}
    return templates


def _quotable_json(value: object) -> str:
    """It cannot close the tag that quotes it."""
    return to_json(value).replace("</", "\\u003c/")
