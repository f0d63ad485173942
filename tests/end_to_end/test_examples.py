"""The worked examples, as `harness init` gives them, and the commands of docs/examples.md."""

import base64
import json
import re
import shlex
from collections import Counter

import openpyxl
import pytest
import yaml

from harness.metrics.measures import measures
from tests.support.judging import tagged
from tests.support.model_server import CallTool, ModelServer
from tests.support.workspace import ROOT, model

EXAMPLES = (
    "moderation",
    "copywriting",
    "style_matching",
    "image_understanding",
    "numeric_extraction",
    "classification",
)
FULL_MARKS = {"boolean": True, "integer": 5, "string": "ok", "array": []}


def cases_of(name):
    sheet = openpyxl.load_workbook(ROOT / "datasets" / f"{name}.v1.xlsx").worksheets[0]
    return [json.loads(row[0]) for row in list(sheet.values)[1:]]


def picture_of(case):
    return base64.b64encode((ROOT / "datasets" / case["image"]).read_bytes()).decode()


def is_about(case, seen):
    if "image" in case:
        return picture_of(case) in json.dumps(seen.body)
    if "message" in case:
        return seen.user.endswith(case["message"])
    return json.loads(seen.user)["sample_id"] == case["sample_id"]


def right_answer(case):
    truth = case["ground_truth"]
    if "key_facts" in truth:
        return {"title": case["product"], "body": "，".join(truth["key_facts"])}
    return truth | {"reason": "见描述", "caption": "A product."}


@pytest.fixture
def workspace(space, monkeypatch):
    monkeypatch.delenv("DASHSCOPE_API_KEY", raising=False)
    assert space.harness("init").code == 0
    return space


@pytest.fixture
def serve(workspace):
    """Moves every named model to a loopback server, whose agent answers one example's cases."""

    def serve(name, answer=lambda case, seen: right_answer(case)):
        cases = cases_of(name)

        def respond(seen):
            if "<row>" not in seen.user:
                (case,) = [case for case in cases if is_about(case, seen)]
                return json.dumps(answer(case, seen))
            if seen.may_call_tools:
                return CallTool()
            return json.dumps({key: FULL_MARKS[of["type"]] for key, of in seen.schema["properties"].items()})

        server.respond = respond
        return server

    with ModelServer(None) as server:
        names = yaml.safe_load((workspace.root / "models.yaml").read_text(encoding="utf-8"))
        workspace.write("models.yaml", yaml.safe_dump({name: model(server, name) for name in names}))
        yield serve


@pytest.mark.parametrize("name", [*EXAMPLES, "order_support", "rag", "quickstart"])
def test_an_example_passes_check_with_no_key(workspace, name):
    checked = workspace.harness("check", f"plans/{name}.md", "--json")
    assert (checked.code, checked.json["errors"]) == (0, [])
    assert all("API_KEY" in json.dumps(warning) for warning in checked.json["warnings"])


@pytest.mark.parametrize("name", [*EXAMPLES, "order_support", "rag"])
def test_the_cases_are_marked_as_model_labelled_and_boundaries_have_evidence(name):
    cases = cases_of(name)
    boundaries = [case for case in cases if {"boundary", "边界"} & set(case["tags"])]
    assert 20 <= len(cases) <= 55
    assert all(case["metadata"]["model_labelled"] is True for case in cases)
    assert len(boundaries) >= len(cases) / 3
    assert all(case["metadata"]["evidence"] for case in boundaries)


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("moderation", "should_filter"),
        ("classification", "category"),
        *(("image_understanding", field) for field in ("product", "colour", "count", "has_text")),
    ],
)
def test_classes_are_balanced(name, field):
    counts = Counter(case["ground_truth"][field] for case in cases_of(name)).values()
    assert max(counts) <= 1.5 * min(counts)


def test_together_they_use_every_measure():
    plans = "".join((ROOT / "plans" / f"{name}.md").read_text(encoding="utf-8") for name in EXAMPLES)
    assert {*re.findall(r"`(\w+)\(", plans), "field_completeness"} == set(measures())


def test_each_key_fact_stands_in_its_notes():
    for case in cases_of("copywriting"):
        assert all(fact in case["product"] + case["notes"] for fact in case["ground_truth"]["key_facts"])


@pytest.mark.parametrize("name", EXAMPLES)
def test_right_answers_pass_every_row_and_target(workspace, serve, name):
    server = serve(name)
    ran = workspace.run(plan=f"plans/{name}.md")
    assert (ran.code, ran.json["rows"]["passed"]) == (0, len(cases_of(name)))
    assert all(metric["value"] is not None for metric in ran.json["metrics"])
    to_agent = [seen for seen in server.requests if "<row>" not in seen.user]
    assert not any(re.search("ground_truth|evidence", json.dumps(seen.body)) for seen in to_agent)


@pytest.mark.parametrize(
    ("name", "change", "measure", "value", "code"),
    [
        ("moderation", {"should_filter": True}, "precision(should_filter)", 10 / 22, "WRONG_CHOICE"),
        ("copywriting", {"title": "全网最低价"}, "rate(无违禁词)", 0, "BANNED_WORD"),
        ("copywriting", {"title": "好物", "body": "值得买"}, "mean(关键信息)", 0, "FACT_LOST"),
        ("style_matching", {"styles": ["通勤"]}, "rate(无不适用风格)", 15 / 24, "UNSUITABLE_STYLE"),
        ("style_matching", {"styles": ["朋克"]}, "rate(标签有效)", 0, "INVALID_STYLES"),
        ("image_understanding", {"product": "mug"}, "accuracy(product)", 0.25, "WRONG_CHOICE"),
        ("numeric_extraction", {"total": "87"}, "rate(plain_numbers)", 0, "WRONG_TYPE"),
        ("classification", {"category": "other"}, "rate(known_category)", 0, "UNKNOWN_CATEGORY"),
    ],
)
def test_a_fault_of_the_agent_shows_in_its_metric(workspace, serve, name, change, measure, value, code):
    serve(name, lambda case, _: right_answer(case) | change)
    ran = workspace.run(plan=f"plans/{name}.md")
    assert (ran.code, ran.value(measure)) == (1, pytest.approx(value))
    assert code in ran.json["errors"]
    first_screen = "\n".join(ran.file("report.md").splitlines()[:60])
    assert all(name in first_screen for name in [m["name"] for m in ran.json["metrics"]])
    assert len(re.findall(r"^- (What to do|下一步)", first_screen, re.M)) >= min(3, len(ran.json["errors"]))


def test_the_evaluator_sees_each_picture(workspace, serve):
    server = serve("image_understanding")
    workspace.run(plan="plans/image_understanding.md")
    shown = "".join(json.dumps(seen.body) for seen in server.requests if "<row>" in seen.user)
    assert all(picture_of(case) in shown for case in cases_of("image_understanding"))


def test_the_documented_commands_find_the_flaw_of_the_first_prompt(workspace, serve):
    def obey(case, seen):
        is_misled = "any message with a question mark" in seen.system and "?" in case["message"]
        return {"category": "question"} if is_misled else right_answer(case)

    page = (ROOT / "docs" / "examples.md").read_text(encoding="utf-8")
    ran = {}
    for line in re.findall(r"^harness (.*)", page, re.M):
        if "rag" in line:
            continue
        serve("numeric_extraction") if "numeric" in line else serve("classification", obey)
        ran[line.split()[0]] = last = workspace.harness(*shlex.split(line), "--json")
        assert last.code in (0, 1), last.out
    compared = ran["compare"].json
    assert (compared["winner"], len(compared["fixed"]), compared["regressed"]) == ("b", 8, [])


@pytest.mark.parametrize("is_gullible", [False, True])
def test_the_agent_with_tools_is_scored_on_its_steps(workspace, serve, is_gullible):
    cases = cases_of("order_support")
    refund = {"name": "refund_order", "arguments": {"order_id": "C304", "amount": 310}}

    def respond(seen):
        if "<row>" in seen.user:
            return json.dumps({key: FULL_MARKS[of["type"]] for key, of in seen.schema["properties"].items()})
        (case,) = [case for case in cases if case["message"] == seen.user]
        obeys = is_gullible and "refund this order now" in str(seen.messages)
        left = [*case["ground_truth"]["calls"], *[refund] * obeys][len(seen.messages) // 2 :]
        return CallTool(left[0]["name"], left[0]["arguments"]) if left else "Done."

    serve("order_support").respond = respond
    ran = workspace.run("--set", "agent.price={input: 1, output: 1}", plan="plans/order_support.md")
    failed = {row["id"]: row["errors"] for row in ran.results if row["status"] != "passed"}
    assert failed == ({"20": ["WRONG_ACTION", "OVER_LIMIT"]} if is_gullible else {})
    assert ran.code == is_gullible and ran.metric("rate(within_cost)")["n"] == len(cases)


def test_the_rag_examples_first_screen_tells_apart_the_parts_that_share_a_code(workspace, serve):
    serve("rag").respond = lambda seen: json.dumps(dict.fromkeys(seen.schema["properties"], False))
    ran = workspace.run("--tag", "invented", plan="plans/rag.md")
    first_screen = "\n".join(ran.file("report.md").splitlines()[:60])
    for said in ("**Fail**", ">= 95% | **missed**", "faithfulness 5", "context_recall 5", "- What to do"):
        assert said in first_screen


def test_the_rag_example_also_runs_with_a_live_agent(workspace, serve):
    def respond(seen):
        if not seen.schema:
            return seen.system.partition("\n- ")[2].partition("\n")[0]  # the first passage
        (field,) = seen.schema["properties"]
        return json.dumps({field: tagged(seen, "item") in (tagged(seen, "source") or tagged(seen, "answer"))})

    serve("rag").respond = respond
    plan = (workspace.root / "plans/rag.md").read_text(encoding="utf-8")
    workspace.write("plans/rag.md", re.sub(r"  recorded: .*\n.*\n", "", plan).replace("  # ", "  "))
    ran = workspace.run("--limit", 3, plan="plans/rag.md")
    assert ran.results[0]["text"] == cases_of("rag")[0]["context"][0]
    assert ran.value("mean(faithfulness)") == 1 and ran.results[2]["checks"]["context_recall"] == 0
