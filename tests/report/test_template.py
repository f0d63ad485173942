from pathlib import Path

import pytest

from harness.report.render.markdown import BUILT_IN, report_parts
from tests.report.runs import moderation, plan_of, row, text_of, written
from tests.support.workspace import ROOT

OWN = "prompt_templates/report.md"


def run_with(space, template, answer='{"x": 2}', **keys):
    space.write(OWN, template)
    return space.recorded([answer], [{"x": 1}], "accuracy(x) | >= 90%", **keys)


def test_the_blank_template_is_the_built_in_one():
    assert (ROOT / "prompt_templates/blank/report.md").read_bytes() == BUILT_IN.read_bytes()


def test_the_names_are_those_that_the_manual_promises_and_the_built_in_uses_each(tmp_path):
    names = list(report_parts(moderation(tmp_path)))
    manual = (ROOT / "docs/reports.md").read_text(encoding="utf-8").partition("### Your own layout")[2]
    table = manual.partition("\n## ")[0].splitlines()
    assert [line.split("`")[1] for line in table if line.startswith("| `")] == names
    assert all(f"{{{{ {name} }}}}" in BUILT_IN.read_text(encoding="utf-8") for name in names)


def test_a_workspaces_template_orders_the_sections_and_adds_its_own_words(space):
    ran = run_with(
        space, "\ufeff# 周报：{{ title }}\r\n\r\n{{ metrics }}\r\n\r\n{{ goal or '无' }}\r\n\r\n{{ outcome }}"
    )
    text = ran.file("report.md")
    assert text.startswith("# 周报：A plan\n\n## Metrics\n\n| Metric |")
    assert text.endswith("\n\n无\n\n**Fail**: 1 of 3 targets missed: accuracy(x).\n")
    assert ran.json["notes"] == []


def test_an_empty_section_leaves_no_gap_and_an_answers_blank_lines_stay(space):
    template = "{{ title }}\n\n{{ goal }}\n\n{% if explanation %}\nWhy\n{% endif %}\n{{ problems }}"
    text = run_with(space, template, answer="a\n\n\n\n{{ 7 * 7 }}").file("report.md")
    assert text.startswith("A plan\n\n## Problems\n")
    assert "a\n\n\n\n{{ 7 * 7 }}" in text


@pytest.mark.parametrize(
    ("broken", "problem"),
    [
        ("{{ metrcs }}", "'metrcs' is undefined. A template can name: title, ship,"),
        ("{{ metrics }", "unexpected '}'"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ title | nosuch }}", "No filter named 'nosuch'"),
        ("{{ title.__class__ }}", "is unsafe"),
        ("{% include 'plan.md' %}", "no loader"),
    ],
)
def test_a_broken_template_costs_nothing_and_its_line_is_named(space, broken, problem):
    ran = run_with(space, f"# Mine\n\n{broken}\n")
    (note,) = ran.json["notes"]
    assert note.startswith(f"{OWN}:3: ")
    assert problem in note
    assert (ran.code, len(ran.results)) == (1, 1)
    assert "## Metrics" in ran.file("report.md")
    assert all("built-in template was used" in ran.file(name) for name in ("report.md", "report.html"))


def test_a_template_that_cannot_be_read_is_named_in_the_plans_language(tmp_path):
    plan, own = plan_of(tmp_path, language="zh"), tmp_path / "own.md"
    own.write_bytes("# 周报".encode("gbk"))
    for template, problem in ((own, "不是 UTF-8"), (Path(tmp_path), "已改用内置模板")):
        written(tmp_path, plan, [row(plan, 1, "{}")], template=template)
        assert problem in text_of(tmp_path)
