"""Any runs side by side: two as a comparison, more as a leaderboard. Nothing is written to their folders."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from harness.core.errors import HarnessError
from harness.core.text import shown
from harness.features.compare.compare import RunPair
from harness.features.compare.comparison import Comparison
from harness.features.compare.pairwise import with_judge
from harness.features.compare.section import ComparisonSection
from harness.features.experiments.experiment import ranked_runs, ranked_variants
from harness.features.view.catalogue import Run, is_inside, stamp
from harness.features.view.index import IndexWriter
from harness.features.view.index_cache import Recipe
from harness.features.view.reports import indexed, preparing
from harness.features.view.screens import (
    CATALOGUE,
    INDEX_CACHE,
    Link,
    run_of,
    screen,
    threaded,
    vouch_for,
    words_for,
)
from harness.report.render.page import Page
from harness.store.experiments import Experiment

MOST_RUNS = 24
_STORED = "comparison.json"

routes = web.RouteTableDef()


@routes.get("/compare")
@threaded
def compare(request: web.Request) -> web.Response:
    """The oldest is A, unless the `order` is to be as given."""
    found = [request.app[CATALOGUE].run(key) for key in dict.fromkeys(request.query.getall("run", []))]
    runs = [run for run in found if run]
    if len(runs) < len(found):
        raise web.HTTPNotFound
    if not 2 <= len(runs) <= MOST_RUNS:
        raise HarnessError(words_for(request)("view.choose_runs", most=MOST_RUNS))
    if "order" not in request.query:
        runs.sort(key=lambda run: run.started)
    if len(runs) == 2:
        recipe = Recipe("comparison", runs, partial(_pair, runs), also_from=stamp(runs[1].folder / _STORED))
        return _drawn(request, recipe, "page.comparison")
    rank_by = request.query.get("by")
    recipe = Recipe(f"leaderboard {rank_by}", runs, partial(_board, runs, rank_by, None), main=0)
    return _drawn(request, recipe, "view.leaderboard")


@routes.get("/runs/{run}/experiment")
@threaded
def experiment(request: web.Request) -> web.Response:
    if not (folder := run_of(request).experiment):
        raise web.HTTPNotFound
    kept, by_folder = Experiment.read(folder), {run.folder: run for run in request.app[CATALOGUE].runs()}
    runs = [by_folder[folder / name] for name in kept.in_order if folder / name in by_folder]
    if len(runs) < len(kept.variants):
        raise web.HTTPNotFound
    return _drawn(
        request, Recipe("experiment", runs, partial(_board, runs, None, kept), main=0), "view.leaderboard"
    )


@routes.get("/runs/{run}/comparison")
@threaded
def stored_comparison(request: web.Request) -> web.Response:
    """The one that `harness compare` or `--baseline` last wrote beside the run."""
    found = _stored(run_of(request))
    keys = {shown(run.folder): run.key for run in request.app[CATALOGUE].runs()}
    if not (found and found.a in keys and found.b in keys):
        raise web.HTTPNotFound
    raise web.HTTPSeeOther(f"/compare?run={keys[found.a]}&run={keys[found.b]}&order")


def _drawn(request: web.Request, recipe: Recipe, kind: str) -> web.Response:
    runs, last = recipe.runs, recipe.runs[-1]
    words = words_for(request, last.plan.language)
    vouch_for(runs)
    draw = partial(
        screen,
        "compared.html",
        words,
        f"{last.plan.title} · {words(kind)}",
        trail=[Link(last.plan.title, last.plan_url), Link(words(kind), "")],
        runs=runs,
        kind=recipe.kind.partition(" ")[0],
        rank_by=request.query.get("by"),
        last=last,
    )
    if any(run.is_running for run in runs):
        return draw(body="", source="", stage="waiting", news=words("view.waiting"))
    found = request.app[INDEX_CACHE].find(recipe)
    if found.name:
        return draw(**indexed(request, found, words))
    return draw(body="", source="", stage="preparing", news=preparing(found, recipe, words))


def _pair(runs: Sequence[Run], index: IndexWriter) -> Page:
    with runs[0].opened() as a, runs[1].opened() as b:
        pair = RunPair(a, b)
        found, stored = pair.comparison(), _stored(runs[1])
        # What `--judge` found was paid for, and holds while the comparison is the same.
        if stored and stored.judge and (stored.a, stored.b, stored.rows) == (found.a, found.b, found.rows):
            found = with_judge(found, stored.judge, pair.plan)
        return ComparisonSection(pair.plan, found, b.folder).page(pair.cases(), index)


def _board(runs: Sequence[Run], rank_by: str | None, of: Experiment | None, index: IndexWriter) -> Page:
    with ExitStack() as stack:
        stores, folder = [stack.enter_context(run.opened()) for run in runs], Path()
        section, cases = ranked_variants(stores, of) if of else ranked_runs(stores, folder, rank_by)
        return section.page(cases, index)


def _stored(run: Run) -> Comparison | None:
    with suppress(OSError, ValueError):
        if is_inside(path := run.folder / _STORED):
            return Comparison.model_validate_json(path.read_bytes())
    return None
