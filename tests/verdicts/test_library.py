import json

import pytest

from benchmarks.library import is_right, write_plan
from harness.core.calls import Reply
from harness.core.errors import Faults
from harness.plan.library import shipped
from harness.plan.load import sound_plan
from harness.run.preflight import checked_cases
from harness.scoring.answers import read_answer
from harness.verdicts.questions import Questions
from tests.support.judging import plan_of, said, tagged, verdict_requests
from tests.support.workspace import CLARITY, model

FAITHFUL = "---\nuse:\n  faithfulness:\n    source: input.notes\n---\n"
CASES = [
    {"say": "It is red. It flies.", "notes": ["It is red.", "It is big."], "ground_truth": {"x": "secret"}},
    {"say": "It is big.", "notes": "It is big."},
    {"say": "It is old."},
]


def by_the_source(seen):
    if "clarity" in seen.schema["properties"]:
        return json.dumps({"reason": "Plain.", "clarity": 5})
    (field,) = seen.schema["properties"]
    return json.dumps({field: tagged(seen, "item") in tagged(seen, "source")})


def planned(space, server, prompt, measure="mean(faithfulness)"):
    return plan_of(space, server, prompt, measure, cases=CASES, judge=by_the_source)


def test_a_used_part_gives_a_measure_and_names_the_invented_sentence(space, server):
    planned(space, server, FAITHFUL)
    ran = space.run()
    assert (ran.value("mean(faithfulness)"), ran.metric("mean(faithfulness)")["n"]) == (0.75, 2)
    assert [row["status"] for row in ran.results] == ["failed", "passed", "passed"]
    assert ran.results[0]["hits"] == {"faithfulness": ["It flies."]}


def test_the_judge_of_an_item_is_shown_only_what_is_given(space, server):
    planned(space, server, f"{FAITHFUL}You judge a shop's helper.\n{CLARITY}")
    space.run()
    (seen,) = [seen for seen in verdict_requests(server) if tagged(seen, "item") == "It is red."]
    assert tagged(seen, "source") == "It is red.\nIt is big."
    assert not any(word in seen.system + said(seen) for word in ("flies", "secret", "shop", "clarity"))


@pytest.mark.parametrize("line", ["Given: source = `input.notes`", "依据：`source = input.notes`"])
def test_an_own_checklist_with_given_keeps_its_prompts_prose_and_no_other_part(space, server, line):
    own = f"## Checklist: true_to_it\nIs it there?\nItems: `sentences(text)`\n{line}"
    planned(space, server, f"You judge a shop's helper.\n{CLARITY}{own}", "mean(true_to_it)")
    assert space.run().value("mean(true_to_it)") == 0.75
    items = [seen.system + said(seen) for seen in verdict_requests(server) if tagged(seen, "item")]
    assert len(items) == 3 and all("shop" in text and "clarity" not in text for text in items)


def test_a_workspaces_file_wins_and_a_stored_run_keeps_the_text_that_it_used(space, server):
    own = "## Checklist: faithfulness\nIs it so?\n- It is big.\nGiven: source = `{{ source }}`"
    space.write("prompt_templates/library/faithfulness.md", own)
    planned(space, server, FAITHFUL)
    ran = space.run()
    assert ran.value("mean(faithfulness)") == 1
    (space.root / "prompt_templates/library/faithfulness.md").unlink()
    assert space.harness("report", ran.json["folder"], "--json").value("mean(faithfulness)") == 1
    rescored = space.harness("report", ran.json["folder"], "--plan", "plan.md")
    assert rescored.code == 2 and "--answers-from" in rescored.err


def test_pass_and_weight_can_change_without_judging_again(space, server):
    planned(space, server, FAITHFUL + CLARITY)
    folder = space.run().json["folder"]
    planned(space, server, FAITHFUL.replace("notes\n", "notes\n    pass: 50%\n    weight: 3\n") + CLARITY)
    row = space.harness("report", folder, "--plan", "plan.md", "--json").results[0]
    assert (row["status"], row["score"]) == ("passed", (3 * 0.5 + 1) / 4)


def test_when_leaves_rows_out_of_a_part(space, server):
    planned(space, server, FAITHFUL.replace("notes\n", "notes\n    when: len(text) < 12\n"))
    assert space.run().value("mean(faithfulness)") == 1
    assert len(verdict_requests(server)) == 1


@pytest.mark.parametrize(
    ("use", "line", "cause"),
    [
        ("faithfullness: {}", 3, 'Did you mean "faithfulness"'),
        ("faithfulness: input.notes", 3, "must hold settings"),
        ("faithfulness:", 3, "no case has input.context"),
        ("faithfulness:\n    pass: 50%\n    sorce: input.notes", 5, 'Did you mean "source"'),
        ("faithfulness:\n    pass: 50%\n    source: input.note", 5, 'Did you mean "input.notes"'),
        ("faithfulness:\n    pass: 50%\n    source: notes", 5, 'no name "notes"'),
        ("faithfulness:\n    source: input.notes\n    pass: most", 5, "share"),
        ("faithfulness:\n    source: input.notes\n    weight: -1", 5, "0 or more"),
        ("faithfulness:\n    source: input.notes\n    when: it is long", 5, 'no name "it"'),
        ("faithfulness:\n    source: input.notes\n    language: fr", 5, "en or zh"),
    ],
)
def test_a_fault_in_a_setting_is_one_error_at_its_line(space, server, use, line, cause):
    planned(space, server, f"---\nuse:\n  {use}\n---\n")
    (error,) = space.harness("check", "plan.md", "--json").json["errors"]
    assert error["where"] == f"plan.md.prompt.md:{line}" and cause in error["message"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_right_verdicts_give_each_shipped_example_its_value(space, server, language):
    parts = [file.name for file in shipped()]
    cases = write_plan(space.root, parts, language)
    checked = space.harness("check", "plan.md", "--json", "--set", "evaluator.model=openai/any").json
    assert checked["errors"] == [] and len(parts) == 10
    plan = sound_plan("plan.md", None)
    assert all(each.question.isascii() == (language == "en") for each in plan.prompt.checklists)
    verdicts = []
    for case, read in zip(cases, checked_cases(plan, Faults()), strict=True):
        labels, answer = case["metadata"], read_answer([Reply(text=case["answer"])], "text")
        for question in Questions(plan).of(read, answer).asked:
            holds = labels["value"] > 0 and question.item not in labels["fails"]
            verdicts.append(json.dumps({question.checklist.field: holds}))
    server.respond = lambda _: verdicts.pop(0)
    ran = space.run(*(f"--set=evaluator.{key}={value}" for key, value in model(server, "judge").items()))
    assert all(map(is_right, cases, ran.results)) and not verdicts
    values = [{case["metadata"]["part"]: case["metadata"]["value"]} for case in cases]
    assert [row["checks"] for row in ran.results] == values
