import base64
import json

import pytest

from tests.support.model_server import PROVIDERS, ModelServer, error
from tests.support.workspace import CLARITY, agent_and_judge, model

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)
DATA = base64.b64encode(PNG).decode()
URL = f"data:image/png;base64,{DATA}"
DATASET = {"path": "data/cases.xlsx", "images": ["photo"]}
PARTS = {
    "openai": {"type": "input_image", "image_url": URL, "detail": "auto"},
    "anthropic": {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}},
    "compatible": {"type": "image_url", "image_url": {"url": URL}},
}


@pytest.fixture(autouse=True)
def pictures(space):
    (space.root / "data/图").mkdir(parents=True)
    for name in ("data/图/a.png", "data/b.jpg", "outside.png"):
        (space.root / name).write_bytes(PNG)
    space.write("echo.py", "def echo(case): return case")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_images_reach_agent_and_evaluator_from_the_runs_own_copy(space, provider):
    healthy, is_down = agent_and_judge(lambda _: "{}", lambda _: '{"clarity": 4}'), True
    space.cases([{"photo": "图\\a.png"}], DATASET["path"])
    with ModelServer(lambda seen: error(401, "bad key") if is_down else healthy(seen)) as server:
        agent, judge = (model(server, name, provider) for name in ("agent", "judge"))
        space.run(
            "--out", "out", plan=space.plan(dataset=DATASET, agent=agent, evaluator=judge, prompt=CLARITY)
        )
        (space.root / "data/图/a.png").unlink()
        is_down = False
        assert space.harness("resume", "out").code == 0
    assert {seen.model for seen in server.requests} == {"agent", "judge"}
    assert all(json.dumps(PARTS[provider]) in json.dumps(seen.body) for seen in server.requests)


def test_another_kind_of_agent_gets_data_urls(space):
    space.sheet([["photo", "q"], ["图/a.png，b.jpg", "?"]], DATASET["path"])
    ran = space.run(plan=space.plan(dataset=DATASET, agent={"python": "echo.py:echo"}))
    assert ran.results[0]["output"] == {"photo": [URL, URL], "q": "?"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../outside.png", "outside the dataset's folder"),
        ("ABSOLUTE", "outside the dataset's folder"),
        ("link.png", "outside the dataset's folder"),
        ("gone.png", "is not there"),
        ("cases.xlsx", "not a PNG"),
        ("http://127.0.0.1:9/a.png", "dataset.image_hosts"),
        ('=DISPIMG("ID_1",1)', "pasted"),
    ],
)
def test_what_is_no_image_of_the_datasets_own_is_refused(space, name, cause):
    (space.root / "data/link.png").symlink_to(space.root / "outside.png")
    space.cases([{"photo": name.replace("ABSOLUTE", str(space.root / "outside.png"))}], DATASET["path"])
    ran = space.run(plan=space.plan(dataset=DATASET, agent={"python": "echo.py:echo"}))
    assert ran.code == 2 and cause in ran.err and "A2" in ran.err


def test_a_new_picture_under_an_old_name_is_a_changed_case(space):
    space.cases([{"photo": "b.jpg"}, {"photo": "图/a.png"}], DATASET["path"])
    space.run("--out", "a", plan=space.plan(dataset=DATASET, agent={"python": "echo.py:echo"}))
    (space.root / "data/b.jpg").write_bytes(PNG + b"\0")
    assert space.run("--baseline", "a").json["comparison"]["changed"] == ["2"]


def test_a_judge_that_is_not_to_see_the_input_gets_no_picture_with_a_pair_of_answers(space):
    answers = iter(['{"a": 1}', '{"a": 2}'])
    respond = agent_and_judge(lambda _: next(answers), lambda _: '{"clarity": 4, "better": "tie"}')
    space.cases([{"photo": "b.jpg"}], DATASET["path"])
    with ModelServer(respond) as server:
        agent, judge = (model(server, name) for name in ("agent", "judge"))
        space.plan(
            dataset=DATASET, agent=agent, evaluator=judge, prompt=f"---\nsees: [answer]\n---\n{CLARITY}"
        )
        for name in "ab":
            space.run("--out", name)
        space.harness("compare", "a", "b", "--judge")
    pairs = [seen for seen in server.requests if "<first>" in seen.user]
    assert [DATA in json.dumps(seen.body) for seen in pairs] == [False, False]
