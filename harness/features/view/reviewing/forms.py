"""What the reviewing screens share: who is reviewing, a posted form, and how a row and its questions look."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache, wraps
from itertools import groupby
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

from aiohttp import web
from aiohttp.typedefs import Handler

from harness.core.errors import BadInput, HarnessError
from harness.core.language import msg
from harness.core.result import Result
from harness.core.strict_json import as_text
from harness.core.text import digest, fold
from harness.core.values import as_number
from harness.features.calibrate.reviews import Label, answer_hash, reviewer_named
from harness.features.calibrate.section import label_text
from harness.features.calibrate.sheet import measuring_words, steps_of
from harness.features.curate.versions import asked
from harness.features.view.catalogue import Run
from harness.features.view.screens import run_screen, view_words, words_for
from harness.plan.plan import Plan
from harness.plan.rules import Rubric, Rule
from harness.report.row import Row
from harness.report.words import Words
from harness.store.store import Store
from harness.verdicts.questions import items_of, row_names

Form = dict[str, str]

_COOKIE = "harness-reviewer"
_A_YEAR = 365 * 24 * 3600
_HIGHEST_KEY = 10


def posted(handler: Callable[[web.Request, Form], web.StreamResponse]) -> Handler:
    """As `threaded`, for a form. The reviewer that it names is remembered."""

    @wraps(handler)
    async def handle(request: web.Request) -> web.StreamResponse:
        body = (await request.read()).decode(errors="replace")
        form = {key: text.replace("\r\n", "\n") for key, text in parse_qsl(body, keep_blank_values=True)}
        response = await asyncio.to_thread(handler, request, form)
        if name := form.get("reviewer"):
            kept = quote(" ".join(name.split())[:200])
            response.set_cookie(_COOKIE, kept, max_age=_A_YEAR, httponly=True, samesite="Lax")
        return response

    return handle


def see(path: str, **query: object) -> web.Response:
    return web.Response(status=303, headers={"Location": link(path, **query)})


def link(path: str, **query: object) -> str:
    return f"{path}?{urlencode(query, errors='replace')}" if query else path


def reviewer_of(request: web.Request, store: Store) -> str | None:
    try:
        return reviewer_named(store, unquote(request.cookies.get(_COOKIE, "")))
    except BadInput:
        return None


def named_in(form: Form, store: Store) -> str:
    try:
        return reviewer_named(store, form.get("reviewer", ""))
    except BadInput as bad:
        raise HarnessError(bad.faults[0].message) from None


def number_in(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None


def words_of(request: web.Request, run: Run) -> Words:
    return _words(words_for(request, run.plan.language).language)


@cache
def _words(language: str) -> Words:
    return Words(measuring_words(language).phrases | view_words(language).phrases, language)


def shown(template: str, words: Words, run: Run, tab: str, **given: Any) -> web.Response:
    def said(name: str, level: float) -> str:
        return label_text(run.plan, name, level, words)

    return run_screen(f"reviewing/{template}.html", words, run, tab, said=said, link=link, **given)


def row_key(result: Result) -> str:
    """A form names its row by this, so that no label goes to an answer that its reviewer did not see."""
    return digest(ascii((result.case.id, result.repeat, answer_hash(result))))


def require_same(form: Form, result: Result | None) -> Result:
    if result is None or form.get("row") != row_key(result):
        raise HarnessError(msg("The run has changed since this page was loaded. Load it again."))
    return result


class Seen(NamedTuple):
    """What a person sees of a row: as in the workbook to label, nothing of a verdict or a score."""

    name: str
    key: str
    input: list[tuple[str, str]]
    pictures: list[tuple[str, str]]
    steps: list[tuple[str, str]]
    answer: str | None
    fields: list[tuple[str, str]]
    """Of an answer that is one JSON object and nothing more."""
    truth: list[tuple[str, str]]

    @classmethod
    def of(cls, result: Result, run: Run, words: Words) -> "Seen":
        case, names = result.case, run.plan.names
        pictures = [(image.name, f"{run.url}/pictures/{quote(image.hash, safe='')}") for image in case.images]
        files = [name for name, _ in pictures]
        inputs = {k: v for k, v in asked(case).items() if not (files and v in (files, *files))}
        answer = result.answer
        is_object = answer and isinstance(answer.output, dict) and not answer.format_fault
        return cls(
            name=Row(result, run.plan, words).name,
            key=row_key(result),
            input=_lines(inputs, names.of_input),
            pictures=pictures,
            steps=list(steps_of(result)),
            answer=answer.scored_text if answer else None,
            fields=_lines(answer.output, names.of_answer) if answer and is_object else [],
            truth=_lines(case.ground_truth, names.of_label),
        )


def _lines(value: Any, named: Callable[[str], str]) -> list[tuple[str, str]]:
    members = value if isinstance(value, dict) else {} if value is None else {"": value}
    return [(key and named(key), _readable(inner)) for key, inner in members.items()]


def _readable(value: Any) -> str:
    return "\n".join(map(as_text, value)) if isinstance(value, list) and value else as_text(value)


class Choice(NamedTuple):
    level: int
    key: str
    """On the keyboard. On a long scale, the levels that share its meaning."""
    meaning: str


@dataclass(frozen=True)
class Question:
    """One rule, rubric or checklist, in the prompt's own words."""

    field: str
    name: str
    kind: Literal["rule", "rubric", "checklist"]
    scale: tuple[int, int]
    when: str
    text: str = ""
    choices: tuple[Choice, ...] = ()
    items: tuple[str, ...] = ()

    @property
    def is_typed(self) -> bool:
        """A long scale has no key for each level."""
        return self.scale[1] > _HIGHEST_KEY

    def level_in(self, form: Form) -> float | None:
        """None until it is answered, and a checklist until all of its items are."""
        fields = [f"{self.field}.{n}" for n in range(len(self.items))] or [self.field]
        if not all(texts := [form.get(field, "").strip() for field in fields]):
            return None
        (low, high), numbers = self.scale, [as_number(fold(text)) for text in texts]
        levels = [int(n) for n in numbers if n is not None and n % 1 == 0 and low <= n <= high]
        if len(levels) < len(texts):
            raise BadInput.at(self.name, "give a whole number from {low} to {high}.", low, high)
        return sum(levels) / len(levels) / high if self.kind == "checklist" else levels[0]


def questions(plan: Plan, result: Result, names: Collection[str]) -> Iterator[Question]:
    for number, part in enumerate(plan.prompt.parts):
        if part.name not in names:
            continue
        field, scale, when = f"q{number}", plan.prompt.scales[part.name], part.when.text if part.when else ""
        if isinstance(part, Rule):
            yield Question(field, part.name, "rule", scale, when, part.requirement)
        elif isinstance(part, Rubric):
            yield Question(field, part.name, "rubric", scale, when, choices=_choices(part))
        else:
            items = items_of(part, row_names(plan.prompt, result.case, result.answer))
            listed = items if isinstance(items, tuple) else ()
            scale = scale if listed else (0, 100)  # a recorded verdict's items may not be at hand
            yield Question(field, part.name, "checklist", scale, when, part.question, items=listed)


def _choices(rubric: Rubric) -> tuple[Choice, ...]:
    (low, high), meanings = rubric.scale, rubric.levels
    if high > _HIGHEST_KEY:
        ranges = (list(levels) for _, levels in groupby(sorted(meanings, reverse=True), meanings.get))
        return tuple(
            Choice(top, f"{rest[-1]}–{top}" if rest else str(top), meanings[top]) for top, *rest in ranges
        )
    keys = {10: "0" if low else "x"}
    return tuple(Choice(n, keys.get(n, str(n)), meanings.get(n, "")) for n in range(high, low - 1, -1))


def labels_in(form: Form, plan: Plan, result: Result, names: Collection[str]) -> list[Label]:
    levels = ((each.name, each.level_in(form)) for each in questions(plan, result, names))
    own = answer_hash(result)
    return [Label(result.case.id, result.repeat, name, n, own) for name, n in levels if n is not None]
