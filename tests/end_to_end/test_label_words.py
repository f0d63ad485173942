"""Labels are read in people's words when they are compared. The cases stay as they are."""

import re

import pytest

from harness import api
from harness.plan.front_matter import parse_value

MEASURES = ("accuracy(x)", "kappa(x)", 'f1(x, average="macro")')
TRUTHS = [True, True, True, False, False, False]
ANSWERS = [True, False, None, False, False, True]


def run(space, answers, truths, *metrics, **keys):
    of_x = ([{} if value is None else {"x": value} for value in each] for each in (answers, truths))
    return space.recorded(*of_x, *metrics, **keys)


def figures(ran):
    return [(m["value"], m["n"], m["low"]) for m in ran.json["metrics"]], [r["why"] for r in ran.results]


def test_each_pair_of_words_gives_the_numbers_of_booleans_even_where_an_answer_lacks(space):
    words = ["是", "Y", 1, "错", "No", "×"]
    for measures in (MEASURES, ("recall(x)", "precision(x)")):
        assert figures(run(space, ANSWERS, words, *measures)) == figures(
            run(space, ANSWERS, TRUTHS, *measures)
        )


@pytest.mark.parametrize("answers", [["是", "否", "否"], [True, False, False]])
def test_a_plan_that_names_the_class_in_words_keeps_its_meaning(space, answers):
    ran = run(space, answers, ["是", "是", "否"], "recall(x, positive=是)", "accuracy(x)")
    assert (ran.value("recall(x, positive=是)"), ran.value("accuracy(x)")) == (0.5, pytest.approx(2 / 3))


def test_a_check_finds_the_label_equal_to_true_and_still_to_its_own_text(space):
    checks = {
        "same": "output.x == ground_truth.x",
        "text": 'ground_truth.x == "是"',
        "bare": "not ground_truth.x",
    }
    table = "".join(f"| {name} | It holds. | `{check}` |\n" for name, check in checks.items())
    prompt = f"## Hard rules\n| Rule | Requirement | Check |\n|-|-|-|\n{table}"
    ran = run(space, [True, False], ["是", "否"], "rate(same)", "rate(text)", prompt=prompt)
    assert (ran.value("rate(same)"), ran.value("rate(text)")) == (1, 0.5)
    assert "any text counts as true here" in ran.err
    mapped = {"path": "cases.xlsx", "values": {"ground_truth.x": {"过滤": True, "保留": False}}}
    ran = run(
        space, [True, False], ["过滤", "保留"], "rate(same)", "recall(x)", prompt=prompt, dataset=mapped
    )
    assert (ran.value("rate(same)"), ran.value("recall(x)")) == (1, 1)


@pytest.mark.parametrize("answers", [[True, False, True], ["spam", "ham", "spam"]])
def test_values_that_never_meet_are_said_to_and_give_no_figure(space, answers):
    ran = run(space, answers, ["过滤", "保留", "过滤"], "accuracy(x) | >= 90%")
    assert ran.code != 0 and ran.value("accuracy(x)") is None
    assert all(word in ran.json["alerts"][0] for word in ("过滤", "dataset.values"))
    first_line, *rest = ran.file("report.md").split("\n\n")[1:]
    assert ran.json["pass_rate"] is None and "0%" not in first_line
    assert "dataset.values" in next(part for part in rest if "What to do" in part)


def test_an_agent_that_is_always_wrong_has_its_zero(space):
    assert run(space, [False, True], ["是", "否"], "accuracy(x)").value("accuracy(x)") == 0


def test_labels_that_differ_in_spelling_are_named_with_the_line_that_joins_them(space):
    labels = ["spam", "SPAM", "ｓｐａｍ", "spam.", "ham"]
    space.sheet([["id", "ground_truth.x", "said"], *([n, x, '{"x": "spam"}'] for n, x in enumerate(labels))])
    space.plan("accuracy(x)", agent={"recorded": "said"})
    (warning,) = api.check("plan.md").warnings
    assert re.findall(r"at (B\d)", warning.message) == ["B3", "B4", "B5"]
    joined = {"dataset.values": parse_value(warning.message.rpartition("values: ")[2])}
    ran = api.run("plan.md", overrides=joined)
    assert (ran.summary.metrics[-1].value, ran.warnings) == (0.8, ())
    assert "no case has ground_truth.y" in str(
        api.check("plan.md", overrides={"dataset.values": {"y": {}}}).errors
    )


def test_a_typed_number_under_a_header_in_capitals_is_measured(space):
    truths = [{"PRICE": "１２．５"}, {"PRICE": "1,200"}, {"PRICE": "3,400"}]
    answers = [{"price": 12.5}, {"price": 1200}, {"price": 3403}]
    assert space.recorded(answers, truths, "mae(price)").value("mae(price)") == 1
    assert space.recorded(answers, truths, "exact_match(price)").value("exact_match(price)") == pytest.approx(
        2 / 3
    )
    sets = run(space, [[200, 101], [102, 300]], ["101,200", "102,300"], "f1(x)")
    assert sets.value("f1(x)") == 1


def test_a_blank_under_the_exact_header_is_never_filled_from_another(space):
    ran = space.recorded([{"price": 1}] * 2, [{"PRICE": 9}, {"price": 1, "PRICE": 9}], "mae(price)")
    assert (ran.value("mae(price)"), ran.metric("mae(price)")["n"]) == (0, 1)
