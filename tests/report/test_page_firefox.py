import pytest

from tests.report.firefox import ENTER, ESCAPE, PROGRAM, RIGHT, firefox
from tests.report.pages import follow_every_link
from tests.report.runs import moderation


@pytest.mark.skipif(not PROGRAM, reason="Firefox is not installed.")
def test_the_page_works_in_firefox(tmp_path):
    moderation(tmp_path)
    with firefox(tmp_path / "profile") as page:

        def reads(selector, text):
            page.wait_for(f"document.querySelector('{selector}')?.textContent.startsWith('{text}')")

        page.do("Navigate", url=(tmp_path / "report.html").as_uri())
        page.click("#theme")
        page.click(".matrix .bad a")
        reads("#count", "18 of 50 rows")
        page.press("/１２")
        reads("#list .open", "12")
        page.do("Back")
        reads("#count", "18 of 50 rows")
        page.click("#list .open")
        page.press(RIGHT + ESCAPE)
        page.wait_for("!location.hash.includes('row=')")
        page.press(ENTER)
        reads("#detail[open] h2", "Row ")
        title = page.evaluate("() => document.querySelector('#detail-title').textContent")
        page.do("Refresh")
        reads("#detail[open] h2", title)
        assert page.evaluate("() => document.documentElement.dataset.theme") == "dark"
        page.press(ESCAPE)
        assert len(follow_every_link(page)) > 30
