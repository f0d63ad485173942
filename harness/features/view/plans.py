"""The workspace's plans."""

from aiohttp import web

from harness.features.view.screens import CATALOGUE, screen, threaded, words_for

routes = web.RouteTableDef()


@routes.get("/")
@threaded
def workspace(request: web.Request) -> web.Response:
    words = words_for(request)
    return screen("workspace.html", words, words("view.plans"), runs=request.app[CATALOGUE].runs())
