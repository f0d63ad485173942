import json
import re

import pytest

from harness.checks.syntax import ROW_NAMES, parse_check
from harness.features.workspace.reference import descriptions, inventory, reference
from tests.support.workspace import ROOT


@pytest.mark.parametrize("group", descriptions())
def test_each_name_in_the_code_has_a_description_and_no_other_does(group):
    described = {name for name, text in descriptions()[group].items() if text.strip()}
    assert described == set(inventory()[group]), "edit harness/features/workspace/templates/descriptions.yaml"


def test_the_manual_holds_what_the_command_prints(space):
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert space.harness("reference").out == page, "run: harness reference > docs/reference.md"
    assert space.harness("reference", "--json").json == {"reference": page}


def test_every_described_name_is_on_the_page():
    page = reference()
    for group in descriptions().values():
        assert [name for name in group if not re.search(rf"`{re.escape(name)}[`(]", page)] == []


def test_each_code_that_a_row_can_get_is_listed():
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "harness").rglob("*.py"))
    given = set(re.findall(r'Finding\(\s*"([A-Z_]+)"', sources))
    assert {"FORMAT_ERROR", "NO_VERDICT"} <= given <= {*inventory()["codes"], *inventory()["causes"]}


def test_the_example_plan_case_and_prompt_pass_check_together(space):
    plan, case, prompt = (m[2] for m in re.finditer(r"^(`{3,})\w+\n(.*?)^\1$", reference(), re.M | re.S))
    space.harness("init")
    space.write("plans/posts.md", plan)
    space.write("prompt_templates/posts/evaluator.v1.md", prompt)
    space.write("prompt_templates/posts/agent.v1.md", "You moderate posts.")
    space.cases([json.loads(case)], "datasets/posts.v1.xlsx")
    assert space.harness("check", "plans/posts.md", "--json").json["errors"] == []


def test_the_example_checks_are_valid():
    table = reference(["checks"]).partition("| To require")[2].partition("\n\n")[0]
    checks = re.findall(r"`(.+)`", table)
    assert checks
    for check in checks:
        assert parse_check(check, ROW_NAMES).paths
