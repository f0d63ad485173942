import itertools
import json
from pathlib import Path

import pytest

from tests.support.datasets import read
from tests.support.model_server import PROVIDERS, ModelServer, error
from tests.support.workspace import model

OLD = [
    {"id": 1, "text": "late", "ground_truth": {"topic": "delivery"}},
    {"id": 2, "text": "退款", "ground_truth": {"topic": "refund"}, "tags": ["retired"]},
    {"id": 7, "text": "money", "ground_truth": {"topic": "refund"}},
]


def log(space, *lines):
    return space.write("log.jsonl", "\n".join(map(json.dumps, lines)))


def add(space, *arguments):
    return space.harness("dataset", "add", *arguments, "--json")


def written(ran, **keys):
    return read(Path(ran.json["out"]), **keys)


@pytest.mark.parametrize("name", ["posts.v1.xlsx", "posts.v1.csv"])
def test_a_log_adds_its_new_inputs_and_nothing_else_reaches_the_agent(space, name):
    before = Path(space.cases(OLD, name)).read_bytes()
    lines = [
        {"id": 1, "Text": "=1+1", "response": "two", "source": "web"},
        {"id": "r9", "request": {"text": "007", "user": 5}},
        {"text": " 退款\n"},
        {"text": "=1+1"},
        {"event": "heartbeat"},
        {"text": None},
        {"text": " "},
    ]
    ran = add(space, name, log(space, *lines))

    assert [ran.json[key] for key in ("ids", "duplicates", "skipped", "cases")] == [["8", "r9"], 2, 3, 5]
    assert "log.jsonl" in ran.err and "event" in ran.err
    assert ran.json["out"] == name.replace("v1", "v2") and Path(name).read_bytes() == before
    assert written(ran).sound()[:3] == read(Path(name)).sound()
    first, second = written(ran).cases[3:]
    assert (first.input, first.ground_truth) == ({"id": 8, "text": "=1+1"}, None)
    assert first.metadata == {"response": "two", "earlier_source": "web", "source": "log.jsonl:1"}
    assert second.input == {"id": "r9", "text": "007"}
    again = add(space, ran.json["out"], "log.jsonl")
    assert (again.code, again.json["out"], again.json["duplicates"]) == (0, None, 4)


def test_a_plan_says_which_columns_are_labels(space):
    space.sheet([["问题", "类别"], ["晚了", "物流"]])
    space.plan(
        "accuracy(类别)", dataset={"path": "cases.xlsx", "ground_truth": ["类别"]}, agent={"command": ["cat"]}
    )
    rows = [["线上日志"], [], ["时间", "问题", "类别"], ["9:00", "退钱", "退款"], ["9:01", "在吗", ""]]
    ran = add(space, "plan.md", space.sheet(rows, "log.xlsx"))
    cases = written(ran, ground_truth=("类别",)).cases
    assert [(case.id, case.input, case.ground_truth) for case in cases] == [
        ("2", {"问题": "晚了"}, {"类别": "物流"}),
        ("3", {"问题": "退钱"}, {"类别": "退款"}),
        ("4", {"问题": "在吗"}, None),
    ]


def test_a_log_with_other_names_is_refused_with_both(space):
    ran = add(space, space.cases(OLD), log(space, {"query": "late"}))
    assert ran.code == 2 and "(text)" in ran.err and "query" in ran.err
    assert not Path("cases.v2.xlsx").exists()


def test_a_run_gives_its_failed_rows_with_their_labels_and_answers(space):
    fresh = [{"id": n, "text": f"new {n}", "ground_truth": {"topic": t}} for n, t in enumerate("aab", 6)]
    space.cases(fresh)
    with ModelServer(lambda _: '{"topic": "a"}') as server:
        folder = space.run(plan=space.plan("accuracy(topic)", agent=model(server, "agent"))).json["folder"]
    for source in (folder, "plan.md", f"{folder}/results.jsonl"):
        case = written(add(space, space.cases(OLD, "old.xlsx"), source)).cases[3:]
        assert [(each.input, each.ground_truth) for each in case] == [
            ({"id": 8, "text": "new 8"}, {"topic": "b"})
        ]
        assert case[0].metadata["answer"] and case[0].metadata["errors"] == ["WRONG_CHOICE"]
        assert case[0].metadata["source"].endswith(", case 8")


def proposal(text, topic="refund", **more):
    return {"input": {"text": text}, "evidence": "It says so.", "ground_truth": {"topic": topic}, **more}


def generate(space, respond, *arguments, provider="compatible", first=lambda: None):
    space.cases(OLD)
    with ModelServer(lambda seen: respond(seen) if seen.model == "writer" else '{"topic": "x"}') as server:
        writer = model(server, "writer", provider, retries=0)
        plan = Path(space.plan("accuracy(topic)", agent=model(server, "agent"), assistant=writer))
        plan.write_text(plan.read_text() + "\n## Dataset\n| Cases | At least |\n|-|-|\n| tag: long | 4 |\n")
        first()
        ran = space.harness("dataset", "generate", "plan.md", "--json", *arguments)
    return ran, [seen for seen in server.requests if seen.model == "writer"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_generated_cases_are_aimed_tagged_and_marked(space, provider):
    numbers = itertools.count()

    def respond(_):
        tags = ["long", "Critical"]
        return json.dumps({"cases": [proposal(f"n{next(numbers)}", "Refund", tags=tags) for _ in range(3)]})

    ran, requests = generate(space, respond, "--count", 6, provider=provider, first=space.run)

    assert (ran.code, ran.json["kinds"]) == (0, {"normal": 2, "boundary": 2, "adversarial": 2})
    assert "4 more of: tag: long" in requests[0].user and "WRONG_CHOICE" in requests[0].user
    assert written(ran).sound()[:3] == read(Path("cases.xlsx")).sound()
    last = written(ran).cases[-1]
    assert (last.id, last.ground_truth, last.tags) == (
        "13",
        {"topic": "refund"},
        ("generated", "adversarial", "long"),
    )
    assert (last.unconfirmed_labels, last.evidence) == (["topic"], {"": "It says so."})


def test_cases_of_another_shape_are_rejected_with_the_cause(space):
    unfit = {
        "input.text is 5, where other cases have text": proposal(5),
        "which is none of": proposal("a", "weather"),
        "input is missing": {"ground_truth": {"topic": "refund"}},
        'no other case has the input "answer"': proposal("b") | {"input": {"text": "b", "answer": "refund"}},
    }
    reply = json.dumps({"cases": [*unfit.values(), proposal("late"), proposal("fit")]})
    ran, requests = generate(space, lambda _: reply)

    assert (ran.code, ran.json["added"], len(requests)) == (3, 1, 4)
    assert written(ran).cases[-1].input["text"] == "fit"
    assert all(
        cause in problem["message"] for cause, problem in zip(unfit, ran.json["problems"], strict=False)
    )
    assert ran.json["rejected"] == 16


def test_what_was_written_before_a_failed_call_is_kept(space):
    replies = iter([json.dumps({"cases": [proposal("one")]}), error(500)])
    ran, _ = generate(space, lambda _: next(replies))
    assert (ran.code, len(written(ran).cases)) == (3, 4) and "failed" in ran.json["stopped"]


def test_a_retired_case_is_not_run_and_a_known_failure_counts_apart(space):
    answers = [json.dumps({"a": a}) for a in (0, 0, 1, 1)]
    tags = [["retired"], ["known_failure"], ["Known failure"], []]
    space.cases([{"id": n, "ground_truth": {"a": 1}, "tags": t} for n, t in enumerate(tags)], answer=answers)
    ran = space.run(plan=space.plan("accuracy(a)", agent={"recorded": "answer"}))
    assert [row["id"] for row in ran.results] == ["1", "2", "3"]
    assert ran.value("accuracy(a)") == pytest.approx(2 / 3)
    assert ran.json["known_failures"] == {"failing": ["1"], "passing": ["2"]}
