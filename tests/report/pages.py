"""Pages opened in the system's Chromium. A page that logs an error or makes a request fails its test."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!-- {{ 7 }} &amp;"


_WIDE = {"width": 1280, "height": 720}
# Each new window would draw its own toolbar and menus as pages, which nobody sees.
_UNSEEN = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI"
_LEAN = [
    "--disable-gpu",
    f"--disable-features={_UNSEEN},PaintHolding,Translate,MediaRouter,OptimizationHints",
]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_LEAN)


@pytest.fixture
def visit(browser):
    """A window costs more than most tests do, so the next test takes it over, unless it has `options`."""
    pages, faults, idle = [], [], [page for context in browser.contexts for page in context.pages]

    def opened(path, view="", viewport=_WIDE, **options):
        page = idle.pop() if idle and not options else browser.new_page(**options)
        heard = {
            "pageerror": lambda error: faults.append(error),
            "console": lambda message: faults.append(message.text),
            "request": lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url),
        }
        pages.append((page, heard, options))
        page.set_default_timeout(15_000)
        page.set_viewport_size(viewport)
        for event, listener in heard.items():
            page.on(event, listener)
        page.goto(path.as_uri() + view)
        return page

    yield opened
    for page, heard, options in pages:
        if options:
            page.close()
            continue
        page.evaluate("localStorage.clear()")
        for event, listener in heard.items():
            page.remove_listener(event, listener)
        page.goto("about:blank")
    assert not faults, faults


def listed(page):
    return page.locator("#list .open").all_inner_texts()


def is_too_wide(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


# Within the page, as a round trip for each of a thousand clicks would take minutes.
_FOLLOW_EVERY_LINK = """async () => {
  const $ = (selector) => document.querySelector(selector);
  const click = async (element) => {
    element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
    do await new Promise((done) => setTimeout(done));
    while ($("#list").ariaBusy === "true");
  };
  const figureIn = (element) => element && Number(element.textContent.replaceAll(",", "").match(/\\d+/)?.[0]);
  const found = [];
  // Laying out each list and keeping it in the history would take most of the time. Other tests do both.
  document.body.hidden = true;
  history.pushState = history.replaceState = () => {};
  for (const link of document.querySelectorAll("a[data-filter]")) {
    await click(link);
    const address = Object.fromEntries(new URLSearchParams(link.getAttribute("href").slice(1)));
    if ("row" in address) {
      for (let i = 0; i < 500 && !$("#detail").open; i++) await new Promise((done) => setTimeout(done, 10));
      found.push({ address, opened: $("#detail").open && $("#detail-title").firstChild.textContent });
      await click($("#close"));
      continue;
    }
    const rows = [];
    for (let isLast = false; !isLast; isLast || (await click($("#next")))) {
      rows.push(...[...document.querySelectorAll("#list .open")].map((each) => each.textContent));
      isLast = $("#next").ariaDisabled === "true";
    }
    const [figure, said, items] = [link, $("#count .rows"), $("#count .items")].map(figureIn);
    found.push({ address, rows, figure, said, items });
  }
  document.body.hidden = false;
  delete history.pushState;
  delete history.replaceState;
  return found;
}"""


def follow_every_link(page):
    """Each must open just its figure: that many rows or, where the list says so beside them, items."""
    links = page.evaluate(_FOLLOW_EVERY_LINK)
    for link in links:
        if "row" in link["address"]:
            assert link["opened"] and link["address"]["row"] in link["opened"], link
        else:
            assert len(link["rows"]) == len(set(link["rows"])) == link["said"] > 0, link
            assert link["figure"] == (link["said"] if link["items"] is None else link["items"]), link
    return [link for link in links if "rows" in link]
