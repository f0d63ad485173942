import json
from collections import Counter

import openpyxl
import pytest

from tests.support.model_server import ModelServer
from tests.support.workspace import CLARITY, agent_and_judge, model, public_data


def run_with(
    space, out, wrong=(), *, ids=range(50), critical=(), target="", unanswered=(), edited=(), extra=()
):
    cases = [
        {
            "sample_id": n,
            "q": f"{n}{'!' * (n in edited)}",
            "tags": ["critical"] * (n in critical),
            "ground_truth": {"a": 1},
        }
        for n in ids
    ]
    space.cases(
        cases, answer=["" if n in unanswered else json.dumps({"a": int(n not in wrong)}) for n in ids]
    )
    space.plan(f"accuracy(a) | {target}", agent={"recorded": "answer"})
    return space.run(*(("--out", out) if out else ()), *extra)


def compare(space):
    return space.harness("compare", "a", "b", "--json")


def test_pandalm_judges_are_paired_by_id(space):
    rows = public_data("published/pandalm.jsonl")
    for out, judge, ordered in (("a", "gpt35", rows), ("b", "pandalm7b", rows[::-1])):
        cases = [{"id": row["id"], "ground_truth": {"winner": row["gold"]}} for row in ordered]
        space.cases(cases, **{judge: [json.dumps({"winner": row[judge]}) for row in ordered]})
        space.run("--out", out, plan=space.plan("accuracy(winner)", agent={"recorded": judge}))
    found = compare(space)
    assert (found.code, found.json["winner"], found.json["causes"]) == (1, "a", ["significant"])
    assert (found.json["rows"]["wins"], found.json["rows"]["losses"]) == (111, 154)
    assert round(found.metric("accuracy(winner)")["p"], 6) == 0.009747


@pytest.mark.parametrize(
    ("critical", "code", "causes"), [((), 0, []), ((1,), 0, []), ((11,), 1, ["critical"])]
)
def test_three_failures_against_two_others(space, critical, code, causes):
    run_with(space, "a", (1, 2, 3), critical=critical)
    run_with(space, "b", (10, 11), critical=critical)
    found = compare(space)
    assert (found.code, found.json["winner"], found.json["causes"]) == (code, "none", causes)
    assert (found.json["regressed"], found.json["fixed"]) == (["10", "11"], ["1", "2", "3"])
    assert "could have shown" in (space.root / "b/comparison.md").read_text(encoding="utf-8")


def test_a_lost_target_is_marked_when_within_noise(space):
    run_with(space, "a", range(5), target=">= 90%")
    run_with(space, "b", range(6), target=">= 90%")
    found = space.harness("compare", "a", "b")
    assert found.code == 1 and "within noise" in found.out
    assert compare(space).json["causes"] == ["target"]


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"ids": range(50, 60)}, "nothing_shared"),
        ({"ids": range(1, 50)}, "critical_absent"),
        ({"edited": (0,)}, "critical_changed"),
        ({"unanswered": (5,)}, "b_incomplete"),
        ({"unanswered": (0,), "extra": ("--set", "max_unmeasured=10%")}, "critical_unmeasured"),
    ],
)
def test_the_gate_never_passes_what_it_cannot_see(space, change, kind):
    run_with(space, "a", critical=(0,))
    run_with(space, "b", critical=(0,), **change)
    found = compare(space)
    assert (found.code, found.json["incomplete"][0]["kind"]) == (3, kind)


def test_changed_cases_are_listed_and_left_out(space):
    run_with(space, "a", ids=range(10))
    run_with(space, "b", (3,), ids=range(1, 11), edited=(3,))
    found = compare(space).json
    assert [found[key] for key in ("changed", "only_a", "only_b", "regressed")] == [["3"], ["0"], ["10"], []]
    assert found["rows"]["shared"] == 8


def test_it_says_what_differs_and_scores_both_under_the_new_plan(space):
    rule = "## Hard rules\n| Rule | Check |\n|-|-|\n| short | `len(text) < 5` |\n\n"
    tone = "## Rubric: tone\n- 2: Warm.\n- 1: Cold.\n"
    space.cases([{"n": n} for n in range(4)])
    with ModelServer(agent_and_judge(lambda _: "{}", lambda seen: json.dumps(reply))) as server:
        keys = {"agent": model(server, "agent", prompt="agent.md"), "evaluator": model(server, "judge")}
        space.write("agent.md", "Be brief.")
        reply = {"clarity": 3}
        space.run("--out", "a", plan=space.plan("judge(clarity)", prompt=CLARITY, **keys))
        space.write("agent.md", "Be kind.")
        reply = {"clarity": 4, "tone": 2}
        space.run(
            "--out",
            "b",
            plan=space.plan(
                "judge(clarity)", "judge(tone)", "rate(short)", prompt=rule + CLARITY + tone, **keys
            ),
        )
    found = compare(space)
    assert [found.metric(m)["a"] for m in ("judge(clarity)", "judge(tone)", "rate(short)")] == [3, None, 1]
    assert found.json["evaluator_changed"]
    assert "-Be brief.\n+Be kind." in found.json["differences"][0]["diff"]


def test_baseline_history_and_show_take_a_plan_for_its_latest_run(space):
    run_with(space, None)
    worse = run_with(space, None, range(12), extra=("--baseline", "plan.md"))
    assert (worse.code, worse.json["outcome"], worse.json["comparison"]["winner"]) == (1, "pass", "a")
    assert [run["pass_rate"] for run in space.harness("history", "plan.md", "--json").json["runs"]] == [
        1,
        0.76,
    ]
    assert "76%" in space.harness("history").out
    assert "76%" in space.harness("history", "plan.md").out
    assert [row["id"] for row in space.harness("show", "plan.md", "--json").json["rows"]] == list(
        map(str, range(12))
    )
    assert "WRONG_CHOICE" in space.harness("show", "plan.md").out
    assert '{"a": 0}' in space.harness("show", "plan.md", "3").out
    assert space.harness("show", "plan.md", "nobody").code == 2


def said(space, name="comparison.md"):
    return (space.root / "b" / name).read_text(encoding="utf-8")


def kinds(found):
    return [obstacle["kind"] for obstacle in found["incomplete"]]


def test_an_incomplete_baseline_is_no_pass_and_its_lost_cases_are_named(space):
    run_with(space, "a", ids=range(40), unanswered=range(10, 40), target=">= 90%")
    run_with(space, "b", range(20, 40), ids=range(40), target=">= 90%")
    found = compare(space)
    assert (found.code, kinds(found.json)[0]) == (3, "a_incomplete")
    assert (found.json["unmeasured_a"], found.json["unmeasured_b"]) == (list(map(str, range(10, 40))), [])
    assert (found.json["rows"]["compared"], found.json["rows"]["left_out"]) == (10, 30)
    accuracy = found.metric("accuracy(a)")
    assert [accuracy[key] for key in ("b", "met_b", "own_b", "own_met_b")] == [1, True, 0.5, False]
    printed = " ".join(space.harness("compare", "a", "b").out.split())
    for text in (said(space), said(space, "comparison.html"), printed):
        assert "30 of 40 cases were left out" in text and "whole run: 50%, missed" in text
        assert "No regression" not in text


def test_unmeasured_cases_that_the_plan_allows_are_named_on_either_side(space):
    allowed = ("--set", "max_unmeasured=10%")
    run_with(space, "a", unanswered=(1, 2), extra=allowed)
    run_with(space, "b", unanswered=(2, 3), extra=allowed)
    found = compare(space)
    assert (found.code, found.json["unmeasured_a"], found.json["unmeasured_b"]) == (0, ["1", "2"], ["2", "3"])
    assert "No regression in 47 of 50 cases" in said(space)


@pytest.mark.parametrize(
    ("ids", "code"), [(range(29, 59), 3), (range(1), 3), (range(20, 50), 3), (range(10), 0), (range(90), 0)]
)
def test_runs_that_have_few_cases_in_common_do_not_pass_but_a_subset_does(space, ids, code):
    run_with(space, "a", ids=range(30))
    run_with(space, "b", ids=ids)
    found = compare(space)
    assert (found.code, kinds(found.json)) == (code, ["few_compared"] * bool(code))
    assert "cases were left out" in said(space)


def test_a_significant_loss_by_rows_is_a_regression_though_no_metric_covers_it(space):
    rule = "## Hard rules\n| Rule | Check |\n|-|-|\n| short | `len(text) < 9` |\n"
    for out, broken in (("a", 0), ("b", 25)):
        space.cases(
            [{"id": n} for n in range(50)], answer=["Far too long."] * broken + ["Hi"] * (50 - broken)
        )
        space.plan(prompt=rule, agent={"recorded": "answer"}, output={"format": "text"})
        space.run("--out", out)
    found = compare(space)
    assert (found.code, found.json["winner"], found.json["causes"]) == (1, "a", ["significant"])
    assert found.json["regression_p"] < 0.0001 and "B loses more cases" in said(space)


def test_every_repeat_counts_and_their_number_is_a_difference(space):
    asked = Counter()

    def respond(seen):
        asked[n := json.loads(seen.user)["n"]] += 1
        return json.dumps({"a": int(n >= 10 or asked[n] <= 2)})  # right in A, and in B's first repeat

    space.cases([{"id": n, "n": n, "ground_truth": {"a": 1}} for n in range(40)])
    with ModelServer(respond) as server:
        space.plan("accuracy(a)", agent=model(server, "agent"), concurrency=1)
        space.run("--out", "a")
        space.run("--out", "b", "--repeats", 3)
    found = compare(space)
    accuracy = found.metric("accuracy(a)")
    assert (found.code, found.json["winner"], found.json["rows"]["losses"]) == (1, "a", 10)
    assert found.json["regressed"] == list(map(str, range(10)))
    assert accuracy["high"] < 0 and accuracy["p"] < 0.01
    assert [(d["what"], d["a"], d["b"]) for d in found.json["differences"]] == [("repeats", "1", "3")]


def test_a_changed_target_or_pass_score_is_a_difference(space):
    run_with(space, "a", target=">= 90%")
    run_with(space, "b", target=">= 50%", extra=("--set", "pass_score=0.5"))
    assert [(d["what"], d["a"], d["b"]) for d in compare(space).json["differences"]] == [
        ("target", "accuracy(a) >= 90%", "accuracy(a) >= 50%"),
        ("scoring", "-", "pass_score 0.5"),
    ]


@pytest.fixture
def reusing(space):
    """Has made the run `base`, and runs its plan on another run's answers, with some keys changed."""
    space.cases([{"id": n, "ground_truth": {"a": 1}} for n in range(3)])
    space.write("brief.md", "Be brief.")
    space.write("kind.md", "Be kind.")
    with ModelServer(lambda seen: '{"a": 1}') as server:
        agent = model(server, "agent", prompt="brief.md", params={"extra_body": {"token": "typed-secret"}})

        def run(out, source, *arguments, language="en", **keys):
            space.plan("accuracy(a)", agent=agent | keys, language=language)
            return space.run("--out", out, "--answers-from", source, *arguments)

        space.run("--out", "base", plan=space.plan("accuracy(a)", agent=agent))
        yield run


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"prompt": "kind.md"}, 3),
        ({"model": "compatible/other"}, 3),
        ({"params": {"temperature": 1}}, 3),
        ({"user": "Say {{ id }}"}, 3),
        ({"tools": [{"name": "look", "description": "Looks.", "result": "x"}]}, 3),
        ({}, 0),
        ({"base_url": "http://127.0.0.1:9/v1", "api_key_env": "OTHER_KEY", "timeout": 5}, 0),
    ],
)
def test_a_gate_on_another_agents_answers_cannot_tell(space, reusing, keys, code):
    ran = reusing("b", "base", "--baseline", "base", **keys)
    assert (ran.code, kinds(ran.json["comparison"])) == (code, ["b_other_agent"] * bool(code))
    assert ("other_agents" in ran.json) == bool(code)
    assert kinds(space.harness("compare", "b", "base", "--json").json) == ["a_other_agent"] * bool(code)


@pytest.mark.parametrize(("language", "warning"), [("en", "did not give"), ("zh", "并非出自")])
def test_every_output_says_who_really_answered(space, reusing, language, warning):
    ran = reusing("b", "base", "--baseline", "base", prompt="kind.md", language=language)
    old = json.loads((space.root / "base/summary.json").read_bytes())["provenance"]["agent"]["prompt_hash"]
    assert [(each["prompt_hash"], each["differs"]) for each in ran.json["other_agents"]] == [
        (old, ["prompt"])
    ]
    top_of_sheet = list(openpyxl.load_workbook(space.root / "b/results.xlsx").worksheets[0].values)[:4]
    files = ("summary.json", "report.html", "junit.xml", "comparison.md", "comparison.html")
    top_of_report = ran.file("report.md").partition("\n## ")[0]
    for text in (*map(ran.file, files), top_of_report, str(top_of_sheet), space.harness("report", "b").out):
        assert warning in text and old[:8] in text


def test_who_answered_is_known_through_a_chain_of_reuses(reusing):
    reusing("b", "base", prompt="kind.md")
    assert reusing("c", "b", "--baseline", "base", prompt="kind.md").code == 3
    assert reusing("d", "c", "--baseline", "base").code == 0


def test_answers_that_a_resume_added_are_the_plans_own_agents(space, reusing):
    reusing("b", "base", "--repeats", 2, prompt="kind.md")
    space.harness("resume", "b")
    assert reusing("c", "b", "--repeats", 2).json["other_agents"][0]["differs"] == ["prompt"]
    assert "other_agents" not in reusing("d", "b").json
