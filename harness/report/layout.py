"""The template that puts the sections of report.md in order: the workspace's own, or the built-in."""

import re
import traceback
from collections.abc import Mapping
from pathlib import Path

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.core.text import shorten
from harness.plan.front_matter import shown
from harness.report.words import Words

BUILT_IN = Path(__file__).parent / "templates" / "report.md"

# An empty section leaves a mark, which no section can hold, so that the blank lines after it can go too.
_NOTHING = "\0"
_GAP = re.compile(f"^{_NOTHING}$\n*|{_NOTHING}", re.M)
_LONGEST_PROBLEM = 200


def laid_out(template: Path, sections: Mapping[str, str]) -> str:
    environment = ImmutableSandboxedEnvironment(
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: _NOTHING if value == "" else value,
    )
    text = environment.from_string(template.read_text(encoding="utf-8-sig")).render(sections)
    return _GAP.sub("", text).strip("\n") + "\n"


def template_fault(template: Path, sections: Mapping[str, str], words: Words) -> str | None:
    """A note on why it cannot be used."""
    try:
        laid_out(template, sections)
    except Exception as error:  # a template is a program, and can raise anything
        where = ":".join(filter(None, (shown(template), _line(error))))
        return words("template.broken", where=where, problem=_problem(error, sections, words))
    return None


def _line(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return str(error.lineno)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
    return str(frames[-1].lineno) if frames else ""


def _problem(error: Exception, sections: Mapping[str, str], words: Words) -> str:
    if isinstance(error, UnicodeDecodeError):
        return words("template.not_utf8")
    said = error.strerror if isinstance(error, OSError) else getattr(error, "message", str(error))
    problem = shorten(said or type(error).__name__, _LONGEST_PROBLEM).rstrip(".") + words("full_stop")
    if isinstance(error, jinja2.UndefinedError):
        return words.sentences([problem, words("template.names", names=words.listed(sections))])
    return problem
