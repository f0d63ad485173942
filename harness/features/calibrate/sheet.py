"""The workbook that a person labels. It shows no verdict, which would sway them."""

import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from harness.core.result import Result
from harness.core.strict_json import as_text, unescaped
from harness.features.calibrate.labels import ANSWER_HASH, HUMAN, NOT_ASKED, REPEAT
from harness.features.calibrate.reviews import answer_hash
from harness.plan.plan import Plan
from harness.report.render.cells import HEADER, LINE_HEIGHT, RULED, Pen, lines_of, plain, toned, width_of
from harness.report.render.pictures import PICTURE_HEIGHT, Album, paste, pictures_width
from harness.report.row import keyed_lines
from harness.report.words import Words, load_words
from harness.verdicts.questions import items_of, row_names


def measuring_words(language: str) -> Words:
    return load_words(language, Path(__file__).parent / "words")


def level_names(plan: Plan, check: str, words: Words | None = None) -> dict[int, str]:
    """From the lowest up, as a person types them."""
    for rubric in plan.prompt.rubrics:
        if rubric.name == check:
            return {level: str(level) for level in range(rubric.scale[0], rubric.scale[1] + 1)}
    words = words or measuring_words(plan.language)
    return {0: words("labels.broken"), 1: words("labels.kept")}


def steps_of(row: Result) -> Iterator[tuple[Literal["user", "tool", "agent"], str]]:
    """All that came before the answer."""
    turns = row.answer.turns if row.answer else ()
    if not any(turn.asked for turn in turns):  # a recorded answer has the script alone
        yield from (("user", _lines(said)) for said in row.case.turns)
    for number, turn in enumerate(turns, 1):
        if turn.asked:
            yield "user", turn.asked
        for call in turn.tool_calls:
            result = "" if call.result is None else f" → {as_text(call.result)}"
            yield "tool", f"{call.name}({as_text(call.arguments or {})}){result}"
        if number < len(turns):
            yield "agent", unescaped(turn.text)


_WIDEST = 60
_MOST_LINES = 26
# Excel's limits for a drop-down list and its hint.
_LONGEST_HINT = 255
_MOST_CHOICES = 60
# A person judges by the picture, and may enlarge it.
_ZOOM, _SHARP = 2, 1024


def write_sheet(path: Path, plan: Plan, rows: Sequence[Result], image: Callable[[str], bytes]) -> None:
    """`image` gives a picture by its hash. Raises OSError, as it does for a file that exists."""
    from xlsxwriter import Workbook

    content, album = io.BytesIO(), Album(path.parent)
    pictures = [album.thumbnails((image(each.hash) for each in row.case.images), _SHARP) for row in rows]
    with Workbook(content, {"in_memory": True}) as book:
        sheets = _Sheets(book, plan)
        sheets.write_rows(rows, pictures)
        sheets.write_guide()
    album.close()
    with path.open("xb") as file:
        file.write(content.getbuffer())


class _Sheets:
    def __init__(self, book: Any, plan: Plan) -> None:
        self._book, self._plan, self._words = book, plan, measuring_words(plan.language)
        self._pen = Pen(book, self._words)

    def write_rows(self, rows: Sequence[Result], pictures: list[list[Path]]) -> None:
        sheet, most = self._book.add_worksheet(self._words("labels.sheet")), max(map(len, pictures))
        columns = self._columns(rows, has_pictures=most > 0)
        self._write_table(
            sheet, columns, {row: PICTURE_HEIGHT * _ZOOM for row, each in enumerate(pictures, 1) if each}
        )
        titles = list(columns)
        if most:
            column = titles.index(self._words("labels.pictures"))
            sheet.set_column(column, column, pictures_width(most * _ZOOM))
            for row, files in enumerate(pictures, 1):
                paste(sheet, row, column, files, _ZOOM)
        for name in self._plan.prompt.judged_names:
            column = titles.index(HUMAN + name)
            sheet.data_validation(1, column, len(rows), column, self._choices(name))
        sheet.set_column(len(titles) - 1, len(titles) - 1, None, None, {"hidden": True})
        sheet.freeze_panes(1, 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:A1048576"})

    def write_guide(self) -> None:
        words = self._words
        lines = [("", "", words("labels.how")), ("", "", self._plan.goal)]
        lines = [line for line in lines if line[-1]]
        lines += [(name, *level) for name in self._plan.prompt.judged_names for level in self._meanings(name)]
        titles = (words(f"labels.{key}") for key in ("check", "level", "meaning"))
        columns = dict(zip(titles, map(list, zip(*lines, strict=True)), strict=True))
        self._write_table(self._book.add_worksheet(words("labels.guide")), columns, {})

    def _columns(self, rows: Sequence[Result], *, has_pictures: bool) -> dict[str, list[Any]]:
        words, dataset, names = self._words, self._plan.settings.dataset, self._plan.names
        pasted = dataset.images if dataset and has_pictures else ()
        inputs = ({key: value for key, value in row.case.input.items() if key not in pasted} for row in rows)
        is_dialogue = self._plan.leads_dialogue or any(row.case.turns for row in rows)
        shown: dict[str, list[Any]] = {
            words("labels.input"): [_lines(each, names.of_input) for each in inputs],
            words("labels.truth"): [_lines(row.case.ground_truth, names.of_label) for row in rows],
            words("labels.dialogue" if is_dialogue else "labels.calls"): [
                "\n".join(words.labelled(words(f"labels.{who}"), text) for who, text in steps_of(row))
                for row in rows
            ],
            words("labels.answer"): [row.answer.scored_text if row.answer else "" for row in rows],
        }
        columns: dict[str, list[Any]] = {"id": [row.case.id for row in rows]}
        if self._plan.settings.repeats > 1:
            columns[REPEAT] = [row.repeat for row in rows]
        if has_pictures:
            columns[words("labels.pictures")] = [None] * len(rows)
        columns |= {title: cells for title, cells in shown.items() if any(cells)}
        for checklist in self._plan.prompt.checklists:
            found = (items_of(checklist, row_names(self._plan.prompt, row.case, row.answer)) for row in rows)
            columns[checklist.name + " ☐"] = [
                "\n".join(each) if isinstance(each, tuple) else "" for each in found
            ]
        columns |= {
            HUMAN + name: [NOT_ASKED if name in row.skipped else None for row in rows]
            for name in self._plan.prompt.judged_names
        }
        return columns | {ANSWER_HASH: list(map(answer_hash, rows))}

    def _write_table(self, sheet: Any, columns: dict[str, list[Any]], least: dict[int, float]) -> None:
        heights: dict[int, int] = {}
        for column, (title, cells) in enumerate(columns.items()):
            values = [plain(value, self._words) for value in (title, *cells)]
            width = min(_WIDEST, max(map(width_of, values)) + 4)
            sheet.set_column(column, column, width)
            style = toned("warn") if title.startswith(HUMAN) else {}
            for row, value in enumerate(values):
                self._pen.write(sheet, (row, column), value, RULED | (style if row else HEADER))
                heights[row] = max(heights.get(row, 1), lines_of(value, width))
        for row, lines in heights.items():
            sheet.set_row(row, max(LINE_HEIGHT * min(lines, _MOST_LINES) + 6, least.get(row, 0)))

    def _choices(self, name: str) -> dict[str, Any]:
        levels = level_names(self._plan, name)
        hint = "\n".join(f"{level}: {meaning}" for level, meaning in self._meanings(name))
        if len(hint.encode("utf-16-le")) > _LONGEST_HINT * 2:
            hint = self._words("labels.see_guide")
        if any(checklist.name == name for checklist in self._plan.prompt.checklists):
            return {
                "validate": "decimal",
                "criteria": "between",
                "minimum": 0,
                "maximum": 1,
                "input_message": hint,
            }
        if len(levels) > _MOST_CHOICES:
            between = {"criteria": "between", "minimum": min(levels), "maximum": max(levels)}
            return {"validate": "integer", **between, "input_message": hint}
        return {"validate": "list", "source": list(levels.values())[::-1], "input_message": hint}

    def _meanings(self, name: str) -> Iterator[tuple[str, str]]:
        for rule in self._plan.prompt.judged_rules:
            if rule.name == name:
                yield self._words("labels.kept"), rule.requirement
                yield self._words("labels.broken"), self._words("labels.broken_means")
        for checklist in self._plan.prompt.checklists:
            if checklist.name == name:
                yield "0% – 100%", self._words("labels.share", question=checklist.question)
        for rubric in self._plan.prompt.rubrics:
            if rubric.name == name:
                yield from ((str(level), text) for level, text in sorted(rubric.levels.items(), reverse=True))


def _lines(value: Any, named: Callable[[str], str] = str) -> str:
    return "" if value is None else keyed_lines(value, named)
