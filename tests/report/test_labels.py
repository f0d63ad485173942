"""What a report says of the labels that it rests on."""

import json

import pytest

from tests.report import pages
from tests.report.runs import DOWN, plan_of, printed, records, row, sheet_of, shown, text_of, written

browser, visit = pages.browser, pages.visit

LIMITED = """## Hard rules
| Rule | Requirement | Check |
|---|---|---|
| short | It is short. | `len(text) <= ground_truth.limits.most` |
"""
TRUTH = {"x": 1, "unread": 2, "limits": {"most": 99, "least": 1}, "items": [{"id": "a", "n": 1}]}


def with_evidence(folder, **keys):
    plan = plan_of(folder, "accuracy(x)", **keys)
    rows = [
        row(plan, 1, {"x": 2}, {"x": 1}, metadata={"evidence": {"x": "=Policy <b>4.2</b>"}}),
        row(plan, 2, {"x": 2}, {"x": 1}, metadata={"evidence": "第三行是广告"}),
        row(plan, 3, {"x": 1}, {"x": 1}, metadata={"evidence": "Undisputed"}),
    ]
    return written(folder, plan, rows), rows


def test_a_labels_evidence_stands_beside_a_failed_row(tmp_path):
    report, rows = with_evidence(tmp_path)
    assert "- x is 2, expected 1.\n- Evidence for x: =Policy &lt;b>4.2&lt;/b>\n" in text_of(tmp_path)
    assert "Evidence for the label: 第三行是广告" in printed(report)
    assert "Evidence for x: =Policy <b>4.2</b>" in shown(report.plan, rows[0])
    assert "Undisputed" not in text_of(tmp_path)
    first = records(sheet_of(tmp_path))[0]
    assert list(first.items())[-3:-1] == [("x (actual)", 2), ("Label's evidence", "x: =Policy <b>4.2</b>")]
    assert json.loads(text_of(tmp_path, "results.jsonl").splitlines()[1])["evidence"] == {"": "第三行是广告"}


def test_the_page_shows_evidence_in_the_list_and_finds_it(visit, tmp_path):
    with_evidence(tmp_path, language="zh")
    page = visit(tmp_path / "report.html", "#q=policy")
    assert pages.listed(page) == ["1"]
    assert "标注依据：=Policy <b>4.2</b>" in page.locator("#list").inner_text()
    page.locator("#list .open").click()
    assert page.locator("#detail-body").inner_text().count("Policy") == 1


@pytest.mark.parametrize(
    ("marked", "count"),
    [
        (True, 3),
        (False, 0),
        (["unread"], 0),
        ("x、unread", 1),
        (["ground_truth.x", "limits"], 2),
        (["limits.most"], 1),
        (["limits.least"], 0),
        (["items[id].n"], 1),
        (["absent"], 0),
    ],
)
def test_only_unconfirmed_labels_that_a_measure_or_a_check_reads_are_counted(tmp_path, marked, count):
    plan = plan_of(tmp_path, "accuracy(x)", "mae(items[id].n)", "accuracy(absent)", prompt=LIMITED)
    result = row(plan, 1, {"x": 1}, TRUTH, metadata={"model_labelled": marked})
    summary = written(tmp_path, plan, [result]).summary
    assert (summary.unconfirmed_labels, len(summary.notes)) == (count, bool(count))


def test_a_label_counts_once_however_often_it_ran_and_not_if_it_never_met_an_answer(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)", repeats=2)
    answers = {"twice": ({"x": 1}, {"x": 1}), "late": (DOWN, {"x": 1}), "never": (DOWN, DOWN)}
    rows = [
        row(plan, name, answer, {"x": 1}, repeat=repeat, metadata={"model_labelled": True})
        for name, given in answers.items()
        for repeat, answer in enumerate(given)
    ]
    written(tmp_path, plan, rows)
    assert "rests on 2 model-labelled labels that no person has confirmed, in 2 cases (x)." in text_of(
        tmp_path
    )
