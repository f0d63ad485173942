"""A row as the page's script gets it, whether from the page's own file or from a server."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from harness.core.calls import SOLE_JUDGE
from harness.core.result import Result, Said
from harness.core.strict_json import as_text
from harness.report.filters import Filter, Places
from harness.report.row import Row, agrees, shown_name
from harness.report.text import clipped, number, printable
from harness.report.words import Words

Record = dict[str, Any]

UNSEARCHED = ("status", "change", "images")
"""The keys of a record whose texts are not shown as they stand."""
_LONGEST_TEXT = 20_000
_LONGEST_COMPARED = 200_000
"""Two answers may differ only near their ends."""
_MOST_LINES = 200
_STATUS_RANKS = {"failed": 0, "agent_error": 2, "evaluator_error": 4, "pending": 6, "passed": 8}
_CHANGES = "regressed split fixed improved different unmeasured same changed only_b only_a"
_CHANGE_RANKS = {change: 10 * place for place, change in enumerate(_CHANGES.split())}


def record_of(sides: Sequence[Row], place: int, main: int = -1, **given: Any) -> Record:
    """`sides` holds one run's row, or one for each run. What is `given` joins the record.

    The lowest `rank` is the worst. It goes by the side `main`.
    """
    result = sides[main].result
    rank = _CHANGE_RANKS.get(given.get("change", ""), 0) + _STATUS_RANKS[result.status] + (result.score or 0)
    return {
        "place": place,
        "rank": round(rank, 4),
        "hasTranscript": any(row.result.transcript for row in sides),
        **case_of(sides[-1]),
        "sides": [side_of(row, is_compared=len(sides) > 1) for row in sides],
        **sides[main].extras,
        **given,
    }


def transcript_of(sides: Sequence[Row]) -> list[list[list[str]]]:
    """For each side, the role, the title and the text of each message."""
    return [[_said(said, row.words) for said in row.result.transcript] for row in sides]


def search_text(record: Record, transcript: Sequence[Sequence[Sequence[str]]] = ()) -> str:
    """A row is found if this holds each word of the `folded` search. embedded.js has the same rule."""
    return folded("\n".join([*_texts(record), *(said[2] for side in transcript for said in side)]))


def folded(text: str) -> str:
    """Case and width make no difference."""
    return unicodedata.normalize("NFKC", text).lower()


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts([inner for key, inner in value.items() if key not in UNSEARCHED])
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner)


class Listing:
    """What the list must know of all of its records: its columns, and the filters that every page has."""

    def __init__(self, main: int = -1) -> None:
        self._main = main
        self.facts = {"listed": 0, "sideCount": 1, "hasTruth": False, "hasRepeats": False}
        self._changes, self._statuses, self._errors, self._tags = Places(), Places(), Places(), Places()

    def add(self, record: Record) -> None:
        place, side, facts = record["place"], record["sides"][self._main], self.facts
        facts["listed"] += 1
        facts["sideCount"] = len(record["sides"])
        facts["hasTruth"] |= bool(record["truth"] or "evidence" in record or "fields" in side)
        facts["hasRepeats"] |= record["name"] != record["id"]
        if "change" in record:
            self._changes.add(record["change"], place)
        self._statuses.add(side["status"], place)
        for code in side.get("errors", ()):
            self._errors.add(code, place)
        for tag in dict.fromkeys(record["tags"]):
            self._tags.add(tag, place)

    def filters(self, words: Words) -> list[Filter]:
        changes = sorted(self._changes, key=lambda change: _CHANGE_RANKS.get(change, 0))
        of_changes = {change: words(f"page.{change}") for change in changes}
        of_statuses = {status: words(f"status.{status}") for status in _STATUS_RANKS}
        of_codes = {code: name for code in self._errors if (name := words.phrases.get(f"page.code.{code}"))}
        return [
            Filter("change", words("page.change"), self._changes, labels=of_changes, menu="main"),
            Filter("status", words("column.status"), self._statuses, labels=of_statuses, menu="main"),
            Filter("error", words("column.errors"), self._errors, labels=of_codes, menu="main"),
            Filter("tag", words("column.tag"), self._tags, menu="main"),
        ]


class Keeper(Protocol):
    """Where a page's rows go: into its own file, or into a server's index."""

    listing: Listing
    total: int

    def add(
        self, sides: Sequence[Row], others: Sequence[Row] = (), *, is_urgent: bool, **given: Any
    ) -> None: ...


def case_of(row: Row) -> dict[str, Any]:
    case, words = row.result.case, row.words
    shown_apart = (*case.recorded, "evidence")
    optional = {
        "turns": [[words("page.turn", n=n), _text(turn, words)] for n, turn in enumerate(case.turns, 1)],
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


def side_of(row: Row, *, is_compared: bool = False) -> dict[str, Any]:
    result, words = row.result, row.words
    why = zip(result.findings[:_MOST_LINES], row.reasons, strict=False)
    longest = _LONGEST_COMPARED if is_compared else _LONGEST_TEXT
    side = {
        "status": result.status,
        "score": result.score,
        "scoring": printable(row.score_explained) if result.status == "failed" else None,
        "errors": list(map(printable, result.errors)),
        "why": [[printable(finding.code), printable(text)] for finding, text in why],
        "answer": None if row.answer is None else _text(row.answer, words, longest),
        "calls": _text(calls, words) if (calls := row.calls) else None,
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
            expected = (
                pair.as_written[0] if pair.as_written and isinstance(pair.expected, bool) else pair.expected
            )
            values = (None if v is None else _text(v, row.words) for v in (expected, pair.actual))
            yield [printable(name), *values, agrees(row.plan, key, pair)]


def _checks(row: Row) -> Iterator[list[Any]]:
    """Name, value, whether it passed, and the words that it found."""
    for name, grade in row.result.grades.items():
        hits = printable(row.words.listed(grade.shown_hits, _MOST_LINES))
        is_plain = isinstance(grade.value, bool)
        value = row.words("page.labels.kept" if grade.value else "page.labels.broken") if is_plain else ""
        yield [printable(name), value or row.grade_text(name), grade.passed, hits]


def _said(said: Said, words: Words) -> list[str]:
    title = words(f"said.{said.role}", party=words(f"role.{said.party}"))
    return [said.role, title, _text(said.text, words)]


def _lines(value: Any, words: Words) -> list[list[str]]:
    if not isinstance(value, dict):
        return [] if value is None else [["", _text(value, words)]]
    return [[printable(key), _text(inner, words)] for key, inner in value.items()]


def _text(value: Any, words: Words, longest: int = _LONGEST_TEXT) -> str:
    return printable(clipped(as_text(value), longest, words))


def _verdict(result: Result) -> dict[str, Any] | None:
    """With several judges, each one's own stands below what they come to."""
    own = {judge: verdict.fields for judge, verdict in result.verdicts.items() if judge != SOLE_JUDGE}
    return (result.verdict.fields if result.verdict else {}) | own or None
