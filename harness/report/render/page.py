"""Blocks, rows and thumbnails as a page: one file that needs no network."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markdown_it import MarkdownIt
from markupsafe import Markup

from harness.core.calls import SOLE_JUDGE
from harness.core.case import Case
from harness.core.result import Result, Said
from harness.core.strict_json import as_text
from harness.report.blocks import PAGE, Block, Group, Table, shown_in
from harness.report.files import TextSpool, write_text
from harness.report.render.pictures import thumbnail
from harness.report.row import Row, agrees, shown_name
from harness.report.section import Report
from harness.report.text import clipped, number, printable
from harness.report.words import MOST_IDS, Words

MOST_CHARACTERS = 40_000_000
"""Of rows, and again of transcripts. It keeps a huge run's page small enough to open."""
_LONGEST_TEXT = 20_000
_MOST_LINES = 200
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


def script_json(value: Any) -> str:
    """Without a `<`, no text can end the element that holds it."""
    return _ENCODER.encode(value).replace("<", "\\u003c")


class _Capped:
    """As many records as fit, in their order. Where not all do, the urgent have the room first."""

    def __init__(self, folder: Path) -> None:
        self._spool, self._is_urgent = TextSpool(folder), bytearray()
        self._sizes = {True: 0, False: 0}

    def has_room(self, is_urgent: bool) -> bool:
        return (self._sizes[True] if is_urgent else sum(self._sizes.values())) < MOST_CHARACTERS

    def add(self, record: Any, is_urgent: bool) -> None:
        line = f"{',' if self._is_urgent else ''}{script_json(record)}\n"
        self._sizes[is_urgent] += len(line)
        self._spool.append(line)
        self._is_urgent.append(is_urgent)

    def __iter__(self) -> Iterator[str]:
        """The inside of a JSON list, in pieces."""
        room = MOST_CHARACTERS - self._sizes[True]
        if room >= self._sizes[False]:
            yield from self._spool.pieces()
            return
        comma = ""
        for is_urgent, line in zip(self._is_urgent, self._spool.lines(), strict=True):
            if is_urgent or room > 0:
                room -= 0 if is_urgent else len(line)
                yield comma + line.removeprefix(",")
                comma = ","


class Records:
    def __init__(self, folder: Path) -> None:
        self.rows, self.transcripts = _Capped(folder), _Capped(folder)
        self.total = 0

    def add(self, sides: Sequence[Row], *, is_urgent: bool, **given: Any) -> None:
        """`sides` holds one run's row, or one for each run. What is `given` joins the record."""
        place, self.total = self.total, self.total + 1
        if not self.rows.has_room(is_urgent):
            return
        has_transcript = any(row.result.transcript for row in sides)
        record = {"place": place, "hasTranscript": has_transcript}
        self.rows.add(record | _case(sides[-1]) | {"sides": list(map(_side, sides))} | given, is_urgent)
        if has_transcript and self.transcripts.has_room(is_urgent):
            exchanges = [[_said(said, row.words) for said in row.result.transcript] for row in sides]
            self.transcripts.add([place, exchanges], is_urgent)


def _case(row: Row) -> dict[str, Any]:
    case, words = row.result.case, row.words
    shown_apart = (*case.recorded, "evidence")
    optional = {
        "evidence": _lines(case.evidence, words),
        "images": [[printable(image.name), image.hash] for image in case.images],
    }
    return {
        "id": printable(case.id),
        "name": printable(row.name),
        "tags": list(map(printable, case.tags)),
        "input": _lines(case.input, words),
        "truth": _lines(case.ground_truth, words),
        "metadata": _lines({k: v for k, v in case.metadata.items() if k not in shown_apart}, words),
        **{key: value for key, value in optional.items() if value},
    }


def _side(row: Row) -> dict[str, Any]:
    result, words = row.result, row.words
    why = zip(result.findings[:_MOST_LINES], row.reasons, strict=False)
    side = {
        "status": result.status,
        "score": result.score,
        "scoring": printable(row.score_explained) if result.status == "failed" else None,
        "errors": list(map(printable, result.errors)),
        "why": [[printable(finding.code), printable(text)] for finding, text in why],
        "answer": None if row.answer is None else _text(row.answer, words),
        "fields": list(_fields(row)),
        "checks": list(_checks(row)),
        "verdict": _lines(_verdict(result), words),
        "unreadable": [_text(reply, words) for reply in result.unreadable],
        "latency": None if row.latency is None else words("seconds", seconds=number(row.latency)),
    }
    return {key: value for key, value in side.items() if value not in (None, [])}


def _fields(row: Row) -> Iterator[list[Any]]:
    """Name, expected, actual, and whether the two agree."""
    for key, pairs in row.result.pairs.items():
        for pair in pairs[:_MOST_LINES]:
            is_whole = pair.element is None
            name = (
                shown_name(row.plan, *key)
                if is_whole
                else row.plan.names.in_finding(key[0].name(pair.element))
            )
            values = (None if v is None else _text(v, row.words) for v in (pair.expected, pair.actual))
            yield [printable(name), *values, agrees(row.plan, key, pair)]


def _checks(row: Row) -> Iterator[list[Any]]:
    """Name, value, whether it passed, and the words that it found."""
    for name, grade in row.result.grades.items():
        hits = printable(row.words.listed(grade.shown_hits, _MOST_LINES))
        yield [printable(name), row.grade_text(name), grade.passed, hits]


def _said(said: Said, words: Words) -> list[str]:
    title = words(f"said.{said.role}", party=words(f"role.{said.party}"))
    return [said.role, title, _text(said.text, words)]


def _lines(value: Any, words: Words) -> list[list[str]]:
    if not isinstance(value, dict):
        return [] if value is None else [["", _text(value, words)]]
    return [[printable(key), _text(inner, words)] for key, inner in value.items()]


def _text(value: Any, words: Words) -> str:
    return printable(clipped(as_text(value), _LONGEST_TEXT, words))


MOST_IMAGE_CHARACTERS = 12_000_000
_MOST_IMAGES = 2_000


class Thumbnails:
    """Where not all fit, those of the urgent rows have the room first. The rest are shown by name."""

    def __init__(self, image: Callable[[str], bytes] | None) -> None:
        self._image = image
        self._hashes: dict[bool, dict[str, None]] = {True: {}, False: {}}

    def add(self, case: Case, *, is_urgent: bool) -> None:
        if case.images and len(hashes := self._hashes[is_urgent]) < _MOST_IMAGES:
            hashes.update(dict.fromkeys(image.hash for image in case.images))

    def __iter__(self) -> Iterator[str]:
        """The inside of a JSON list, in pieces."""
        room, comma = MOST_IMAGE_CHARACTERS, ""
        for image_hash in list(self._hashes[True] | self._hashes[False])[:_MOST_IMAGES]:
            if small := self._image and thumbnail(self._image(image_hash), "WEBP"):
                address = f"data:image/webp;base64,{base64.b64encode(small).decode()}"
                if (room := room - len(address)) < 0:
                    return
                yield f"{comma}{script_json([image_hash, address])}\n"
                comma = ","


def _verdict(result: Result) -> dict[str, Any] | None:
    """With several judges, each one's own stands below what they come to."""
    own = {judge: verdict.fields for judge, verdict in result.verdicts.items() if judge != SOLE_JUDGE}
    return (result.verdict.fields if result.verdict else {}) | own or None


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
        closing = [*parts.pop("execution"), *parts.pop("provenance")]
        # The banner has the targets, so the table of all metrics can follow the causes.
        parts["goal"] += parts.pop("metrics")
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
    sides: Sequence[str] = (),
) -> None:
    """Each group is a section of the page. The rows stand between `blocks` and `closing`.

    `sides` names a leaderboard's runs.
    """
    script, blocks = _static(_SCRIPTS), shown_in(PAGE, blocks)
    script_words = {key: text for key, text in words.phrases.items() if key.startswith(_SCRIPT_WORDS)}
    facts = {
        "words": script_words,
        "patterns": patterns,
        "total": records.total,
        "sides": list(map(printable, sides)),
    }
    page = page_template().render(
        title=title,
        words=words,
        opening=[block for block in blocks if not isinstance(block, Group)],
        groups=_sections(blocks),
        closing=_sections(shown_in(PAGE, closing)),
        facts=Markup(script_json(facts)),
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
    return sorted(cards, key=lambda card: card.style in ("wide", "plotted"))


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
