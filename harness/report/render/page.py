"""Blocks and rows as a page: one file that needs no network, or one whose rows a server gives."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markdown_it import MarkdownIt
from markupsafe import Markup

from harness.report.blocks import PAGE, Block, Group, Table, Text, shown_in
from harness.report.files import write_text
from harness.report.filters import Filter, Link
from harness.report.render.embedded import Records, Thumbnails, script_json
from harness.report.render.records import UNSEARCHED, Keeper, Listing
from harness.report.row import Row
from harness.report.section import Report
from harness.report.text import printable
from harness.report.words import MOST_IDS, Words

_HERE = Path(__file__).parent
STYLES = ("base.css", "figures.css", "rows.css", "detail.css")
_SCRIPTS = ("theme.js", "diff.js", "detail.js", "cells.js", "address.js", "menus.js", "rows.js")
_LATER = "<!--later-->\n"
_SCRIPT_WORDS = ("page.", "column.", "status.", "heading.", "absent", "row_title", "share", "labelled")


@dataclass(frozen=True)
class Page:
    """Each group is a section of the page. The rows stand between `blocks` and `closing`."""

    title: str
    blocks: Iterable[Block]
    words: Words
    filters: Sequence[Filter]
    facts: Mapping[str, Any]
    """For the script: those of the Listing, and any more."""
    closing: Iterable[Block] = ()

    def body(self) -> Markup:
        """Without the rows and the script."""
        words, blocks = self.words, shown_in(PAGE, self.blocks)
        facts = {
            "words": {key: text for key, text in words.phrases.items() if key.startswith(_SCRIPT_WORDS)},
            "filters": [each.described() for each in self.filters],
            "unsearched": UNSEARCHED,
            "sides": [],
            "total": self.facts["listed"],
            **self.facts,
        }
        body = (
            page_template()
            .environment.get_template("body.html")
            .render(
                words=words,
                opening=[block for block in blocks if not isinstance(block, Group)],
                groups=_sections(blocks),
                closing=_sections(shown_in(PAGE, self.closing)),
                facts=Markup(script_json(facts)),
                most_ids=MOST_IDS,
            )
        )
        return Markup(body)


def script_with(source: str) -> str:
    """`source` is the script that says where rows come from, as embedded.js does."""
    return "\n".join([static("dom.js"), source, static(*_SCRIPTS)])


def page_of(report: Report, listing: Listing) -> Page:
    words, parts = report.words, report.parts(PAGE)
    closing = [*parts.pop("execution"), *parts.pop("provenance")]
    # The banner has the targets, so the table of all metrics can follow the causes.
    parts["goal"] += parts.pop("metrics")
    parts["problems"] = [Group(words("heading.problems"), parts["problems"])]
    parts["breakdowns"] = [Group(words("page.breakdowns"), parts["breakdowns"])]
    return Page(
        f"{report.plan.title} · {words('page.kind')}",
        [block for blocks in parts.values() for block in blocks],
        words,
        [*listing.filters(words), *(each for section in report.sections for each in section.filters())],
        listing.facts | {"total": report.summary.rows.total},
        closing,
    )


class PageWriter:
    def __init__(self, folder: Path, image: Callable[[str], bytes] | None) -> None:
        self._path, self._records = folder / "report.html", Records(folder)
        self._thumbnails = Thumbnails(image)

    def add(self, row: Row) -> None:
        is_urgent = row.result.status != "passed"
        self._records.add([row], is_urgent=is_urgent)
        self._thumbnails.add(row.result.case, is_urgent=is_urgent)

    def finish(self, report: Report) -> None:
        write_page(self._path, page_of(report, self._records.listing), self._records, self._thumbnails)


def link_later(path: Path, link: Text) -> None:
    """Gives a written page a link that it lacks, without scoring its run again."""
    drawn = Markup('<p class="to-file"><a href="{}">{}</a></p>\n').format(link.href, link.text)
    with path.open(encoding="utf-8", newline="\n") as file:
        lines = list(takewhile(lambda line: line != "</main>\n", file))
        if _LATER not in lines or any(f'<a href="{link.href}">' in line for line in lines):
            return
        lines[lines.index(_LATER)] = str(drawn)

        def rest() -> Iterator[str]:
            with file:  # Windows replaces no file that is open
                yield from iter(lambda: file.read(1 << 18), "")

        write_text(path, chain(lines, ["</main>\n"], rest()))


def write_page(path: Path, page: Page, records: Records, thumbnails: Iterable[str] = ()) -> None:
    write_text(path, _whole(page, records, thumbnails))


def page_of_several(
    title: str,
    blocks: Iterable[Block],
    records: Keeper,
    words: Words,
    filters: Iterable[Filter],
    sides: Sequence[str] = (),
) -> Page:
    """`sides` names a leaderboard's runs."""
    facts = {**records.listing.facts, "total": records.total, "sides": list(map(printable, sides))}
    return Page(title, blocks, words, [*records.listing.filters(words), *filters], facts)


def _whole(page: Page, records: Records, thumbnails: Iterable[str]) -> Iterator[str]:
    """The data is written past the template, which is slow for as many pieces as a run has rows."""
    script = script_with(static("embedded.js"))
    yield page_template().render(
        title=page.title,
        words=page.words,
        body=page.body(),
        style=static(*STYLES),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    lists: dict[str, Iterable[str]] = {
        "row-data": records.rows,
        "index-data": records.index(page.filters),
        "transcript-data": records.transcripts,
        "image-data": thumbnails,
    }
    for name, pieces in lists.items():
        yield f'<script type="application/json" id="{name}">['
        yield from pieces
        yield "]</script>\n"
    yield f'<script type="module">{script}</script>\n</body>\n</html>\n'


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
    return sorted(cards, key=lambda card: card.style in ("wide", "plotted"))


def static(*names: str) -> Markup:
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
        address=_address,
        prose=_prose,
        count="{:,}".format,
    )
    for name in ("blocks.html", "body.html"):  # compiled now, so that a run's end need not wait for them
        environment.get_template(name)
    return environment.get_template("page.html")


def _prose(markdown: str) -> Markup:
    """Nothing in it can be fetched or followed."""
    reader = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
    return Markup(reader.render(printable(markdown)))


def _address(link: Link) -> str:
    return "#" + urlencode({printable(name): printable(value) for name, value in link.items()})
