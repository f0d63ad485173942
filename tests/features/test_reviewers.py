import json
import shutil
from statistics import fmean

import pytest
from sklearn.metrics import cohen_kappa_score

from harness import api
from harness.core.case import Case
from harness.core.result import Result, Verdict
from harness.features.calibrate.queues import doubts
from harness.features.calibrate.reviews import Label, Labels, answer_hash, keep_labels, settle
from harness.metrics.agreement import krippendorff_alpha
from harness.store.database import sole_writer
from harness.store.results import Results, stored_plan
from harness.store.store import Store
from tests.features.runs import WITH_RULE, judge, judged_run, orders
from tests.released.script import HERE
from tests.support import tuning
from tests.support.improving import block
from tests.support.model_server import ModelServer
from tests.support.workspace import CLARITY, KEY, Workspace, model

JUDGED = {str(i): i % 5 + 1 for i in range(1, 13)}
FIRST = {"1": 2, "2": 3, "3": 4, "4": 5, "5": 1, "6": 4}
SECOND = {"1": 2, "2": 5, "3": 4, "4": 4, "5": 1, "7": 3}
TUNE = ("--tune", "--out", "new.md", "--max-calls", 200)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root := tmp_path_factory.mktemp("reviewers"))
        patch.setenv("TEST_KEY", KEY)
        with ModelServer(judge(lambda i, _: {"clarity": JUDGED[i], "polite": True})) as server:
            judged_run(Workspace(root), server, orders(12), prompt=WITH_RULE)
    return root


@pytest.fixture
def run(made, space):
    shutil.copytree(made, space.root, dirs_exist_ok=True)
    return space


def give(space, reviewer, levels, *more, run="run"):
    sheet = space.sheet([["id", "human.clarity"], *levels.items()], "labels.csv")
    named = () if reviewer is None else ("--reviewer", reviewer)
    return space.harness("calibrate", run, "--labels", sheet, *named, *more)


def result_of(store, case_id):
    return Results(store, stored_plan(store)).of(store.case(case_id))[0]


def in_second_queue(space, reviewer, levels):
    with Store.open(space.root / "run") as store:
        labels = [Label(i, 0, "clarity", n, answer_hash(result_of(store, i))) for i, n in levels.items()]
        keep_labels(store, labels, reviewer, "doubtful")


def settled(space, case_id, level):
    with Store.open(space.root / "run") as store:
        settle(store, result_of(store, case_id), {"clarity": level}, "qa")
    return api.calibrate("run").checks["clarity"]


def test_an_unsettled_row_is_shared_among_its_reviewers(run):
    give(run, "second", SECOND)
    found = give(run, "first", FIRST, "--json").json
    check = found["checks"]["clarity"]
    assert (found["reviewers"], found["changed_labels"], check["n"]) == (["first", "second"], 0, 7)
    # Each row twice, once for each reviewer, or both times for its only one.
    twice = [
        (own.get(i) or other[i], JUDGED[i])
        for own, other in [(FIRST, SECOND), (SECOND, FIRST)]
        for i in FIRST | SECOND
    ]
    assert check["labels_alone"]["value"] == pytest.approx(fmean(human for human, _ in twice))
    assert check["agreement"] == pytest.approx(fmean(human == judged for human, judged in twice))
    assert check["kappa"] == pytest.approx(cohen_kappa_score(*zip(*twice, strict=True), weights="quadratic"))
    assert check["confusion"]["counts"][4] == [0, 0, 0.5, 0, 0.5]
    alpha = krippendorff_alpha([[(FIRST[i], SECOND[i])] for i in "12345"])
    assert list(check["people"].values()) == pytest.approx([5, 0.6, *alpha, 2])


def test_every_report_says_how_well_people_agree(run):
    give(run, "first", FIRST)
    printed = give(run, "second", SECOND).out
    assert "first, second" in printed and "Krippendorff's alpha" in printed
    for name in ("report.md", "report.html"):
        assert "People agree with each other on 60% of 5 rows" in (run.root / "run" / name).read_text("utf-8")
    summary = json.loads((run.root / "run/summary.json").read_text("utf-8"))
    assert summary["evaluator"]["checks"]["clarity"]["people"]["unsettled"] == 2


def test_a_settled_label_counts_and_leaves_the_agreement_between_people(run):
    give(run, "first", FIRST), give(run, "second", SECOND)
    before, after = api.calibrate("run").checks["clarity"], settled(run, "2", 3)
    assert after.agreement == pytest.approx(before.agreement + 0.5 / 7)
    assert after.people == before.people.model_copy(update={"unsettled": 1})
    assert settled(run, "2", None) == before


def test_a_settlement_lapses_once_the_reviewers_agree(run):
    give(run, "first", {"2": 3}), give(run, "second", {"2": 5})
    assert settled(run, "2", 4).bias == -1
    assert give(run, "first", {"2": 5}, "--json").json["checks"]["clarity"]["bias"] == -2


def test_people_who_split_on_the_pass_mark_count_as_half_a_pass(space):
    with ModelServer(judge(lambda i, _: 5)) as server:
        judged_run(space, server, orders(4), prompt=f"---\nmode: direct\n---\n{CLARITY}\nPass: 3")
    give(space, "first", dict.fromkeys("1234", 2))
    check = give(space, "second", dict.fromkeys("1234", 5), "--json").json["checks"]["clarity"]
    assert check["corrected_rate"]["value"] == 0.5


def test_a_name_is_one_reviewer_whatever_its_case_width_or_spaces(run):
    give(run, "QA one", {"1": 2})
    found = give(run, " ｑａ　ＯＮＥ", {"1": 3}, "--json").json
    assert (found["reviewers"], found["changed_labels"]) == (["QA one"], 1)
    assert api.calibrate("run", labels="labels.csv", reviewer="qaone").reviewers == ("QA one",)


@pytest.mark.parametrize("name", ["", " \u200b", "a\x1b[2J", "x" * 61])
def test_a_name_that_is_none_is_refused(run, name):
    assert "give a name" in give(run, name, FIRST).err
    assert "has no labels" in run.harness("calibrate", "run").err


def test_each_reviewer_draws_the_same_rows_until_they_have_labelled_them(run):
    def drawn(*more):
        return run.harness("calibrate", "run", "--sample", 4, "--json", *more).json["sampled"]

    ids = drawn("--reviewer", "first")
    rows = [["id", "human.clarity", "human.polite"], *([i, 3, "yes"] for i in ids)]
    api.calibrate("run", labels=run.sheet(rows, "labels.csv"), reviewer="first")
    assert drawn("--reviewer", "second") == ids
    assert drawn("--reviewer", "FIRST") == drawn() and not set(drawn()) & set(ids)
    assert '--reviewer "qa 2"' in run.harness("calibrate", "run", "--sample", 1, "--reviewer", "qa 2").out


def test_the_second_queue_moves_no_figure_and_no_draw(run):
    give(run, "first", FIRST)
    before = api.calibrate("run", sample=12, reviewer="first")
    in_second_queue(run, "first", {"1": 5, "8": 4, "9": 1})
    in_second_queue(run, "second", {"2": 1, "10": 1})
    after = api.calibrate("run", sample=12, reviewer="first")
    assert (after.checks, after.sampled) == (before.checks, before.sampled)
    assert after.doubtful["clarity"].model_dump() == {"n": 3, "agreement": pytest.approx(2 / 3)}
    assert give(run, "first", {"8": 4}, "--json").json["checks"]["clarity"]["n"] == 7


def test_a_reviewers_labels_are_kept_while_the_run_is_locked(run, monkeypatch):
    monkeypatch.setattr("harness.features.calibrate.calibrate._SECONDS_FOR_REPORTS", 0)
    with sole_writer(run.root / "run"):
        assert "The labels are kept" in give(run, "first", FIRST).err
        assert give(run, None, SECOND).code == 2
    assert api.calibrate("run").reviewers == ("first",)


def test_the_first_releases_labels_are_an_unnamed_reviewers(space):
    shutil.copytree(HERE / "format_1_audited", space.root / "old")
    stored = (space.root / "old/run.db").read_bytes()
    before = api.calibrate("old")
    assert before.reviewers == ("unnamed",) and (space.root / "old/run.db").read_bytes() == stored
    with Store.open(space.root / "old") as store:
        old = [review.label for review in Labels(store).reviews]
        keep_labels(store, old, "first")
        keep_labels(store, old, "first")
        assert store.connection.execute("PRAGMA user_version").fetchone() == (1,)
        assert store.connection.execute("SELECT * FROM labels").fetchall() == old
    after = api.calibrate("old")
    assert after.reviewers == ("first", "unnamed")
    for name, check in after.checks.items():
        assert (check.people.n, check.people.agreement) == (check.n, 1)
        assert check.model_copy(update={"people": None}) == before.checks[name]


def test_the_second_queue_holds_the_rows_on_which_judges_split(space):
    def respond(seen):
        return judge(lambda i, _: {"1": 1, "2": 3}.get(i, 4) if seen.model == "strict" else 4)(seen)

    with ModelServer(respond) as server:
        space.cases([{"sample_id": i, "question": "Where?"} for i in "123"], answer=list("abc"))
        panel = {name: model(server, name) for name in ("strict", "mild")}
        keys = {"agent": {"recorded": "answer"}, "output": {"format": "text"}, "evaluator": {"panel": panel}}
        space.run(
            "--out", "run", plan=space.plan("judge(clarity)", prompt=WITH_RULE.split("## Hard")[0], **keys)
        )
    with Store.open(space.root / "run") as store:
        plan = stored_plan(store)
        found = {
            row.case.id: doubt for result in Results(store, plan) for row, doubt in doubts([result], plan)
        }
    assert found == {"1": ("split", 0.75), "2": ("split", 0.25)}


def test_a_judge_is_unsure_by_its_probabilities_and_split_between_equal_answers(run):
    with Store.open(run.root / "run") as store:
        plan = stored_plan(store)

    def found(*verdicts):
        rows = [Result(Case(id="1"), n, "passed", verdict=each) for n, each in enumerate(verdicts)]
        return [(row.repeat, *doubt) for row, doubt in doubts(rows, plan)]

    assert found(Verdict({"clarity": 4}, "strict", {"clarity": 3.9})) == []
    assert found(Verdict({"clarity": 4}, "strict", {"clarity": 3.5})) == [(0, "unsure", 0.125)]
    assert found(Verdict({"clarity": 4}, "salvaged")) == [(0, "unsure", 0)]
    assert found(Verdict({"clarity": 4}, "strict"), Verdict({"clarity": 2}, "strict")) == [(0, "split", 0.5)]


def test_tuning_learns_from_both_queues_but_not_from_an_unsettled_row(space):
    with ModelServer(
        tuning.models(tuning.misreading, lambda _: block(f"{tuning.HINT}\n{tuning.RUBRIC}"))
    ) as server:
        tuning.labelled_run(space, server, 16)
        give(space, "first", {n: tuning.truth(n) for n in range(10)})
        give(space, "second", {0: 5, 1: 5, 2: tuning.truth(2)})
        in_second_queue(space, "second", {str(n): tuning.truth(n) for n in range(10, 13)})
        assert "11 labelled cases" in space.harness("calibrate", "run", *TUNE).err
        in_second_queue(space, "second", {"13": tuning.truth(13)})
        held_out = space.harness("calibrate", "run", *TUNE, "--json").json["held_out"]
    assert len(held_out) == 6 and not {"0", "1"} & set(held_out)
