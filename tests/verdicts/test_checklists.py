import json

import pytest

from tests.support.judging import FACT_CASES, FACTS, by_the_words, items_of, plan_of, said, verdict_requests
from tests.support.model_server import PROVIDERS
from tests.support.workspace import CLARITY

MEASURES = ("mean(facts_kept)", "rate(facts_kept)")
DIRECT = "---\nmode: direct\n---\n"


@pytest.mark.parametrize("wire", PROVIDERS)
@pytest.mark.parametrize(("ask", "calls"), [("", 2), ("Ask: each", 7)])
def test_a_rows_value_is_the_share_of_its_items_that_are_true(space, server, wire, ask, calls):
    plan_of(space, server, FACTS + ask, *MEASURES, wire=wire)
    ran = space.run()
    assert ran.value("mean(facts_kept)") == pytest.approx((2 / 3 + 1 / 4) / 2)
    assert (ran.value("rate(facts_kept)"), ran.metric("rate(facts_kept)")["n"]) == (0.5, 2)
    assert [row["status"] for row in ran.results] == ["passed", "failed", "passed", "passed"]
    assert ran.results[1]["verdict"]["facts_kept"] == [False, True, False, False]
    assert ran.results[1]["hits"] == {"facts_kept": ["blue", "wet", "低价"]}
    assert "低价" in ran.results[1]["why"][0] and "低价" in ran.file("report.md")
    assert len(verdict_requests(server)) == calls


@pytest.mark.parametrize("front", ["", DIRECT])
@pytest.mark.parametrize("ask", ["", "Ask: each"])
def test_a_row_without_items_is_still_judged_by_its_rubric(space, server, front, ask):
    plan_of(space, server, f"{front}{CLARITY}{FACTS}{ask}", "judge(clarity)", *MEASURES)
    ran = space.run()
    assert [metric["n"] for metric in ran.json["metrics"][-3:]] == [4, 2, 2]
    assert [row["score"] for row in ran.results] == pytest.approx([(0.75 + 2 / 3) / 2, 0.5, 0.75, 0.75])


@pytest.mark.parametrize("given", [[True] * 2, [True] * 4, True, [], ["yes", "no", "no"], [1, 0, 1]])
def test_any_other_list_than_a_boolean_for_each_item_is_unreadable(space, server, given):
    cases = [{"say": "x", "ground_truth": {"facts": ["a", "b", "c"]}}]
    plan_of(space, server, FACTS, *MEASURES, cases=cases, judge=lambda _: json.dumps({"facts_kept": given}))
    (row,) = space.run().results
    assert (row["status"], row["errors"], len(row["unreadable"])) == (
        "evaluator_error",
        ["UNREADABLE_VERDICT"],
        3,
    )


@pytest.mark.parametrize(
    ("prompt", "items"),
    [
        ("## Checklist: facts_kept\nIs it said?\n- red\n* [ ] big, too\n1. new", ["red", "big, too", "new"]),
        ("## 核对清单：facts_kept\n说到了吗？\n- 红\n- 大\n\n**及格**：５０％\n提问：一起", ["红", "大"]),
        ("## Checklist: facts_kept\nIs it so?\nItems: sentences(text)", ["It is red.", "它很大。"]),
        ("## Checklist: facts_kept\n- Items: `ground_truth.lines`\n- Pass: >= 0.5", ["a, b", "c"]),
        ("## Checklist: facts_kept\nItems: `ground_truth.spec`", ["size: 3", "colour: red"]),
    ],
)
def test_the_ways_to_give_items(space, server, prompt, items):
    truth = {"lines": "a, b\n\nc\n", "spec": {"size": 3, "colour": "red"}}
    plan_of(space, server, prompt, MEASURES[0], cases=[{"say": "It is red. 它很大。", "ground_truth": truth}])
    assert space.run().results[0]["verdict"]
    assert items_of(verdict_requests(server)[0]) == items


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ("## Checklist: before you grade\nDid you?\n- Read it.", "not one word"),
        ("## Checklist: tone\nGo through these.\n- Read it.", "asks no question"),
        ("## Checklist: tone\nIs it polite?", "no items"),
        ("## Checklist: tone\nIs it?\nItems: see the list above", "only prose"),
        ("## Checklist: tone\nIs it?\n- a\n- b\nPass: 1", "such as 80%"),
        ("## Checklist: tone\nIs it?\n- a\nAsk: the user first", "`each` or `together`"),
        ("## Checklist: clarity\nIs it?\n- a", "already taken"),
    ],
)
def test_what_does_not_parse_stays_prose_with_a_warning(space, server, section, cause):
    plan_of(space, server, f"{CLARITY}\n{section}", "judge(clarity)")
    ran = space.run()
    assert (ran.code, ran.value("judge(clarity)")) == (0, 4)
    assert "plan.md.prompt.md:8" in ran.err and cause in " ".join(ran.err.split())
    assert section in verdict_requests(server)[0].system


def test_a_run_of_the_first_release_keeps_its_reading_and_its_words(space, server, monkeypatch):
    prompt = f"{CLARITY}\n## Checklist: tone\nIs it polite?\n- Greets."
    plan_of(space, server, prompt, "judge(clarity)", judge=lambda _: '{"clarity": 4}')
    with monkeypatch.context() as patch:
        patch.setattr("harness.plan.source.EDITION", 1)
        space.run("--out", "old")
        space.harness("audit", "old")
    server.requests.clear()
    for command in (["resume"], ["report"], ["report", "--plan", "plan.md"]):
        assert space.harness(*command, "old", "--json").value("judge(clarity)") == 4
    assert space.harness("audit", "old", "--json").json["overall"]["tried"]
    assert server.requests == []


def test_requests_for_one_row_differ_only_in_their_last_lines(space, server):
    plan_of(space, server, f"{FACTS}Ask: each", *MEASURES)
    space.run("--limit", 1)
    assert len({(seen.system, said(seen).partition("<item>")[0]) for seen in verdict_requests(server)}) == 1
    assert not any(seen.tools for seen in server.requests)


def test_resume_asks_only_for_the_item_that_has_no_verdict(space, server):
    def judge(seen):
        return "Hm." if is_stuck and items_of(seen) == "wet" else by_the_words(seen)

    is_stuck = True
    plan_of(space, server, f"{FACTS}Ask: each", *MEASURES, judge=judge)
    assert space.run("--out", "run").json["rows"]["evaluator_error"] == 1
    is_stuck, server.requests = False, []
    assert space.harness("resume", "run", "--json").value("rate(facts_kept)") == 0.5
    assert list(map(items_of, server.requests)) == ["wet"]


def test_another_pass_needs_no_call_and_other_items_do(space, server):
    plan_of(space, server, FACTS, *MEASURES)
    space.run("--out", "run")
    plan_of(space, server, FACTS.replace("60%", "25%"), *MEASURES)
    assert space.harness("report", "run", "--plan", "plan.md", "--json").value("rate(facts_kept)") == 1
    plan_of(space, server, FACTS.replace("facts`", "facts[::-1]`"), *MEASURES)
    assert "--answers-from" in space.harness("report", "run", "--plan", "plan.md").err


def test_an_answer_of_too_many_sentences_costs_its_row_and_no_calls(space, server):
    prompt = "## Checklist: facts_kept\nIs it so?\nItems: `sentences(text)`\nAsk: each"
    cases = [{"say": " ".join(f"This is line {n}." for n in range(300))}, {"say": "One."}]
    plan_of(space, server, prompt, MEASURES[0], cases=cases)
    assert [row["errors"] for row in space.run().results] == [["TOO_MANY_ITEMS"], []]
    assert len(verdict_requests(server)) == 1


def test_items_that_no_case_has_are_refused_before_any_call(space, server):
    plan_of(space, server, FACTS.replace("facts`", "fact`"), *MEASURES)
    ran = space.run()
    assert (ran.code, server.requests) == (2, []) and "ground_truth.facts" in ran.err


def test_a_check_that_reads_a_checklist_does_not_apply_where_that_has_no_items(space, server):
    rule = "## Hard rules\n| Rule | Check |\n|-|-|\n| some | `any(verdict.facts_kept)` |\n\n"
    plan_of(space, server, rule + CLARITY + FACTS, "rate(some)")
    ran = space.run()
    assert (ran.value("rate(some)"), ran.metric("rate(some)")["n"]) == (1, 2)
    assert [row["status"] for row in ran.results[2:]] == ["passed", "passed"]


def test_a_recorded_verdict_is_not_needed_where_there_are_no_items(space):
    verdicts = ['{"facts_kept": [true, true, false]}', '{"facts_kept": []}', '{"facts_kept": null}']
    space.cases(FACT_CASES[:1] + FACT_CASES[2:], answer=["a"] * 3, verdict=verdicts)
    keys = {"agent": {"recorded": "answer"}, "evaluator": {"recorded": "verdict"}}
    ran = space.run(plan=space.plan("mean(facts_kept)", **keys, output={"format": "text"}, prompt=FACTS))
    assert (ran.code, ran.value("mean(facts_kept)")) == (0, pytest.approx(2 / 3))
