import json

import openpyxl

from tests.support.model_server import ModelServer
from tests.support.pictures import picture, workbook
from tests.support.workspace import CLARITY, model

AGENT = """
def answer(case):
    calls = [] if case["history"] else [{"name": "find", "arguments": {"id": 7}, "result": "shipped"}]
    return {"answer": f"Reply {len(case['history'])}", "calls": calls}
"""


def test_the_label_sheet_shows_a_rows_pictures_dialogue_and_tool_calls(space):
    turns = json.dumps(["Where is it?", "When?"])
    rows = [["id", "photo", "turns"], [1, "", turns], [2, "", turns]]
    workbook(space.root / "cases.xlsx", rows, [("B3", picture(1)), ("B3", picture(2), 70, 0)])
    space.write("agent.py", AGENT)
    with ModelServer(lambda _: '{"clarity": 4}') as server:
        plan = space.plan(
            dataset={"path": "cases.xlsx", "images": ["photo"]},
            agent={"python": "agent.py:answer", "trace": True},
            evaluator=model(server, "judge"),
            prompt=CLARITY,
        )
        space.run("--out", "run", plan=plan)
    drawn = space.harness("calibrate", "run", "--sample", 2, "--json").json
    book = openpyxl.load_workbook(path := space.root / drawn["sheet"])
    columns = {header.value: cells for header, *cells in book.active.columns}
    assert columns["Dialogue"][0].value.splitlines() == [
        "User: Where is it?",
        'Tool: find({"id": 7}) → shipped',
        "Agent: Reply 0",
        "User: When?",
    ]
    assert columns["Answer"][0].value == "Reply 2"
    corners = [corner for image in book.active._images for corner in (image.anchor._from, image.anchor.to)]
    assert [(columns["id"][at.row - 1].value, list(columns)[at.col]) for at in corners] == [
        ("2", "Pictures")
    ] * 4
    columns["human.clarity"][0].value = 4
    book.save(path)
    assert space.harness("calibrate", "run", "--labels", path, "--json").json["checks"]["clarity"]["n"] == 1
