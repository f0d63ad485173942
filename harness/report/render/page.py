"""report.html and comparison.html: one file that needs no network."""

import base64
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from harness.plan.plan import Plan
from harness.report import tables
from harness.report.counts import MOST_TAGS
from harness.report.files import write_text
from harness.report.metric_lines import interval_text
from harness.report.model import Report
from harness.report.render.page_rows import Records, Thumbnails, script_json
from harness.report.row import Row
from harness.report.sections.charts import gauge, metric_trend, pass_rate_trend
from harness.report.text import number, percent, printable
from harness.report.words import MOST_IDS, Words, load_words

_HERE = Path(__file__).parent
_STYLES = ("base.css", "figures.css", "rows.css")
_SCRIPTS = ("dom.js", "diff.js", "detail.js", "rows.js")
_SCRIPT_WORDS = ("page.", "column.", "status.", "heading.", "absent", "row_title", "share")


def page_words(plan: Plan) -> Words:
    return load_words(plan.language)


def compile_page(plan: Plan) -> None:
    page_words(plan)
    for name in set(_environment().list_templates()) - {"comparison.html", "report.md"}:
        _environment().get_template(name)


def write_page(path: Path, template: str, plan: Plan, records: Records, **facts: Any) -> None:
    words = page_words(plan)
    script = _static(_SCRIPTS)
    pieces = (
        _environment()
        .get_template(template)
        .generate(
            plan=plan,
            words=words,
            script_words={key: text for key, text in words.phrases.items() if key.startswith(_SCRIPT_WORDS)},
            style=_static(_STYLES),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            records=records,
            **facts,
        )
    )
    write_text(path, pieces)


def _static(names: tuple[str, ...]) -> Markup:
    return Markup("\n".join((_HERE / "static" / name).read_text(encoding="utf-8") for name in names))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        percent=percent,
        number=number,
        printable=printable,
        prose=_prose,
        script_json=script_json,
        count="{:,}".format,
    )
    return environment


def _prose(markdown: str) -> Markup:
    """Nothing in it can be fetched or followed."""
    reader = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
    return Markup(reader.render(printable(markdown)))


class PageWriter:
    def __init__(self, folder: Path, image: Callable[[str], bytes] | None) -> None:
        self._path = folder / "report.html"
        self._records = Records(folder)
        self._thumbnails = Thumbnails(image)

    def add(self, row: Row) -> None:
        is_urgent = row.result.status != "passed"
        self._records.add([row], is_urgent=is_urgent)
        self._thumbnails.add(row.result.case, is_urgent=is_urgent)

    def finish(self, report: Report) -> None:
        runs = [*sorted(report.earlier, key=lambda run: run.started.timestamp()), report.summary]
        write_page(
            self._path,
            "run.html",
            report.plan,
            self._records,
            groups=[list(map(printable, pattern.ids)) for pattern in report.summary.patterns],
            report=report,
            summary=report.summary,
            metrics=[(m, gauge(report.plan, m), metric_trend(m.metric, runs)) for m in report.metrics],
            trend=pass_rate_trend(runs),
            tables=tables,
            most_tags=MOST_TAGS,
            most_ids=MOST_IDS,
            thumbnails=self._thumbnails,
            pass_rate_interval=interval_text(*report.summary.pass_rate_interval, percent, report.words),
        )
