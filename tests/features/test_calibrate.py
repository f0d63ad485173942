import json
from statistics import fmean

import numpy as np
import openpyxl
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from harness.features.calibrate.reliability import evaluator_record
from harness.store.results import stored_plan
from harness.store.store import Store
from tests.features.runs import PROMPT, WITH_RULE, judge, judged_run, orders
from tests.support.judging import FACTS, plan_of
from tests.support.model_server import ModelServer, Say
from tests.support.workspace import CLARITY, model, row_of

HEADER = ["id", "human.clarity", "human.polite"]


def verdict(case_id, answer):
    return {"clarity": int(case_id) % 5 + 1, "polite": True, "reason": f"Verdict on {case_id}."}


@pytest.fixture
def run(space):
    with ModelServer(judge(verdict)) as server:
        judged_run(space, server, orders(12) | {"12": "=1+1"}, prompt=WITH_RULE)
    return space


def labelled(space, rows, name="labels.csv"):
    return space.harness("calibrate", "run", "--labels", space.sheet(rows, name), "--json")


def fill(path, **columns):
    book = openpyxl.load_workbook(path)
    for header, *cells in book.worksheets[0].columns:
        if (value := columns.get(header.value.removeprefix("human."))) is not None:
            for cell in cells:
                cell.value = value
    book.save(path)


def test_80_labels_correct_a_lenient_evaluator_over_600_rows(space):
    rng = np.random.default_rng(1)
    human = rng.integers(1, 6, 600).tolist()
    lenient = np.clip(np.rint(np.add(human, rng.normal(1, 0.5, 600))), 1, 5).astype(int).tolist()
    with ModelServer(judge(lambda case_id, _: lenient[int(case_id) - 1])) as server:
        judged_run(space, server, orders(600))
    ids = space.harness("calibrate", "run", "--sample", 80, "--json").json["sampled"]
    said, judged = ([scores[int(i) - 1] for i in ids] for scores in (human, lenient))
    check = labelled(space, [HEADER[:2], *zip(ids, said, strict=True)]).json["checks"]["clarity"]
    low, high = check["corrected"]["low"], check["corrected"]["high"]
    assert low < fmean(human) < high < fmean(lenient)
    assert high - low < np.ptp(stats.ttest_1samp(said, 0).confidence_interval())
    assert check["n"] == 80
    assert check["agreement"] == pytest.approx(np.mean(np.equal(said, judged)))
    assert check["kappa"] == pytest.approx(cohen_kappa_score(said, judged, weights="quadratic"))
    assert check["spearman"] == pytest.approx(stats.spearmanr(said, judged).statistic)
    assert check["bias"] == pytest.approx(fmean(judged) - fmean(said))


def test_the_sample_has_the_rubric_and_drop_downs_but_no_verdict(run):
    book = openpyxl.load_workbook(run.harness("calibrate", "run", "--sample", 12, "--json").json["sheet"])
    cells = [cell for sheet in book for row in sheet for cell in row]
    values = {str(cell.value) for cell in cells}
    assert {"Vague.", "It is polite.", "=1+1", *HEADER} <= values
    assert not any("Verdict" in value for value in values)
    assert all(cell.data_type != "f" for cell in cells)
    lists = {each.formula1 for each in book.worksheets[0].data_validations.dataValidation}
    assert lists == {'"yes,no"', '"5,4,3,2,1"'}


def test_a_filled_sample_is_read_back_and_the_next_has_other_rows(run):
    first = run.harness("calibrate", "run", "--sample", 5, "--json").json
    fill(first["sheet"], clarity=3, polite="no")
    checks = run.harness("calibrate", "run", "--labels", first["sheet"], "--json").json["checks"]
    assert (checks["clarity"]["n"], checks["polite"]["confusion"]["counts"]) == (5, [[0, 5], [0, 0]])
    second = run.harness("calibrate", "run", "--sample", 5, "--json").json
    assert second["sheet"] != first["sheet"]
    assert not set(first["sampled"]) & set(second["sampled"])


def test_a_file_that_exists_is_not_overwritten(run):
    before = (run.root / "cases.xlsx").read_bytes()
    assert run.harness("calibrate", "run", "--sample", 5, "--out", "cases.xlsx").code == 2
    assert (run.root / "cases.xlsx").read_bytes() == before


def test_labelling_twice_adds_and_corrects_and_a_blank_is_no_label(run):
    labelled(run, [HEADER, [1, 5, "是"], [2, 3, ""], [3, "", ""]])
    checks = labelled(run, [HEADER, [1, 2, ""], [4, 1, False]], "more.xlsx").json["checks"]
    assert (checks["clarity"]["n"], checks["polite"]["n"]) == (3, 2)
    assert checks["clarity"]["disagreements"] == [
        {"id": "4", "repeat": 0, "human": 1, "evaluator": 5, "reason": "Verdict on 4."}
    ]
    assert "Verdict on 4." in run.harness("calibrate", "run").out


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ([99, 3], 'A3: the run has no case "99"'),
        ([2, 6], 'B3: "6" is not on the scale'),
        ([2, 3.5], 'B3: "3.5" is not on the scale'),
        ([2, True], 'B3: "true" is not on the scale'),
        ([2, 3, "maybe"], 'C3: "maybe" is not on the scale of polite. Give yes or no'),
        (["", 3], "row 3: this row has a label but no id"),
        ([1, 2], 'B3: case "1" has another label in labels.xlsx, Sheet1!B2'),
    ],
)
def test_a_bad_cell_is_named_and_no_label_is_kept(run, row, said):
    ran = labelled(run, [HEADER, [1, 4], row], "labels.xlsx")
    assert ran.code == 2
    assert said in ran.err
    assert "has no labels" in run.harness("calibrate", "run").err


def test_a_misspelt_column_is_an_error(run):
    assert 'Did you mean "clarity"' in labelled(run, [["id", "human.clarty"], [1, 4]]).err


def test_labels_may_be_json_lines(run):
    lines = [{"id": 1, "human": {"clarity": 2.0, "polite": True}}, {"id": "2", "human.clarity": 3}]
    name = run.write("labels.jsonl", "\n".join(map(json.dumps, lines)))
    check = run.harness("calibrate", "run", "--labels", name, "--json").json["checks"]["clarity"]
    assert (check["n"], check["agreement"], check["corrected"]) == (2, 1, None)


def test_a_csv_in_another_encoding_names_the_option_that_reads_it(run):
    (run.root / "labels.csv").write_bytes("id,human.polite\n1,是\n".encode("gb18030"))
    assert "--encoding" in run.harness("calibrate", "run", "--labels", "labels.csv").err
    assert run.harness("calibrate", "run", "--labels", "labels.csv", "--encoding", "gb18030").code == 0


def test_labels_count_in_another_run_only_for_the_same_answers(run):
    sheet = run.harness("calibrate", "run", "--sample", 12, "--json").json["sheet"]
    fill(sheet, clarity=3)
    with ModelServer(judge(verdict)) as server:
        judged_run(run, server, orders(12), out="other", prompt=WITH_RULE)
    errors = run.harness("calibrate", "other", "--labels", sheet, "--json").json["errors"]
    assert ['another answer than this run gave to case "12"' in e["message"] for e in errors] == [True]


def test_each_repeat_has_its_own_label(space):
    with ModelServer(judge(verdict)) as server:
        judged_run(space, server, orders(3), repeats=2)
    header = ["id", "repeat", "human.clarity"]
    assert labelled(space, [header, [1, 0, 2], [1, 1, 4]]).json["checks"]["clarity"]["n"] == 2
    assert "numbered 0 to 1" in labelled(space, [header, [1, 2, 2]]).err


def test_a_run_stored_without_a_table_of_labels_opens_as_not_measured(run):
    with Store.open(run.root / "run") as store:
        assert not store.connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'labels'").fetchall()
        record = evaluator_record(store, stored_plan(store))
    assert (list(record.checks), record.is_measured) == (["polite", "clarity"], False)


def test_a_second_file_says_how_many_labels_it_changed(run):
    assert labelled(run, [HEADER, [1, 5, "yes"], [2, 3, "no"]]).json["changed_labels"] == 0
    second = labelled(run, [HEADER, [1, 4, "no"], [2, 3, ""], [3, 1, ""]])
    assert second.json["changed_labels"] == 2
    assert "changed 2 earlier labels" in second.err and 'clarity of case "1" from 5 to 4' in second.err


def test_a_checklist_is_labelled_by_its_share_of_items(space):
    cases = [{"id": n, "say": "a b", "ground_truth": {"facts": ["a", "b", "c"]}} for n in range(5)]
    cases.append({"id": 5, "say": "a", "ground_truth": {"facts": list("abcdefgh")}})
    with ModelServer(None) as server:
        space.run("--out", "run", plan=plan_of(space, server, FACTS, cases=[*cases, {"id": 6, "say": "a"}]))
    drawn = space.harness("calibrate", "run", "--sample", 9, "--json").json
    assert sorted(drawn["sampled"]) == list("012345")
    assert "a\nb\nc" in {cell.value for row in openpyxl.load_workbook(drawn["sheet"]).active for cell in row}
    fill(drawn["sheet"], facts_kept=2 / 3)
    assert (
        space.harness("calibrate", "run", "--labels", drawn["sheet"], "--json").json["checks"]["facts_kept"][
            "n"
        ]
        == 6
    )

    ran = labelled(
        space, [["id", "human.facts_kept"], *enumerate(["67%", "2/3", "0.67", "６７％", "1/3", "13%"])]
    )
    check = ran.json["checks"]["facts_kept"]
    assert (check["agreement"], [row["id"] for row in check["disagreements"]]) == (5 / 6, ["4"])
    assert ran.json["changed_labels"] == 2
    assert "33.3%" in space.harness("calibrate", "run").out
    for wrong in ("67", "4/3", "1/0", "yes", "2/"):
        assert "such as 67% or 2/3" in labelled(space, [["id", "human.facts_kept"], [1, wrong]]).err


def test_a_panels_members_are_ranked_and_a_mean_between_levels_agrees_with_neither(space):
    def respond(seen):
        level = int(row_of(seen)["id"]) % 4 + 1
        return json.dumps({"clarity": level + (seen.model == "lenient"), "reason": "So."})

    with ModelServer(respond) as server:
        panel = [model(server, name) | {"name": name} for name in ("lenient", "exact")]
        space.cases([{"id": n, "question": "?"} for n in range(8)], answer=["An answer."] * 8)
        keys = {"agent": {"recorded": "answer"}, "output": {"format": "text"}, "evaluator": {"panel": panel}}
        space.run("--out", "run", plan=space.plan("judge(clarity)", prompt=PROMPT, **keys))
    check = labelled(space, [HEADER[:2], *([n, n % 4 + 1] for n in range(8))]).json["checks"]["clarity"]
    assert [(m["name"], m["agreement"], m["bias"]) for m in check["members"]] == [
        ("exact", 1, 0),
        ("lenient", 0, 1),
    ]
    assert (check["bias"], check["agreement"]) == (0.5, 0)
    assert all(row[level] == 0 for level, row in enumerate(check["confusion"]["counts"]))
    assert "closest to people first" in space.harness("calibrate", "run").out


def test_expected_scores_give_the_bias_and_the_order_and_stated_ones_the_agreement(space):
    def respond(seen):
        lower = int(row_of(seen)["id"]) / 10
        return Say('{"clarity": 4}', logprobs=['{"clarity":', {" 4": 1 - lower, " 2": lower}, "}"])

    with ModelServer(respond) as server:
        cases = [{"id": n, "say": "x"} for n in range(1, 5)]
        space.run(
            "--out", "run", plan=plan_of(space, server, PROMPT, cases=cases, judge=respond, scores="expected")
        )
    check = labelled(space, [HEADER[:2], [1, 5], [2, 4], [3, 3], [4, 2]]).json["checks"]["clarity"]
    assert [check[key] for key in ("agreement", "spearman", "bias")] == pytest.approx([0.25, 1, 0], abs=1e-6)
    assert check["evaluator_mean"] == pytest.approx(3.5)


@pytest.mark.parametrize(
    ("prompt", "verdicts", "labels"),
    [
        (f"{CLARITY}\nPass: 4\n", (5, 3), (5, 3)),
        (
            "## Checklist: clarity\nIs it so?\nPass: 100%\n- Plain\n- Short\n",
            ([True, True], [True, False]),
            ("100%", "50%"),
        ),
    ],
    ids=["rubric", "checklist"],
)
def test_a_rate_has_its_own_corrected_value_and_a_miss_tops_every_report(space, prompt, verdicts, labels):
    space.cases([{"id": i, "q": i} for i in orders(20)], answer=list(orders(20).values()))
    with ModelServer(judge(lambda case_id, answer: {"clarity": verdicts[int(case_id) > 16]})) as server:
        keys = {
            "agent": {"recorded": "answer"},
            "output": {"format": "text"},
            "evaluator": model(server, "j"),
        }
        metrics = ("rate(clarity) | >= 75%", f"mean(clarity) | >= {4 if 'Rubric' in prompt else 0.7}")
        space.plan(*metrics, prompt=f"---\nmode: direct\n---\n{prompt}", **keys)
        space.run("--out", "run")
    space.sheet([["id", "human.clarity"], *([i, labels[i > 12]] for i in range(1, 21))], "labels.csv")
    found = space.harness("calibrate", "run", "--labels", "labels.csv", "--json").json["checks"]["clarity"]
    assert (found["evaluator_rate"], found["corrected_rate"]["value"]) == pytest.approx((0.8, 0.6))
    assert "People's pass rate, corrected" in space.harness("calibrate", "run").out

    ran = space.harness("report", "run", "--json")
    assert ran.json["evaluator"]["checks"]["clarity"]["corrected_rate"] == found["corrected_rate"]
    assert "rate(clarity) is 60%" in ran.json["alerts"][0] and len(ran.json["alerts"]) == 1
    assert "Corrected rate: 60%" in ran.file("report.md")
    for top in (
        ran.file("report.md").partition("\n## ")[0],
        space.harness("report", "run").out.partition("Metric")[0],
        space.harness("compare", "run", "run").out.partition("Metric")[0],
        str(list(openpyxl.load_workbook(space.root / "run/results.xlsx").worksheets[0].values)[:4]),
        ran.file("report.html").partition('class="metrics')[0],
        ran.file("junit.xml"),
    ):
        assert "rate(clarity) is 60%" in top
