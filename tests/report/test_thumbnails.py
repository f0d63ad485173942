import io
import json
import random
import re

from PIL import Image

from harness.core.case import Image as CaseImage
from harness.report.render import embedded
from tests.report import pages
from tests.report.runs import plan_of, row, text_of, written

browser, visit = pages.browser, pages.visit


def encoded(image, kind="PNG", **options):
    image.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def page_of(folder, contents, is_wrong=lambda name: False):
    plan = plan_of(folder, "accuracy(ok)")
    images = [CaseImage(name=name, hash=name, media_type="image/png") for name in contents]
    rows = [row(plan, i.name, {"ok": not is_wrong(i.name)}, {"ok": True}, images=(i,)) for i in images]
    written(folder, plan, rows, image=contents.__getitem__)
    return folder / "report.html"


def sizes(page):
    script = (
        "images => Promise.all(images.map(i => i.decode().then(() => [i.naturalWidth, i.naturalHeight])))"
    )
    return page.locator("#list img").evaluate_all(script)


def test_an_image_that_many_rows_name_is_embedded_once_from_the_runs_own_copy(visit, space):
    (photo := space.root / "图.png").write_bytes(encoded(Image.new("RGB", (1440, 720), "teal")))
    space.cases([{"photo": "图.png"}] * 3, answer=["{}"] * 3)
    dataset = {"path": "cases.xlsx", "images": ["photo"]}
    space.run("--out", "out", plan=space.plan(dataset=dataset, agent={"recorded": "answer"}))
    photo.unlink()
    space.harness("report", "out")
    assert text_of(space.root / "out", "report.html").count("data:image/") == 1
    page = visit(space.root / "out/report.html")
    assert sizes(page) == [[1080, 540]] * 3
    page.locator("#list .open").first.click()
    assert page.locator("#detail img").get_attribute("alt") == "图.png"
    page.click("#detail img")
    assert page.locator("#enlarged img").bounding_box()["width"] > 1_000
    page.keyboard.press("Escape")
    assert page.is_visible("#detail") and not page.is_visible("#enlarged")


def test_a_photo_stands_upright_and_a_damaged_file_is_shown_by_name(visit, tmp_path):
    (turned := Image.Exif())[0x0112] = 6
    contents = {
        "cut": encoded(Image.effect_noise((99, 99), 50))[:200],
        "phone": encoded(Image.new("RGB", (40, 20)), "JPEG", exif=turned),
        "print": encoded(Image.new("CMYK", (8, 8)), "JPEG"),
        "drawn": encoded(Image.new("P", (9, 9)), "GIF", transparency=0),
    }
    page = visit(page_of(tmp_path, contents), "#row=cut")
    assert sizes(page) == [[20, 40], [8, 8], [9, 9]]
    assert page.locator("#detail figure").inner_text() == "No thumbnail\ncut"


def test_where_not_all_fit_the_failed_rows_keep_their_thumbnails(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "MOST_IMAGE_CHARACTERS", 10_000)
    noise = encoded(Image.frombytes("RGB", (50, 50), random.Random(1).randbytes(7_500)))
    page_of(tmp_path, {f"n{i}": noise for i in range(30)}, lambda name: name == "n29")
    kept = dict(
        json.loads(re.search('id="image-data">(.*?)</script>', text_of(tmp_path, "report.html"), re.S)[1])
    )
    assert "n29" in kept
    assert 1 < len(kept) < 30
    assert sum(map(len, kept.values())) <= 10_000


def test_a_larger_picture_never_takes_anothers_room(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "MOST_IMAGE_CHARACTERS", 250_000)
    noise = encoded(Image.frombytes("RGB", (600, 600), random.Random(1).randbytes(1_080_000)))
    page_of(tmp_path, {"a": noise, "b": noise})
    assert text_of(tmp_path, "report.html").count("data:image/") == 2
