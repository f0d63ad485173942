from xml.etree import ElementTree

from tests.report.runs import DOWN, plan_of, row, written


def test_targets_and_rows_are_suites_whose_counts_are_true(tmp_path):
    plan = plan_of(tmp_path, "Right | accuracy(x) | >= 90%", "kappa(x)")
    answers = [{"x": 1}, {"x": 2}, DOWN, None]
    written(tmp_path, plan, [row(plan, i, answer, {"x": 1}) for i, answer in enumerate(answers)])
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    targets, rows = ({case.get("name"): [child.tag for child in case] for case in suite} for suite in root)
    assert rows == {"0": [], "1": ["failure"], "2": ["error"], "3": ["skipped"]}
    assert targets == {
        "Format compliance": [],
        "Field completeness": [],
        "Right": ["failure"],
        "Incomplete": ["error"],
    }
    assert root.find("testsuite[2]/testcase/failure").get("message") == "x is 2, expected 1."
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for suite in (root, *root):
        assert {name: int(suite.get(name)) for name in tags} == {
            name: len(list(suite.iter(tag))) for name, tag in tags.items()
        }
