import json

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
