"""A field holds classes or sets of labels, for the whole of a run."""

import json
import threading

import pytest

from harness.report.write import Reporter
from tests.support.model_server import ModelServer
from tests.support.workspace import model

FEW_COMMAS = ["a", "b", "a", "b", "a, b"]
AS_LISTS = [["a"], ["b"], ["a"], ["b"], ["b", "a"]]


def of_x(values):
    return [{} if value is None else {"x": value} for value in values]


def run(space, answers, truths, *metrics, **keys):
    return space.recorded(of_x(answers), of_x(truths), *metrics, **keys)


def statuses(ran):
    return [row["status"] for row in ran.results]


def called(space, server, answers, truths, *metrics, **keys):
    server.respond = lambda seen: json.dumps({"x": answers[json.loads(seen.user)["n"]]})
    space.cases([{"sample_id": n, "n": n, "ground_truth": {"x": x}} for n, x in enumerate(truths)])
    space.plan(*metrics, agent=model(server, "agent", prompt=space.write("agent.md", "Label it.")), **keys)


def test_one_comma_does_not_turn_classes_into_sets(space):
    truths = ["yes"] * 2 + ["no"] * 17 + ["no, not sure"]
    ran = run(space, ["no"] * 20, truths, "recall(x)")
    assert ran.code == 2 and "positive=" in ran.err and "dataset.sets" in ran.err
    assert run(space, ["no"] * 20, truths, "recall(x, positive=yes)").value("recall(x, positive=yes)") == 0
    with ModelServer(None) as server:
        called(space, server, ["no"] * 20, truths, "recall(x)")
        assert (space.run().code, server.requests) == (2, [])


@pytest.mark.parametrize("others", [["Toys"], ["Toys", "Books", "Toys"]])
def test_a_class_with_a_comma_is_right_whatever_the_measures(space, others):
    classes = ["Home, Garden", *others]
    measures = ("accuracy(x)", "kappa(x)", 'f1(x, average="macro")', *["recall(x)"] * (len(others) == 1))
    ran = run(space, classes, classes, *measures)
    assert set(statuses(ran)) == {"passed"} and {ran.value(each) for each in measures} == {1}


def test_leaving_a_field_out_does_not_raise_recall(space):
    measure = 'recall(x, positive="a")'
    assert run(space, [None, ["a", "b"]], ["a, b"] * 2, measure).value(measure) == 0.5


@pytest.mark.parametrize(
    ("answers", "truths"), [([[3], [3, 4]], [3, "3, 4"]), ([[3], 4, 5], [3, 4, 5]), ([3, [4]], [[3], 4])]
)
def test_a_lone_label_matches_a_list_of_it(space, answers, truths):
    assert set(statuses(run(space, answers, truths, "exact_match(x)"))) == {"passed"}


def test_one_answer_that_is_a_list_does_not_make_its_row_a_set(space):
    measure = "recall(x, positive=a)"
    assert run(space, [["a", "b"], "b", "b"], ["a", "a", "b"], measure).value(measure) == 0


def test_the_plan_has_the_last_word(space):
    def under(sets, answers, truths, measure):
        return run(space, answers, truths, measure, dataset={"path": "cases.xlsx", "sets": sets})

    assert under(["x"], ["a"] * 5, FEW_COMMAS, "recall(x)").value("recall(x)") == 0.5
    assert statuses(under([], [["b", "a"], "a, b"], ["a, b"] * 2, "accuracy(x)")) == ["failed", "passed"]
    in_order = under([], [["b", "a"], ["a", "b"]], [["a", "b"]] * 2, "exact_match(x)")
    assert statuses(in_order) == ["failed", "passed"] and "in their order" in in_order.err
    mistyped = under(["xx"], ["a"], ["a"], "accuracy(x)")
    assert mistyped.code == 2 and 'Did you mean "x"?' in mistyped.err


def test_check_shows_each_shape_and_warns_where_it_is_in_doubt(space):
    truths = [{"kind": kind, "styles": "p、q", "price": 1} for kind in FEW_COMMAS]
    space.cases([{"ground_truth": truth} for truth in truths], answer=["{}"] * 5)
    space.plan("accuracy(kind)", "f1(styles)", "mae(price)", agent={"recorded": "answer"})
    found = space.harness("check", "plan.md", "--json").json
    assert found["shapes"] == [
        {"field": "kind", "shape": "class", "decided_by": "default"},
        {"field": "styles", "shape": "set", "decided_by": "separators"},
    ]
    (warning,) = found["warnings"]
    assert warning["where"].endswith("6") and "dataset.sets: [kind]" in warning["message"]
    assert "styles is a set of labels" in space.harness("check", "plan.md").out


def test_a_limit_does_not_change_the_shape(space):
    run(space, ["a", "a", "a"], ["a, b", "a", ["c"]], "recall(x, positive=b)")
    for ran in (space.run("--limit", 2, "--out", "few"), space.harness("report", "few", "--json")):
        assert (ran.value("recall(x, positive=b)"), ran.metric("recall(x, positive=b)")["n"]) == (0, 1)


def test_where_the_answers_decide_every_command_agrees(space, monkeypatch):
    """The reports are begun in the shape that the cases give, before the second answer comes."""
    begun, take = threading.Event(), Reporter.take_a_row
    monkeypatch.setattr(Reporter, "take_a_row", lambda *row: (take(*row), begun.set()))
    with ModelServer(None) as server:
        called(space, server, AS_LISTS * 8, FEW_COMMAS * 8, "recall(x)", concurrency=1)
        answer = server.respond
        server.respond = lambda seen: (json.loads(seen.user)["n"] == 0 or begun.wait(60)) and answer(seen)
        ran = space.run("--out", "run")
        later = [("report", "run"), ("report", "run", "--plan", "plan.md"), ("resume", "run")]
        for each in (ran, *(space.harness(*command, "--json") for command in later)):
            assert (each.json["rows"]["passed"], each.metric("recall(x)")["n"]) == (40, 48)
    assert space.harness("show", "run", "--json").json["rows"] == []


def test_two_runs_are_compared_in_one_shape(space):
    measure = "recall(x, positive=a)"
    a, b = (run(space, x, FEW_COMMAS, measure).json["folder"] for x in (AS_LISTS, ["a", "b", "a", "b", "b"]))
    for pair, values in (((a, b), [1, 2 / 3]), ((b, a), [2 / 3, 1])):
        change = space.harness("compare", *pair, "--json").json["metrics"][-1]
        assert [change["a"], change["b"]] == pytest.approx(values)


def test_text_among_numbers_is_named(space):
    ran = run(space, [1, 2, 1200.5], [1, 2, "about 1200.5"], "accuracy(x)")
    assert "about 1200.5" in ran.err and "are numbers" in ran.err
    assert "are numbers" not in run(space, [1, 2, 3], [1, 2, "unsure"], "accuracy(x)").err


def test_lint_counts_the_labels_of_a_set(space):
    run(space, ["a"] * 2, ["a, b", "a、c"], "accuracy(x)")
    (balance,) = space.harness("dataset", "lint", "plan.md", "--json").json["balance"]
    assert balance["counts"] == {"a": 2, "b": 1, "c": 1}


@pytest.mark.parametrize(
    ("truths", "measure", "ids"),
    [
        ([False, False, False, True], "recall(x)", ["1", "4"]),
        (["a", "a", "b", "c"], "recall(x, positive=c)", ["1", "4"]),
        (["a", "a", None, "b"], "accuracy(x)", ["1", "4"]),
        (["a", "a", "a", "a"], "accuracy(x)", ["1", "2"]),
    ],
)
def test_a_debug_run_takes_cases_that_differ(space, truths, measure, ids):
    run(space, truths, truths, measure)
    assert [row["id"] for row in space.run("--debug").results] == ids
