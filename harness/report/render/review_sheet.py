"""The sheet that results.xlsx opens on: each case in its own words, and the failures first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from harness.core.labels import in_words_of, yes_or_no
from harness.core.result import Result, Status
from harness.core.text import fold, shorten
from harness.core.values import Field, label
from harness.dataset.columns import ID_KEYS
from harness.plan.plan import Plan
from harness.report.blocks import TONES, Banner, Cell
from harness.report.render.cells import Draft, Plain, Style, plain, toned
from harness.report.render.pictures import PICTURE_HEIGHT, Album, paste, pictures_width
from harness.report.render.row_sheets import Column, Entry, Line, Listing, Sheets
from harness.report.row import Row, agrees
from harness.report.text import printable
from harness.report.words import Words
from harness.scoring.ground_truth import Pairing, given_in

_RANKS: dict[Status, int] = {"failed": 0, "agent_error": 1, "evaluator_error": 1, "pending": 1, "passed": 2}
_ID, _OUTCOME, _INPUT, _COMPARED, _ANSWER, _TRUTH, _REASON, _NOTES = range(8)
_MOST_OWN_COLUMNS = 50
_LONGEST_TITLE = 200
_MOST_PICTURES, _MOST_IN_A_CELL = 3_000, 6
_PICTURE_SIDE = 224
_BANNER_PIXELS = 48
_PIXELS_A_CHARACTER = 7


class _Pictures(str):
    """Their names, for a cell that cannot show them."""

    hashes: list[str]


class ReviewSheet:
    def __init__(self, folder: Path, plan: Plan, words: Words, image: Callable[[str], bytes] | None) -> None:
        self._folder, self._plan, self._words, self._image = folder, plan, words, image
        self._listing = Listing(folder, words("sheet.review"), frozen_columns=2, ranks=3)
        self._album: Album | None = None
        self._column = cache(lambda place, key: Column((place,), words(f"column.{key}")))
        self._own: dict[tuple[int, str], Column] = {}
        self._id = Column(
            (_ID,), _title(next(filter(None, map(plan.names.of_case, ID_KEYS)), words("column.id")))
        )
        held = {key[0] for key, ways in plan.comparisons.items() if ways != {("score", ())}}
        self._sides = {key: self._side_columns(*key) for key in plan.comparisons}
        self._repeated = {
            key for key, ways in plan.comparisons.items() if ways == {("score", ())} and key[0] in held
        }
        """Scores that already stand beside a truth of their own."""
        self._truths = {truth.keys[:1] for _, truth in plan.comparisons if truth.root == "ground_truth"}
        self._answered = {field.keys for field, _ in plan.comparisons if field.root == "output"}
        self._pairing = Pairing(plan)
        self._required = [field.keys[0] for field in plan.required if field.keys]

    def add(self, row: Row) -> None:
        self._listing.add(self._entries(row), _RANKS[row.result.status])

    def write_into(self, draft: Draft, banner: Banner) -> None:
        self._listing.write_into(
            draft, partial(_ReviewSheets, banner=banner, words=self._words, small=self._small)
        )
        self._listing.finish()

    def close(self) -> None:
        if self._album:
            self._album.close()

    def _small(self, hashes: list[str]) -> list[Path]:
        self._album = self._album or Album(self._folder)
        return self._album.thumbnails(map(self._image, hashes), _PICTURE_SIDE) if self._image else []

    def _side_columns(self, field: Field, truth: Field) -> tuple[Column, Column]:
        """A truth that two fields are held against has one column."""
        words, keys = self._words, list(self._plan.comparisons)
        first = next(key for key in keys if key[1] == truth)
        expected, actual = self._plan.names.sides[first][0], self._plan.names.sides[field, truth][1]
        order = (_COMPARED, keys.index(first))
        return (
            Column(order, _title(words("column.expected_field", field=expected))),
            Column(order, _title(words("column.actual_field", field=actual))),
        )

    def _entries(self, row: Row) -> Iterator[Entry]:
        words, result, column = self._words, row.result, self._column
        yield self._id, plain(row.name, words), None
        yield column(_OUTCOME, "result"), words(f"status.{result.status}"), TONES[result.status]
        why = "\n".join([*row.reasons, *row.case_faults, *row.evidence])
        yield column(_OUTCOME, "why"), plain(why, words), None
        for (key, (expected, actual)), compared in zip(self._sides.items(), row.compared, strict=True):
            pairs = result.pairs.get(key)
            differs = any(agrees(self._plan, key, pair) is False for pair in pairs or ())
            given = compared.actual if pairs else self._unlabelled(row, key[0])
            given = words("absent") if differs and given is None else given
            yield expected, self._as_labelled(row, key[1], compared.expected, compared.expected), None
            if key not in self._repeated:
                yield (
                    actual,
                    self._as_labelled(row, key[1], given, compared.expected),
                    "bad" if differs else None,
                )
        further = {}
        for place, name, value in (*self._of_case(result), *self._of_answer(row)):
            if own := self._own.get((place, name)) or self._own_column(place, name):
                yield own, value if type(value) is _Pictures else self._cell(value), None
            else:
                further[name] = value
        if further:
            yield Column((_NOTES, 1), words("sheet.more_columns")), self._cell(further), None

    def _as_labelled(self, row: Row, truth: Field, value: Any, written: Any) -> Plain:
        """In the sheet's own words for it, such as 过滤 or Y."""
        value = row.as_labelled(truth, value)
        if isinstance(value, bool) and not isinstance(written, bool) and yes_or_no(written) is not None:
            value = in_words_of(written, value)
        return self._cell(value)

    def _unlabelled(self, row: Row, field: Field) -> Any:
        roots = given_in(row.result.answer, row.result.verdict)
        return self._pairing.value(field, roots) if roots[field.root] is not None else None

    def _of_case(self, result: Result) -> Iterator[tuple[int, str, Any]]:
        case = result.case
        hashes = {image.name: image.hash for image in case.images}
        for key, value in case.input.items():
            if key not in ID_KEYS or label(value) != case.id:
                yield _INPUT, key, self._with_pictures(value, hashes) if hashes else value
        if case.turns:
            yield _INPUT, "turns", "\n".join(self._text(turn, "\n") for turn in case.turns)
        truths = case.ground_truth if isinstance(case.ground_truth, dict) else {}
        found = (
            t.keys[0]
            for (_, t), pairs in result.pairs.items()
            if pairs and t.root == "ground_truth" and t.keys
        )
        respelt = {fold(key) for key in found if key not in truths}
        for key, value in truths.items():
            if (key,) not in self._truths and not (respelt and fold(key) in respelt):
                yield _TRUTH, f"ground_truth.{key}", value
        if not (truths or self._truths or case.ground_truth is None):
            yield _TRUTH, "ground_truth", case.ground_truth
        if case.tags:
            yield _NOTES, "tags", case.tags
        for key, value in case.metadata.items():
            if key not in ("evidence", "model_labelled") and key not in case.recorded:
                yield _NOTES, f"metadata.{key}", value

    def _with_pictures(self, value: Any, hashes: dict[str, str]) -> Any:
        names = value if isinstance(value, list) else [value]
        if not (found := [hashes[name] for name in names if isinstance(name, str) and name in hashes]):
            return value
        pictures = _Pictures(self._cell(value))
        pictures.hashes = found
        return pictures

    def _of_answer(self, row: Row) -> Iterator[tuple[int, str, Any]]:
        """What is not yet beside its truth."""
        answer = row.result.answer
        if answer and isinstance(answer.output, dict):
            rest = {key: value for key, value in answer.output.items() if (key,) not in self._answered}
            yield from ((_ANSWER, f"output.{key}", rest.pop(key)) for key in self._required if key in rest)
            if rest:
                named = self._plan.names.of_answer
                yield _ANSWER, "reply", {named(key): value for key, value in rest.items()}
        elif answer and not (self._answered and self._plan.settings.output.format == "text"):
            yield _ANSWER, "reply", answer.text
        if calls := row.calls:
            yield _ANSWER, "calls", calls
        if reason := row.reason:
            yield _REASON, "reason", reason

    def _own_column(self, place: int, key: str) -> Column | None:
        names, words, (root, _, name) = self._plan.names, self._words, key.partition(".")
        if place in (_INPUT, _TRUTH, _NOTES) and len(self._own) >= _MOST_OWN_COLUMNS:
            return None
        if place == _INPUT:
            title = names.of_case(key) or (words("column.turns") if key == "turns" else key)
        elif root == "output":
            title = words("column.actual_field", field=names.of_answer(name))
        elif root == "ground_truth" and name:
            title = words("column.expected_field", field=names.of_case(key) or name)
        else:
            title = (place in (_TRUTH, _NOTES) and names.of_case(key)) or name or words(f"column.{key}")
        # The order keeps apart two columns of one title.
        column = self._own[place, key] = Column((place, 0, len(self._own)), _title(title))
        return column

    def _cell(self, value: Any) -> Plain:
        is_plain = value is None or type(value) in (str, int, float)
        return plain(value if is_plain else self._text(value, "\n"), self._words)

    def _text(self, value: Any, between: str) -> str:
        """Without JSON's brackets and quotes."""
        words = self._words
        if isinstance(value, dict):
            inner = words("pause")
            return between.join(words.labelled(key, self._text(each, inner)) for key, each in value.items())
        if isinstance(value, list | tuple):
            is_nested = any(isinstance(each, dict | list) for each in value)
            return (between if is_nested else words("comma")).join(
                self._text(each, words("pause")) for each in value
            )
        if isinstance(value, bool):
            return words(f"sheet.{label(value)}")
        return words("absent") if value is None else label(value)


def _title(text: str) -> str:
    return printable(shorten(text, _LONGEST_TITLE))


@dataclass(kw_only=True)
class _ReviewSheets(Sheets):
    banner: Banner
    words: Words
    small: Callable[[list[str]], list[Path]]
    _pasted: int = 0

    def _fitted(self, line: Line) -> float:
        """Pastes its pictures too. Where all of a cell's are shown, their names go."""
        least = 0.0
        for position, key in enumerate(self.titles):
            value, _ = line.get(key, (None, None))
            if isinstance(value, _Pictures) and self._pasted < _MOST_PICTURES:
                files = self.small(value.hashes[:_MOST_IN_A_CELL])
                paste(self._sheet, self._length, position, files)
                self._pasted += len(files)
                self.widths[key] = max(self.widths[key], pictures_width(len(files)))
                least = PICTURE_HEIGHT if files else least
                line[key] = (None if len(files) == len(value.hashes) else value), None
        return max(least, super()._fitted(line))

    def _write_header(self, style: Style, room_above: int = 0) -> None:
        """The outcome floats above the headers, so that they stay in row 1 for a filter or a script."""
        if self._part > 1:
            return super()._write_header(style)
        super()._write_header(style | {"valign": "bottom"}, _BANNER_PIXELS * 3 // 4)
        banner, words = self.banner, self.words
        ship = banner.ship or Cell(banner.outcome, tone=banner.tone)
        said = words.labelled(ship.text, words.sentences([*ship.details, banner.headline]))
        colours = toned(ship.tone)
        options = {
            "width": min(1_100, _PIXELS_A_CHARACTER * sum(self.widths.values())),
            "height": _BANNER_PIXELS,
            "fill": {"color": colours["bg_color"]},
            "line": {"none": True},
            "font": {"color": colours["font_color"], "bold": True},
            "align": {"vertical": "middle"},
        }
        see = words("sheet.see", sheet=words("sheet.summary"))
        self._sheet.insert_textbox(0, 0, f"{printable(shorten(said, 130))}\n{see}", options)
        self._sheet.fit_to_pages(1, 0)
        self._sheet.activate()
        return None
