"""What every screen shares: finding its run, its language, its layout, and the files that it loads."""

import asyncio
import os
import re
import traceback
from collections.abc import Callable, Sequence
from functools import cache, wraps
from pathlib import Path
from typing import Any, NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler
from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, Template

from harness.checks.engine import KNOWN_TO_END
from harness.core.errors import HarnessError
from harness.core.language import languages, msg, spoken, translated
from harness.core.text import well_formed
from harness.features.view.catalogue import Catalogue, Run
from harness.features.view.index_cache import IndexCache
from harness.features.view.progress import Progress, Watch, unscored
from harness.report.render import page
from harness.report.render.embedded import script_json
from harness.report.words import MOST_IDS, Words, load_words

CATALOGUE = web.AppKey("catalogue", Catalogue)
INDEX_CACHE = web.AppKey("index_cache", IndexCache)
WATCHES = web.AppKey("watches", dict[object, Watch])
RUN_TABS = {
    "view.report": "",
    "review.label": "/label",
    "review.agreement": "/agreement",
    "review.truth": "/truth",
}
"""The screens of a run: each one's word, and what follows the run's address."""
_HERE = Path(__file__).parent
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript"}

routes = web.RouteTableDef()


class Link(NamedTuple):
    text: str
    url: str


def threaded(handler: Callable[[web.Request], web.StreamResponse]) -> Handler:
    """So that one slow screen holds up no other."""

    @wraps(handler)
    async def handle(request: web.Request) -> web.StreamResponse:
        return await asyncio.to_thread(handler, request)

    return handle


def run_of(request: web.Request) -> Run:
    """The one that the route's `{run}` names."""
    if not (run := request.app[CATALOGUE].run(request.match_info["run"])):
        raise web.HTTPNotFound
    vouch_for([run])
    return run


def vouch_for(runs: Sequence[Run]) -> None:
    """Side by side, they are all scored by the last one's Checks."""
    hashes = {run.summary and run.summary.provenance.evaluator.prompt_hash for run in runs}
    KNOWN_TO_END.set(len(hashes) == 1 and all(run.finished_its_checks for run in runs))


def progress_of(request: web.Request, run: Run, seconds: float) -> Progress:
    vouch_for([run])
    if not any(check.runs_data for _, check in run.plan.prompt.checks):
        return request.app[WATCHES].setdefault((run.key, run.started), Watch()).look(run, seconds)
    return unscored(run)


def number_in(request: web.Request, name: str) -> int:
    if not re.fullmatch("[0-9]{1,15}", text := request.query.get(name, "0")):
        raise web.HTTPBadRequest
    return int(text)


def as_json(value: Any) -> web.Response:
    return web.Response(text=well_formed(script_json(value)), content_type="application/json")


def words_for(request: web.Request, language: str | None = None) -> Words:
    """By HARNESS_LANG, or else in the language of the screen's plan, or else in the browser's."""
    known = ("en", *languages())
    asked = (part.strip()[:2].lower() for part in request.headers.get("Accept-Language", "").split(","))
    chosen = os.environ.get("HARNESS_LANG", "").strip()[:2].lower() in known and spoken()
    return view_words(chosen or language or next((each for each in asked if each in known), "en"))


@cache
def view_words(language: str) -> Words:
    return load_words(language, *sorted(file.parent for file in (_HERE / "words").rglob("en.yaml")))


def screen(
    template: str,
    words: Words,
    title: str,
    *,
    trail: Sequence[Link] = (),
    tabs: Sequence[tuple[Link, bool]] = (),
    status: int = 200,
    **given: Any,
) -> web.Response:
    """`trail` leads from the workspace to the screen. Of its `tabs`, one is the current."""
    shared = {"words": words, "title": title, "trail": trail, "tabs": tabs, "most_ids": MOST_IDS}
    shared["styles"] = (*page.STYLES, "view.css")
    text = templates().get_template(template).render(shared | given)
    return web.Response(text=well_formed(text), status=status, content_type="text/html")


def run_screen(template: str, words: Words, run: Run, tab: str, **given: Any) -> web.Response:
    """`tab` is a key of RUN_TABS."""
    tabs = [(Link(words(word), run.url + rest), word == tab) for word, rest in RUN_TABS.items()]
    title = f"{run.plan.title} · {run.name} · {words(tab)}"
    return screen(template, words, title, trail=trail_to(run), tabs=tabs, run=run, **given)


def trail_to(run: Run) -> list[Link]:
    return [Link(run.plan.title, run.plan_url), Link(run.name, run.url)]


def refusal(request: web.Request, status: int, cause: str) -> web.Response:
    """Plain, as whoever is refused can load no style."""
    return web.Response(status=status, text=words_for(request)(f"refused.{cause}") + "\n")


@web.middleware
async def told_plainly(request: web.Request, handler: Handler) -> web.StreamResponse:
    words = words_for(request)
    try:
        return await handler(request)
    except web.HTTPNotFound:
        status, problem = 404, words("view.not_found")
    except HarnessError as error:
        status, problem = 422, translated(msg(str(error)), words.language)
    except web.HTTPException:
        raise
    except Exception as error:
        traceback.print_exc()
        status, problem = 500, words("view.failed", kind=type(error).__name__)
    if "text/html" not in request.headers.get("Accept", ""):
        return web.Response(status=status, text=well_formed(problem))
    return screen("problem.html", words, words("view.problem"), status=status, problem=problem)


@routes.get("/static/{name}")
async def static(request: web.Request) -> web.Response:
    if not (file := _static_files().get(request.match_info["name"])):
        raise web.HTTPNotFound
    return web.Response(body=file.read_bytes(), content_type=_MEDIA_TYPES[file.suffix], charset="utf-8")


@routes.get("/view.js")
async def script(_: web.Request) -> web.Response:
    return web.Response(
        text=f"{own_static('view.js')}\n{page.static('theme.js')}", content_type="text/javascript"
    )


def own_static(name: str) -> str:
    return _static_files()[name].read_text(encoding="utf-8")


@cache
def _static_files() -> dict[str, Path]:
    folders = (Path(page.__file__).with_name("static"), _HERE / "static")
    return {file.name: file for each in folders for file in each.iterdir() if file.suffix in _MEDIA_TYPES}


class _OfThePage(BaseLoader):
    """The one-file page's templates, which are slow to compile a second time."""

    def load(self, environment: Environment, name: str, globals: object = None) -> Template:
        return page.page_template().environment.get_template(name)


@cache
def templates() -> Environment:
    loader = ChoiceLoader([FileSystemLoader(_HERE / "templates"), _OfThePage()])
    return page.page_template().environment.overlay(loader=loader)
