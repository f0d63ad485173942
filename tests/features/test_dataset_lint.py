import json
import random
import re
from pathlib import Path

import pytest
from scipy.stats import binomtest

from harness.core.case import Case
from harness.features.curate import duplicates
from tests.support.workspace import CLARITY, ROOT, Workspace

AGENT = {"model": "compatible/agent", "base_url": "http://127.0.0.1:9/v1"}
TABLE = "## Dataset\n| Cases | At least |\n|-|-|\n"


@pytest.fixture
def space(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workspace(tmp_path)


def lint(space, *metrics, section="", **keys):
    plan = Path(space.plan(*metrics, **{"agent": AGENT, **keys}))
    plan.write_text(f"{plan.read_text(encoding='utf-8')}\n{section}", encoding="utf-8")
    return space.harness("dataset", "lint", plan, "--json")


def labelled(space, field, values, **columns):
    space.cases([{"id": n, "q": n, "ground_truth": {field: v}} for n, v in enumerate(values, 1)], **columns)


def test_a_missed_requirement_exits_1_and_says_how_many_to_add(space):
    labelled(space, "spam", [True, "TRUE", False, False, None], tags=["edge", "Edge, long", "", "", ""])
    rows = "| all | 5 |\n| tag: edge | 2 |\n| `spam = true` | 3 |\n| spam = false | 40% |\n| tag: lng | 1 |"
    ran = lint(space, "recall(spam)", section=TABLE + rows)
    found = [(each["found"], each["met"]) for each in ran.json["requirements"]]
    assert (ran.code, found) == (1, [(5, True), (2, True), (2, False), (2, True), (0, False)])
    assert 'no case has the tag "lng". Did you mean "long"?' in ran.err
    assert ran.json["balance"][0]["counts"] == {"true": 2, "false": 2}
    assert ran.json["missing_labels"] == [{"field": "spam", "ids": ["5"]}]
    said = space.harness("dataset", "lint", "plan.md").out
    assert "MISSED  spam = true: 2, of at least 3. Add 1." in said
    assert "2   50%  true" in said


def test_requirements_may_be_in_chinese(space):
    labelled(space, "类别", ["退款", "物流"], tags=["边界", ""])
    section = (
        "## 评测集\n| 用例 | 至少 |\n|-|-|\n| 全部 | ２ 条 |\n| 标签：边界 | ≥ 1 |\n| 类别＝“退款” | 1 |"
    )
    ran = lint(space, "accuracy(类别)", section=section)
    assert (ran.code, [each["found"] for each in ran.json["requirements"]]) == (0, [2, 1, 1])


def test_prose_and_other_tables_are_no_requirements_but_a_bad_row_is_a_fault(space):
    labelled(space, "x", [1])
    ran = lint(space, section="## Dataset\nFrom March.\n\n| Cases | Source |\n|-|-|\n| all | logs |")
    assert (ran.code, ran.json["requirements"]) == (0, [])
    ran = lint(space, section=TABLE + "| hard ones | 3 |\n| all | many |")
    assert (ran.code, len(ran.json["errors"])) == (2, 2)
    assert re.search(r'plan.md:\d+: "hard ones" names no cases', space.harness("check", "plan.md").err)


def test_scores_are_counted_by_band(space):
    labelled(space, "score", [10, 60, 79.5])
    (bands,) = lint(space, "band_agreement(score, [60, 80])").json["balance"]
    assert bands["counts"] == {"< 60": 1, "60 to < 80": 2, ">= 80": 0}


@pytest.mark.parametrize(
    ("classes", "prompt", "uncovered"),
    [
        (["refund", "delivery"], "The topic is one of refund, delivery, or billing.", ["billing"]),
        (["refund"], 'Reply {"topic": "refund|billing", "why": "..."}', ["billing"]),
        (["refund"], 'Reply {"topic": "refund", "why": "money"}', []),
        ([1, 2], "Give topic: 1, 2, 3, then stop.", ["3"]),
        (["refund"], '"topic": "refund" or "lost card"', ["lost card"]),
        (
            ["refund", "delivery"],
            "Topics:\n- `refund`: money\n- `delivery`: late\n- `other`: else",
            ["other"],
        ),
        (["a", "b"], "| Class | Use |\n|---|---|\n| a | x |\n| b | y |\n| c | z |", ["c"]),
        (["退款", "物流"], "请把留言分为退款、物流、发票或其他。", ["发票", "其他"]),
        (["refund", "delivery"], "Be brief, kind or silent. Give topic, reason, score.\n- Tone: calm", []),
    ],
)
def test_classes_that_the_prompt_plainly_lists_but_no_case_has(space, classes, prompt, uncovered):
    labelled(space, "topic", classes)
    ran = lint(space, "accuracy(topic)", agent={**AGENT, "prompt": space.write("agent.md", prompt)})
    assert [each["name"] for each in ran.json["uncovered_classes"]] == uncovered


def test_classes_that_the_plan_names_or_the_latest_run_gave(space):
    labelled(space, "topic", ["a", "b"], answer=['{"topic": "a"}', '{"topic": "new"}'])
    metrics, agent = ("accuracy(topic)", 'recall(topic, positive="rare")'), {"recorded": "answer"}
    space.run(plan=space.plan(*metrics, agent=agent))
    uncovered = lint(space, *metrics, agent=agent).json["uncovered_classes"]
    assert [(each["name"], each["named_by"]) for each in uncovered] == [("rare", ["plan"]), ("new", ["run"])]


def test_whether_the_rows_could_show_each_target(space):
    labelled(space, "spam", [True] * 10 + [False] * 30)
    metrics = ["accuracy(spam) | >= 90%", "recall(spam) | >= 90%", "kappa(spam) | >= 0.9"]
    metrics += ["judge(clarity) | >= 4", "percentile(latency, 95) | <= 2", "mean(cost) | <= 1"]
    ran = lint(space, *metrics, prompt=CLARITY, evaluator=AGENT)
    targets = {each["measure"].partition("(")[0]: each for each in ran.json["targets"]}
    assert {name: each["can_show"] for name, each in targets.items()} == {
        **dict.fromkeys(["format_compliance", "field_completeness", "mean"]),
        "accuracy": True,
        "recall": False,
        "kappa": False,
        "judge": True,
        "percentile": False,
    }

    def lowest(n):
        return binomtest(n, n).proportion_ci(method="wilson").low

    recall = targets["recall"]
    assert (recall["n"], recall["best_bound"]) == (10, pytest.approx(lowest(10)))
    assert lowest(recall["cases_needed"] - 1) < 0.9 <= lowest(recall["cases_needed"])
    assert (ran.code, targets["percentile"]["cases_needed"]) == (0, 72)


def test_near_duplicates_in_english_and_chinese_whatever_every_case_shares(space):
    texts = [
        "My parcel has not arrived and nobody answers the phone at the depot.",
        "my parcel has NOT arrived, and nobody answers the phone at your depot!",
        "这个周末我们去山里露营，需要带帐篷和睡袋。",
        "这个周末我们去湖里露营,需要带帐篷和睡袋",
        "My card was charged twice for one order.",
        "这家餐厅的服务很差，再也不来了。",
    ]
    rules = "Follow the house rules of the shop in every reply that you write. " * 5
    space.cases(
        [{"id": n, "rules": rules, "q": q, "ground_truth": {"x": n == 3}} for n, q in enumerate(texts)]
    )
    groups = lint(space).json["near_duplicates"]
    assert [(each["ids"], each["labels_differ"]) for each in groups] == [
        (["0", "1"], False),
        (["2", "3"], True),
    ]


def test_the_same_question_about_another_picture_is_no_duplicate(space):
    space.cases(
        [{"id": n, "q": "What is it?", "photo": f"photos/{name}.png"} for n, name in enumerate("aba")]
    )
    groups = lint(space, dataset={"path": "cases.xlsx", "images": ["photo"]}).json["near_duplicates"]
    assert [each["ids"] for each in groups] == [["0", "2"]]


def test_planted_twins_are_found_with_at_most_one_comparison_a_case(monkeypatch):
    rng, compared, similarity = random.Random(1), [], duplicates._similarity
    monkeypatch.setattr(duplicates, "_similarity", lambda a, b: compared.append(1) or similarity(a, b))
    texts = ["".join(chr(0x4E00 + rng.randrange(2000)) for _ in range(30)) for _ in range(1000)]
    texts += [f"{text[:9]}改{text[10:]}" for text in texts[:100]] + ["一模一样"] * 500
    twins = duplicates.DuplicateFinder(())
    for number, text in enumerate(texts):
        twins.add(Case(id=str(number), input={"q": text}))
    *pairs, copies = [group.ids for group in twins.groups()]
    assert (pairs, len(copies)) == ([(str(n), str(1000 + n)) for n in range(100)], 500)
    assert len(compared) < len(texts)


def test_the_manuals_requirements_are_read(space):
    manual = (ROOT / "docs" / "labelling.md").read_text(encoding="utf-8")
    space.write(
        "cases.jsonl", json.dumps({"id": 1, "tags": ["edge"], "ground_truth": {"should_filter": True}})
    )
    ran = lint(space, section=re.search(r"```markdown\n(.*?)```", manual, re.S)[1], dataset="cases.jsonl")
    assert [each["found"] for each in ran.json["requirements"]] == [1, 1, 1, 0]
