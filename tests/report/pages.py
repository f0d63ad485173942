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
