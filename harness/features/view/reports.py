"""The page of one run, as in its report.html, with rows that come from the server a page at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from aiohttp import web

from harness.core.language import msg, translated
from harness.features.compare.comparison import PAGE_NAME
from harness.features.reporting import sections
from harness.features.view.catalogue import Run
from harness.features.view.index import Index, IndexWriter, Query
from harness.features.view.index_cache import Found, Recipe
from harness.features.view.progress import TONES_SO_FAR, Progress
from harness.features.view.screens import (
    CATALOGUE,
    INDEX_CACHE,
    as_json,
    number_in,
    own_static,
    progress_of,
    run_of,
    run_screen,
    threaded,
    view_words,
    words_for,
)
from harness.features.view.trends import figure_of, is_partial
from harness.report.blocks import TONES, Banner, Block, Cell, Group, Table, Text, columns
from harness.report.render.page import Page, page_of, script_with
from harness.report.render.pictures import thumbnail
from harness.report.render.records import Listing, Record, record_of, transcript_of
from harness.report.row import Row
from harness.report.section import Report
from harness.report.summary import RowCounts, Summary
from harness.report.text import dollars, percent, printable
from harness.report.words import Words, load_words
from harness.report.write import RUNS_IN_A_TREND, summarise
from harness.store.runs import facts_now
from harness.store.usage import facts_with_usage, spent

_SECONDS_TO_COUNT = 0.3
_LONGEST_REASON = 200
_LARGE_SIDE = 2000


routes = web.RouteTableDef()


@routes.get("/runs/{run}")
@threaded
def report(request: web.Request) -> web.Response:
    run = run_of(request)
    words, own_words = words_for(request, run.plan.language), view_words(run.plan.language)
    draw = partial(run_screen, "report.html", words, run, "view.report", last=run)
    if run.is_running:
        progress = progress_of(request, run, _SECONDS_TO_COUNT)
        blocks = _so_far(run, progress, own_words)
        if not progress.rows:
            return draw(body="", blocks=blocks, source="", stage="running", news=words("view.unscored"))
        body = _plain_page(run, blocks).body()
        return draw(body=body, source=run.url, stage="running", news=words("view.still_running"))
    runs = request.app[CATALOGUE].of_plan(run.plan_key)
    earlier = _earlier(run, runs)
    beside = [each.state for each in earlier], (run.folder / PAGE_NAME).is_file()
    recipe = Recipe("run", [run], partial(_fill, run, earlier), also_from=beside)
    found = request.app[INDEX_CACHE].find(recipe)
    if found.name:
        return draw(**indexed(request, found, words))
    page = _plain_page(run, _in_brief(run, own_words))
    return draw(body=page.body(), source=run.url, stage="preparing", news=preparing(found, recipe, words))


def indexed(request: web.Request, found: Found, words: Words) -> dict[str, Any]:
    """What report.html needs."""
    with _index(request, found.name or "") as index:
        body = index.body()
    stage, news = ("outdated", words("view.outdated")) if found.making else ("", "")
    return {"body": body, "source": f"/pages/{found.name}", "stage": stage, "news": news}


def preparing(found: Found, recipe: Recipe, words: Words) -> str:
    done = writer.total if (writer := found.making and found.making.writer) else 0
    said = words("view.preparing" if recipe.kind == "run" else "view.comparing")
    return words.sentences([said, words("view.prepared", n=done) if done else ""])


def _earlier(run: Run, runs: Sequence[Run]) -> list[Run]:
    """Those of the page's own small trends."""
    alike = (each for each in runs if each.stored.facts.variant == run.stored.facts.variant)
    earlier = (each for each in alike if each.started < run.started and not is_partial(each))
    return [each for each in earlier if each.summary][-RUNS_IN_A_TREND:]


def _fill(run: Run, earlier: Sequence[Run], index: IndexWriter) -> Page:
    plan, words = run.plan, load_words(run.plan.language)
    with run.opened() as store:
        parts = sections(plan, store)
        for place, result in enumerate(run.results(store)):
            row = Row(result, plan, words, place)
            for section in parts:
                section.add(row)
            index.add([row], is_urgent=False)
        summary = summarise(plan, parts, facts_with_usage(store, facts_now(store)), run.folder.absolute())
        summaries = [each.summary for each in earlier if each.summary]
        page = page_of(Report(summary, plan, parts, summaries), index.listing)
    blocks = _linked(list(page.blocks), run)
    if run.summary and _figures(run.summary) != _figures(summary):
        blocks.insert(1, Text(view_words(plan.language)("view.rescored"), "warning"))
    return replace(page, blocks=blocks)


def _figures(summary: Summary) -> object:
    values = [(m.measure, m.target, m.value and float(f"{m.value:.9g}")) for m in summary.metrics]
    return summary.rows, values


def _linked(blocks: Sequence[Block], run: Run) -> list[Block]:
    """The one file that a report links to is its comparison, and no file of a run is served."""
    return [
        replace(block, blocks=_linked(block.blocks, run))
        if isinstance(block, Group)
        else replace(block, href=f"{run.url}/comparison")
        if isinstance(block, Text) and block.href
        else block
        for block in blocks
    ]


# Without an index


def _plain_page(run: Run, blocks: Sequence[Block]) -> Page:
    listing = Listing()
    records, total = _records(run, Query())
    for record in records:
        listing.add(record)
    facts = listing.facts | {"listed": total, "total": total}
    return Page("", blocks, load_words(run.plan.language), [], facts)


def _banner(run: Run, outcome: Cell, headline: str, rows: RowCounts | None, words: Words) -> Banner:
    counts = rows.by_status if rows else {}
    return Banner(
        run.plan.title,
        outcome.text,
        outcome.tone or "plain",
        headline,
        eyebrow=f"{words('page.kind')} · {run.started:%Y-%m-%d %H:%M %Z}",
        shares=[Cell(words(f"status.{status}"), n, TONES_SO_FAR[status]) for status, n in counts.items()],
    )


def _in_brief(run: Run, words: Words) -> list[Block]:
    """From summary.json."""
    if not (summary := run.summary):
        cause = translated(msg(run.stored.facts.stopped or ""), words.language)
        headline = words("headline.stopped", cause=cause) if cause else ""
        outcome = Cell(words("view.interrupted" if cause else "view.no_report"), tone="warn")
        return [_banner(run, outcome, headline, None, words)]
    outcome = Cell(words(f"outcome.{summary.outcome}"), tone=TONES[summary.outcome])
    banner = _banner(run, outcome, Report(summary, run.plan, ()).headline, summary.rows, words)
    if summary.pass_rate is not None:
        banner = replace(banner, figure=Cell(percent(summary.pass_rate), details=[words("view.pass_rate")]))
    rows: list[list[Cell | str | int]] = []
    for metric in summary.metrics:
        figure = figure_of(metric, words)
        said = "" if metric.met is None else words("metric.met" if metric.met else "metric.missed")
        value, result = Cell(figure.value, is_figure=True), Cell(said, tone=TONES.get(metric.met))
        rows.append([metric.name, value, figure.interval, metric.target or "", result, metric.n])
    table = Table(columns(words, "metric", "value", "interval", "target", "result", "n"), rows, "by-tag")
    alerts = (Text(alert, "warning") for alert in summary.alerts)
    return [banner, *alerts, Group(words("heading.metrics"), [table])]


def _so_far(run: Run, progress: Progress, words: Words) -> list[Block]:
    outcome = Cell(words("view.running"), tone="going")
    with run.opened() as store:
        cost = spent(store)
    rows, headline = progress.rows, words("view.spent", cost=dollars(cost, words)) if cost else ""
    of_all = words(f"view.{progress.stage}", n=progress.total)
    figure = Cell(f"{progress.done:,}", details=[of_all])
    failures = (
        Text(
            words.labelled(words("row_title", id=row.name), "".join(row.in_short(_LONGEST_REASON)[:1])),
            "warning",
        )
        for row in progress.failures
    )
    title = [Text(words("view.latest_failures"), "remark")] if progress.failures else []
    return [replace(_banner(run, outcome, headline, rows, words), figure=figure), *title, *failures]


def _rows(run: Run, places: range) -> tuple[list[Row], int]:
    """With the count of all."""
    words = load_words(run.plan.language)
    with run.opened() as store:
        results = run.results(store)
        held = range(len(results))[places.start : places.stop]
        return [Row(results.at(place), run.plan, words, place) for place in held], len(results)


def _records(run: Run, query: Query) -> tuple[list[Record], int]:
    rows, total = _rows(run, range(query.start, query.start + query.size))
    return [record_of([row], row.place) for row in rows], total


@routes.get("/runs/{run}/rows")
@threaded
def plain_rows(request: web.Request) -> web.Response:
    """In the dataset's order, whatever is asked."""
    run = run_of(request)
    records, total = _records(run, _query(request))
    return as_json({"rows": records, "matching": total, "cases": run.stored.facts.cases, "menus": []})


@routes.get("/runs/{run}/row")
@threaded
def plain_row(request: web.Request) -> web.Response:
    run, name = run_of(request), request.query.get("name", "")
    repeats, records = run.plan.settings.repeats, []
    # A row's name is its id, and then perhaps which repeat it is.
    query = "SELECT position FROM cases WHERE id = substr(?, 1, length(id)) ORDER BY length(id) DESC LIMIT 3"
    with run.opened() as store:
        positions = store.connection.execute(query, (printable(name),)).fetchall()
    for (position,) in positions:
        rows, _ = _rows(run, range((position - 1) * repeats, position * repeats))
        records += [record_of([row], row.place) for row in rows if name in (row.name, row.id)]
    return as_json(min(records, key=lambda record: record["rank"], default=None))


@routes.get("/runs/{run}/transcript")
@threaded
def plain_transcript(request: web.Request) -> web.Response:
    rows, _ = _rows(run_of(request), range(place := number_in(request, "place"), place + 1))
    return as_json(transcript_of(rows) or None)


@routes.get("/runs/{run}/pictures/{hash}")
@threaded
def picture(request: web.Request) -> web.Response:
    """Drawn anew, so that no byte of a run reaches the browser as it stands."""
    drawn = None
    with run_of(request).opened() as store, suppress(TypeError):  # which is what an unknown hash gives
        content = store.image(request.match_info["hash"])
        drawn = thumbnail(content, "WEBP", *[_LARGE_SIDE] * ("small" not in request.query))
    if not drawn:
        raise web.HTTPNotFound
    return web.Response(body=drawn, content_type="image/webp")


# With one


@contextmanager
def _index(request: web.Request, name: str) -> Iterator[Index]:
    if not (path := request.app[INDEX_CACHE].path_of(name)):
        raise web.HTTPNotFound
    with Index.open(path) as index:
        yield index


def _query(request: web.Request) -> Query:
    try:
        return Query.model_validate_json(request.query.get("query", "{}"))
    except ValueError:
        raise web.HTTPBadRequest from None


@routes.get("/pages/{index}/rows")
@threaded
def listed_rows(request: web.Request) -> web.Response:
    with _index(request, request.match_info["index"]) as index:
        return as_json(index.listed(_query(request)))


@routes.get("/pages/{index}/row")
@threaded
def listed_row(request: web.Request) -> web.Response:
    with _index(request, request.match_info["index"]) as index:
        return as_json(index.row(request.query.get("name", "")))


@routes.get("/pages/{index}/transcript")
@threaded
def listed_transcript(request: web.Request) -> web.Response:
    with _index(request, request.match_info["index"]) as index:
        return as_json(index.transcript(number_in(request, "place")))


@routes.get("/report.js")
async def script(_: web.Request) -> web.Response:
    return web.Response(text=script_with(own_static("served.js")), content_type="text/javascript")
