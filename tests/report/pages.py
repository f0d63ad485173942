"""Pages opened in the system's Chromium. A page that logs an error or makes a request fails its test."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!-- {{ 7 }} &amp;"


@pytest.fixture(scope="module")
def browser():
    if not (
        program := next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
    ):
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    pages, faults = [], []

    def opened(path, view="", **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.set_default_timeout(15_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url)
        )
        page.goto(path.as_uri() + view)
        return page

    yield opened
    for page in pages:
        page.close()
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
