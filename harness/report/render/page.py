"""Blocks and rows as a page: one file that needs no network."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markdown_it import MarkdownIt
from markupsafe import Markup

from harness.report.blocks import PAGE, Block, Group, Table, shown_in
from harness.report.files import write_text
from harness.report.render.page_rows import Records, Thumbnails, script_json
from harness.report.row import Row
from harness.report.section import Report
from harness.report.text import printable
from harness.report.words import MOST_IDS, Words

_HERE = Path(__file__).parent
_STYLES = ("base.css", "figures.css", "rows.css")
_SCRIPTS = ("dom.js", "diff.js", "detail.js", "rows.js")
_SCRIPT_WORDS = ("page.", "column.", "status.", "heading.", "absent", "row_title", "share")


class PageWriter:
    def __init__(self, folder: Path, image: Callable[[str], bytes] | None) -> None:
        self._path, self._records = folder / "report.html", Records(folder)
        self._thumbnails = Thumbnails(image)

    def add(self, row: Row) -> None:
        is_urgent = row.result.status != "passed"
        self._records.add([row], is_urgent=is_urgent)
        self._thumbnails.add(row.result.case, is_urgent=is_urgent)

    def finish(self, report: Report) -> None:
        words, parts = report.words, report.parts(PAGE)
        closing = parts.pop("provenance")
        parts["problems"] = [Group(words("heading.problems"), parts["problems"])]
        parts["breakdowns"] = [Group(words("page.breakdowns"), parts["breakdowns"])]
        write_page(
            self._path,
            f"{report.plan.title} · {words('page.kind')}",
            [block for blocks in parts.values() for block in blocks],
            self._records,
            words,
            closing=closing,
            patterns=[list(map(printable, pattern.ids)) for pattern in report.summary.patterns],
            thumbnails=self._thumbnails,
        )


def write_page(
    path: Path,
    title: str,
    blocks: Iterable[Block],
    records: Records,
    words: Words,
    *,
    closing: Iterable[Block] = (),
    patterns: Sequence[Sequence[str]] = (),
    thumbnails: Iterable[str] = (),
) -> None:
    """Each group is a section of the page. The rows stand between `blocks` and `closing`."""
    script, blocks = _static(_SCRIPTS), shown_in(PAGE, blocks)
    script_words = {key: text for key, text in words.phrases.items() if key.startswith(_SCRIPT_WORDS)}
    page = page_template().render(
        title=title,
        words=words,
        opening=[block for block in blocks if not isinstance(block, Group)],
        groups=_sections(blocks),
        closing=_sections(shown_in(PAGE, closing)),
        facts=Markup(script_json({"words": script_words, "patterns": patterns, "total": records.total})),
        style=_static(_STYLES),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        most_ids=MOST_IDS,
    )
    data = {"row-data": records.rows, "transcript-data": records.transcripts, "image-data": thumbnails}
    lists = chain.from_iterable(_json_list(name, items) for name, items in data.items())
    write_text(path, chain([page], lists, [f'<script type="module">{script}</script>\n</body>\n</html>\n']))


def _json_list(name: str, pieces: Iterable[str]) -> Iterator[str]:
    """Written past the template, which is slow for as many pieces as a run has rows."""
    yield f'<script type="application/json" id="{name}">['
    yield from pieces
    yield "]</script>\n"


def _sections(blocks: Iterable[Block]) -> list[Group]:
    """A group that has only sentences and plain tables is one card."""
    groups = (block for block in blocks if isinstance(block, Group))
    return [
        group
        if any(isinstance(b, Group) or (isinstance(b, Table) and b.kind == "metrics") for b in group.blocks)
        else Group(group.title, [Group("", group.blocks)])
        for group in groups
    ]


def _cards(blocks: Iterable[Block]) -> list[Group]:
    """The innermost groups, the wide ones last."""
    cards = []
    for block in blocks:
        if isinstance(block, Group):
            is_card = not all(isinstance(inner, Group) for inner in block.blocks)
            cards += [block] if is_card else _cards(block.blocks)
    return sorted(cards, key=lambda card: card.style == "wide")


def _static(names: tuple[str, ...]) -> Markup:
    return Markup("\n".join((_HERE / "static" / name).read_text(encoding="utf-8") for name in names))


@cache
def page_template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        cards=_cards,
        kind=lambda block: type(block).__name__,
        printable=printable,
        prose=_prose,
        count="{:,}".format,
    )
    environment.get_template("blocks.html")  # compiled now, so that a run's end need not wait for it
    return environment.get_template("page.html")


def _prose(markdown: str) -> Markup:
    """Nothing in it can be fetched or followed."""
    reader = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
    return Markup(reader.render(printable(markdown)))
