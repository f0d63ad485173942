"""A design as Markdown. The model's words stay words: they open no heading, cell, comment or template."""

import re
from typing import Any

import jinja2
import yaml

from harness.authoring.drafting.design import Design
from harness.core.strict_json import to_json

_BLOCK_MARK = re.compile(r"^(?=[#＃`~])")
_JINJA_MARK = re.compile(r"\{(?=[{%#])")


def _line(text: str) -> str:
    return " ".join(text.split()).replace("<!--", "&lt;!--")


def _paragraph(text: str) -> str:
    return _BLOCK_MARK.sub(r"\\", _line(text))


def _cell(text: str) -> str:
    return _line(text).replace("`", "'").replace("|", r"\|")


def _code(text: str) -> str:
    code = " ".join(text.strip().splitlines())
    if re.fullmatch(r"`[^`]*`", code):
        code = code[1:-1]
    # Both keep their meaning inside a Check's quotes, which is the only place where they can stand.
    code = code.replace("`", r"\x60").replace("<!--", r"<\x21--").replace(r"\|", r"\\|")
    return f"`{code}`" if code else ""


def say(template: str, **names: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "line": _line,
        "paragraph": _paragraph,
        "cell": _cell,
        "code": _code,
        "json": to_json,
    }
    return templates.get_template(f"{template}.md").render(names)


def plan_text(keys: dict[str, Any], design: Design) -> str:
    front = yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=1000)
    return f"---\n{front}---\n" + say(f"plan.{design.language}", design=design)


def evaluator_text(design: Design) -> str:
    return _JINJA_MARK.sub("{{ '{' }}", say(f"evaluator.{design.language}", design=design))
