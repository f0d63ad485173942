"""The screens of the workspace, of one plan's runs, and of one case across them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from aiohttp import web

from harness.core.errors import HarnessError
from harness.core.language import msg, translated
from harness.core.strict_json import as_text
from harness.features.compare.compare import is_unchanged
from harness.features.view.catalogue import Run, is_inside
from harness.features.view.progress import TONES_SO_FAR, Progress
from harness.features.view.screens import (
    CATALOGUE,
    Link,
    number_in,
    progress_of,
    screen,
    threaded,
    vouch_for,
    words_for,
)
from harness.features.view.trends import MOST_RUNS, charts, figure_of, is_partial, pass_rate, steps_of
from harness.report.blocks import Trend
from harness.report.row import Row
from harness.report.sections.metrics import trend
from harness.report.text import as_argument, clipped, dollars, number, percent, printable
from harness.report.words import Words

_SECONDS_TO_COUNT = 0.1
_RUNS_OF_A_CASE = 20
_LONGEST_TEXT = 2000
_NAMES_A_DATASET = re.compile(rb"^dataset\b", re.M)
_HELPERS: dict[str, Any] = {"tones": TONES_SO_FAR} | {
    each.__name__: each
    for each in (as_argument, dollars, figure_of, is_partial, is_unchanged, number, pass_rate, printable)
}

routes = web.RouteTableDef()


class Card(NamedTuple):
    title: str
    language: str | None
    latest: Run
    runs: int
    trend: Trend | None


@routes.get("/")
@threaded
def workspace(request: web.Request) -> web.Response:
    catalogue, by_plan = request.app[CATALOGUE], dict[str, list[Run]]()
    for run in (runs := catalogue.runs()):
        by_plan.setdefault(run.plan_key, []).append(run)
    cards = sorted(map(_card, by_plan.values()), key=lambda card: card.latest.started, reverse=True)
    languages = {card.language for card in cards}
    words = words_for(request, languages.pop() if len(languages) == 1 else None)
    have_run = {run.stored.plan_path for run in runs}
    return screen(
        "workspace.html",
        words,
        Path.cwd().name,
        cards=cards,
        running=_running(request, runs),
        not_run=sorted(set(_plan_files()) - have_run),
        left_out=[translated(msg(cause), words.language) for cause in catalogue.left_out],
        **_HELPERS,
    )


def _plan_files() -> Iterator[str]:
    """Prompts may lie beside them."""
    for path in Path("plans").glob("*.md"):
        with suppress(OSError):
            if is_inside(path) and path.is_file() and _NAMES_A_DATASET.search(path.read_bytes()):
                yield path.as_posix()


def _latest(runs: Sequence[Run]) -> Run:
    """A run of a few cases, or one that is still going, says nothing of where the plan stands."""
    ended = [run for run in runs if not run.is_running] or runs
    return ([run for run in ended if not is_partial(run)] or ended)[-1]


def _card(runs: Sequence[Run]) -> Card:
    latest = _latest(runs)
    summaries = [step.summary for step in steps_of(runs)] if latest.summary else []
    return Card(*_title(latest), latest, len(runs), trend(summaries, lambda each: each.pass_rate, percent))


def _title(run: Run) -> tuple[str, str | None]:
    """With its language. One plan that cannot be read must not hide the others."""
    with suppress(HarnessError):
        return run.plan.title, run.plan.language
    return run.stored.plan_name, None


def _running(request: web.Request, runs: Sequence[Run]) -> list[tuple[Run, str, Progress | None]]:
    going = [run for run in reversed(runs) if run.is_running]

    def progress(run: Run) -> Progress | None:
        with suppress(HarnessError):
            return progress_of(request, run, _SECONDS_TO_COUNT / len(going))
        return None

    return [(run, _title(run)[0], progress(run)) for run in going]


def _runs_of(request: web.Request) -> tuple[Sequence[Run], str, Words]:
    if not (runs := request.app[CATALOGUE].of_plan(request.match_info["plan"])):
        raise web.HTTPNotFound
    title, language = _title(runs[-1])
    return runs, title, words_for(request, language)


@routes.get("/plans/{plan}")
@threaded
def plan(request: web.Request) -> web.Response:
    runs, title, words = _runs_of(request)
    steps = steps_of(runs)
    return screen(
        "plan.html",
        words,
        title,
        trail=[Link(title, runs[-1].plan_url)],
        latest=_latest(runs),
        count=len(runs),
        groups=[list(group) for _, group in groupby(runs[::-1], lambda run: run.experiment or run.folder)],
        running=_running(request, runs),
        charts=list(charts(steps[-MOST_RUNS:], words)),
        changes={step.run.key: step.changes for step in steps},
        previous={b.run.key: a.run.key for a, b in pairwise(steps)},
        most_runs=MOST_RUNS,
        **_HELPERS,
    )


class Sighting(NamedTuple):
    run: Run
    rows: Sequence[Row]
    """The case's repeats."""
    problem: str = ""


@routes.get("/plans/{plan}/case")
@threaded
def case(request: web.Request) -> web.Response:
    runs, title, words = _runs_of(request)
    case_id, skipped = request.query.get("id", ""), number_in(request, "from")
    holding = [run for run in reversed(runs) if _holds(run, case_id)]
    if not holding and case_id != case_id.strip():
        holding = [run for run in reversed(runs) if _holds(run, case_id := case_id.strip())]
    seen = list(_sightings(holding[skipped : skipped + _RUNS_OF_A_CASE], case_id, words))
    name = words("view.case", id=case_id)
    return screen(
        "case.html",
        words,
        name,
        trail=[Link(title, runs[-1].plan_url), Link(name, "")],
        status=200 if holding else 404,
        plan_url=runs[-1].plan_url,
        case_id=case_id,
        seen=seen,
        newest=next((each for each in seen if each.rows), None),
        clipped=lambda value: clipped(as_text(value), _LONGEST_TEXT, words),
        **_HELPERS,
        changes={step.run.key: step.changes for step in steps_of(runs)},
        newer=max(0, skipped - _RUNS_OF_A_CASE) if skipped else None,
        older=skipped + _RUNS_OF_A_CASE if holding[skipped + _RUNS_OF_A_CASE :] else None,
    )


def _holds(run: Run, case_id: str) -> bool:
    with suppress(HarnessError), run.opened() as store:
        return store.case(case_id) is not None
    return False


def _sightings(runs: Sequence[Run], case_id: str, words: Words) -> Iterator[Sighting]:
    """Each run is scored under its own plan."""
    for run in runs:
        vouch_for([run])
        try:
            with run.opened() as store:
                stored = store.case(case_id)
                results = run.results(store).of(stored) if stored else []
            yield Sighting(run, [Row(result, run.plan, words) for result in results])
        except HarnessError as error:
            yield Sighting(run, [], translated(msg(str(error)), words.language))
