"""The examples of docs/extending.md, added to a copy of the package."""

import json
import os
import re
import shutil

import openpyxl

from tests.support.model_server import ModelServer
from tests.support.workspace import CLARITY, KEY, ROOT

PAGE = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`(harness/\S+)`:\n\n```python\n(.*?)^```", PAGE, re.M | re.S))


def test_each_example_takes_one_file_and_the_section_one_line(space):
    assert len(FILES) == 4
    package = space.root / "copy"
    shutil.copytree(ROOT / "harness", package / "harness")
    for name, text in FILES.items():
        assert not (package / name).exists()
        (package / name).write_text(text, encoding="utf-8")
    listing, line = re.search(r"in `(\S+)`:\n\n```text\n(.*\n)```", PAGE).groups()
    text = (package / listing).read_text(encoding="utf-8")
    (package / listing).write_text(text.replace("SECTIONS = (\n", f"SECTIONS = (\n{line}"), encoding="utf-8")

    space.cases([{"sample_id": f"c{price}", "ground_truth": {"price": price}} for price in (9, 10, 17)])
    with ModelServer(lambda _: '{"clarity": 4}') as server:
        space.plan(
            "max_error(price) | <= 5",
            "judge(clarity)",
            agent={"canned": space.write("answer.json", '{"price": 10}')},
            evaluator={"model": "acme/large"},
            prompt=f"---\nmode: direct\n---\n{CLARITY}",
        )
        names = {
            "PYTHONPATH": str(package),
            "ACME_API_KEY": KEY,
            "ACME_BASE_URL": server.url_for("compatible"),
        }
        out, err = space.start("run", "plan.md", "--out", "run", env=os.environ | names).communicate()

    run = space.root / "run"
    assert "Longest answers" in out, err
    metrics = json.loads((run / "summary.json").read_bytes())["metrics"]
    assert [(metric["value"], metric["met"]) for metric in metrics[-2:]] == [(7, False), (4, None)]
    assert [seen.headers["x-acme-key"] for seen in server.requests] == [KEY] * 3
    assert all("Longest answers" in (run / name).read_text("utf-8") for name in ("report.md", "report.html"))
    assert any(
        "Longest answers" in row for row in openpyxl.load_workbook(run / "results.xlsx").worksheets[0].values
    )
