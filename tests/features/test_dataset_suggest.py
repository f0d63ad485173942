import json
import signal
import sys
import threading
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment

from tests.support.datasets import read
from tests.support.model_server import PROVIDERS, Hang, ModelServer, error
from tests.support.workspace import model

LABELLED = [
    {"id": 1, "text": "late", "ground_truth": {"topic": "delivery", "urgent": True}},
    {"id": 2, "text": "money", "ground_truth": {"topic": "refund", "urgent": False}},
]


def says(**labels):
    return json.dumps({"reason": "It says so.", "labels": labels})


def case_of(seen):
    return json.loads(seen.user.partition("<case>")[2].partition("</case>")[0])


def plan(space, server, *metrics, provider="compatible", **keys):
    keys.setdefault("agent", model(server, "agent"))
    assistant = model(server, "labeller", provider, retries=0)
    return space.plan(*(metrics or ["accuracy(topic)"]), assistant=assistant, **keys)


def suggest(space, respond, *metrics, arguments=(), **keys):
    with ModelServer(respond) as server:
        ran = space.harness("dataset", "suggest", plan(space, server, *metrics, **keys), "--json", *arguments)
    return ran, server.requests


def written(ran, **keys):
    return read(Path(ran.json["out"]), **keys)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_only_missing_labels_are_filled_and_marked_with_their_reason(space, provider):
    half = {"id": 3, "text": "box", "ground_truth": {"urgent": False}, "metadata": {"evidence": "No date."}}
    before = Path(space.cases([*LABELLED, half], "posts.v1.xlsx", owner="ABC")).read_bytes()
    metrics = ("accuracy(topic)", "recall(urgent)")
    reply = says(topic="Delivery", urgent=True)
    ran, (seen,) = suggest(space, lambda _: reply, *metrics, dataset="posts.v1.xlsx", provider=provider)
    assert (ran.code, ran.json["out"], ran.json["suggested"]) == (0, "posts.v2.xlsx", 1)
    assert '"topic": {"type": "string", "enum": ["delivery", "refund"]}' in seen.user
    assert written(ran).sound()[:2] == read(Path("posts.v1.xlsx")).sound()[:2]
    filled = written(ran).cases[2]
    assert filled.ground_truth == {"urgent": False, "topic": "delivery"}
    assert filled.metadata == {"evidence": "No date.\nIt says so.", "model_labelled": ["topic"], "owner": "C"}
    assert Path("posts.v1.xlsx").read_bytes() == before


def test_a_sheet_that_is_being_labelled_keeps_its_colours_and_comments(space):
    space.harness("dataset", "unpack", space.cases([*LABELLED, {"id": 3, "text": "box"}]), "flat.xlsx")
    book = openpyxl.load_workbook("flat.xlsx")
    book.active["B4"].comment = Comment("Which box?", "Ann")
    book.save("flat.xlsx")
    ran, _ = suggest(space, lambda _: says(topic="refund"), dataset="flat.xlsx")
    assert written(ran).cases[2].unconfirmed_labels == ["topic"]
    sheet = openpyxl.load_workbook(ran.json["out"]).active
    assert (sheet["C4"].value, sheet["B4"].comment.text) == ("refund", "Which box?")
    assert sheet["C4"].fill.fgColor.rgb == sheet["C2"].fill.fgColor.rgb


def test_a_person_confirms_a_label_by_clearing_its_mark(space):
    space.sheet([["id", "text", "ground_truth.topic"], [1, "a", ""]], "cases.csv")
    ran, _ = suggest(space, lambda _: says(topic="refund"), dataset="cases.csv")
    lint = ("dataset", "lint", "plan.md", "--json", "--set", "dataset=cases.v2.csv")
    assert space.harness(*lint).json["unconfirmed_labels"] == [{"field": "topic", "ids": ["1"]}]
    sheet = Path(ran.json["out"])
    sheet.write_bytes(sheet.read_bytes().replace(b'"[""topic""]"', b""))
    assert space.harness(*lint).json["unconfirmed_labels"] == []
    assert written(ran).sound("ground_truth") == [{"topic": "refund"}]


def test_a_wrong_class_or_type_is_sent_back_and_never_written(space):
    space.cases([*LABELLED, *({"id": n, "text": "?"} for n in (3, 4, 5))])

    def respond(seen):
        if case_of(seen)["id"] == 3:
            is_told = 'none of ["delivery", "refund"]' in seen.last
            return says(topic="refund" if is_told else "billing", urgent="true")
        return (
            says(topic="refund", urgent="maybe")
            if case_of(seen)["id"] == 4
            else says(topic=None, urgent=False)
        )

    ran, _ = suggest(space, respond, "accuracy(topic)", "recall(urgent)")
    assert (ran.code, ran.json["missing"], ran.json["suggested"]) == (3, 6, 3)
    assert written(ran).sound("ground_truth")[2:] == [
        {"topic": "refund", "urgent": True},
        None,
        {"urgent": False},
    ]
    assert [problem["where"][-2:] for problem in ran.json["problems"]] == ["A5", "A6"]


def test_numbers_sets_and_lists_of_objects_are_proposed_in_their_own_shape(space):
    truth = {"a": {"score": 71}, "flags": ["ad", "spam"], "items": [{"id": "x", "ok": True}], "grade": 1}
    cases = [{"id": 1, "q": "a", "ground_truth": truth}, {"id": 2, "q": "b", "ground_truth": {"grade": 2}}]
    space.write("cases.jsonl", "\n".join(map(json.dumps, [*cases, {"id": 3, "q": "c"}])))
    reply = says(**{"a.score": "64.0", "flags": ["ad"], "items": [{"id": "y", "ok": False}], "grade": "2"})
    metrics = ("mae(a.score)", "f1(flags)", "accuracy(items[id].ok)", "kappa(grade)")
    ran, _ = suggest(space, lambda _: f"```json\n{reply}\n```", *metrics, dataset="cases.jsonl")
    expected = {"a": {"score": 64}, "flags": ["ad"], "items": [{"id": "y", "ok": False}], "grade": 2}
    assert (ran.json["out"], written(ran).cases[2].ground_truth) == ("cases.v2.jsonl", expected)


def test_the_new_file_serves_the_same_plan_and_the_model_sees_no_recorded_answer(space):
    space.sheet(
        [["id", "q", "topic", "answer"], [1, "a", "x", '{"topic":"x"}'], [2, "b", "", '{"topic":"zzz"}']]
    )
    keys = {"dataset": {"path": "cases.xlsx", "ground_truth": ["topic"]}, "agent": {"recorded": "answer"}}
    _, (seen,) = suggest(space, lambda _: says(topic="y"), **keys)
    assert "zzz" not in json.dumps(seen.body)
    run = space.run("--set", "dataset=cases.v2.xlsx")
    assert [(row["text"], row["status"]) for row in run.results] == [
        ('{"topic":"x"}', "passed"),
        ('{"topic":"zzz"}', "failed"),
    ]


def test_a_bare_ground_truth_column_stays_bare(space):
    space.sheet([["id", "q", "ground_truth"], [1, "a", "x"], [2, "b", ""]])
    ran, _ = suggest(space, lambda _: says(topic="y"))
    assert written(ran).sound("ground_truth") == ["x", "y"]


def test_the_model_sees_the_cases_images(space):
    Path("a.gif").write_bytes(b"GIF89a")
    space.cases([{"id": 1, "photo": "a.gif"}])
    _, (seen,) = suggest(
        space, lambda _: says(topic="cat"), dataset={"path": "cases.xlsx", "images": ["photo"]}
    )
    assert "data:image/gif;base64,R0lGODlh" in json.dumps(seen.body)


def test_with_nothing_missing_or_a_taken_out_nothing_is_called(space):
    space.cases(LABELLED)
    ran, requests = suggest(space, lambda _: "")
    assert (ran.code, ran.json["out"], requests) == (0, None, [])
    space.cases([{"id": 1, "q": "a"}])
    ran, requests = suggest(space, lambda _: "", arguments=["--out", "cases.xlsx"])
    assert (ran.code, requests) == (2, [])


def test_a_stop_keeps_what_was_proposed(space):
    space.cases([{"id": n, "q": "a"} for n in range(4)])
    replies = iter([says(topic="x"), says(topic="y")])
    ran, _ = suggest(space, lambda _: next(replies, error(401, "bad key")), concurrency=1)
    assert (ran.code, bool(ran.json["stopped"])) == (3, True)
    assert written(ran).sound("ground_truth") == [{"topic": "x"}, {"topic": "y"}, None, None]


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGINT to send")
def test_ctrl_c_keeps_what_was_proposed(space):
    space.cases([{"id": n, "q": "a"} for n in range(3)])
    is_waiting = threading.Event()

    def respond(seen):
        return is_waiting.set() or Hang() if case_of(seen)["id"] else says(topic="x")

    with ModelServer(respond) as server:
        process = space.start("dataset", "suggest", plan(space, server, concurrency=1))
        assert is_waiting.wait(60)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=60)
    assert (process.returncode, "proposed 1 of 3" in out) == (3, True)
    assert read(Path("cases.v2.xlsx")).sound("ground_truth") == [{"topic": "x"}, None, None]


def test_proposals_that_a_workbook_cannot_hold_are_not_lost(space):
    space.write("cases.jsonl", json.dumps({"id": 1, "q": "a" * 40_000}))
    ran, _ = suggest(space, lambda _: says(topic="x"), dataset="cases.jsonl", arguments=["--out", "new.xlsx"])
    assert (ran.json["out"], written(ran).sound("ground_truth")) == ("cases.v2.jsonl", [{"topic": "x"}])


@pytest.mark.parametrize("out", ["new.csv", "new.jsonl"])
def test_the_reason_joins_metadata_of_any_shape(space, out):
    cases = [{"id": 1, "metadata": "forum"}, {"id": 2, "metadata": {"evidence": {"a": "Why."}}}, {"id": 3}]
    space.cases(cases, metadata=["", "", '{"evidence": "Old.", "model_labelled": "a"}'])
    ran, _ = suggest(space, lambda _: says(topic="x"), arguments=["--out", out])
    assert written(ran).sound("metadata") == [
        {"metadata": "forum", "evidence": "It says so.", "model_labelled": ["topic"]},
        {"evidence": {"a": "Why.", "topic": "It says so."}, "model_labelled": ["topic"]},
        {"evidence": "Old.\nIt says so.", "model_labelled": ["a", "topic"]},
    ]
