"""Each fault is reported once, with its file and line, and does not hide the others."""

import random

import pytest

from tests.plan.samples import PLAN, PROMPT, chinese, edited, english, with_metric
from tests.support.plan_files import faults_in


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("  name:", "  nmae:", 4, 'no key "agent.nmae". Did you mean "name"?'),
        ("dataset: cases.xlsx", "repeats: 2", 1, "names no dataset"),
        ("  name: moderator", "\tname: moderator", 4, "Indent with spaces"),
        ("  name: moderator", "  model: openai/other", 5, "already set at plan.md:4"),
        ("  name: moderator", "  user: {{ title }}", 4, "quotes"),
        ("  name: moderator", "  user: '{{ title'", 4, "template is broken"),
        ("  name: moderator", "  user: '{{ title | uper }}'", 4, "uper"),
        ("  name: moderator", "  python: a.py:f", 3, "exactly one of"),
        ("  name: moderator", "  timeout: soon", 4, "agent.timeout"),
        ("  name: moderator", "  api_key_env: sk-dummy-123", 4, "not the key itself"),
        ("  name: moderator", "  prompt: absent.md", 4, "absent.md cannot be read"),
        ("  name: moderator", "  price: {input: 1}", 4, "agent.price.output is missing"),
        ("model: openai/small", "command: python a.py", 5, "list of arguments"),
        ("model: openai/small", "http: {url: 'example.com'}", 5, "http://"),
        ("openai/small", "gpt-small", 5, "openai/ID"),
        ("openai/small", "compatible/small", 5, "needs agent.base_url"),
        ("  model: anthropic/large\n", "", 6, "Add evaluator.model"),
        ("prompts/judge.md", "judge.md", 8, "cannot be read"),
        ("reason]\n---", "reason]", 1, "---"),
        ("## Metrics", "Metrics:", 18, "Put it under `## Metrics`"),
        ("model: openai/small", "http: {url: 'http://a', headers: {A: '{{ a'}}", 5, "template is broken"),
        ("## Metrics", "## Numbers", 18, "Put it under `## Metrics`"),
        ("| Target |", "| Traget |", 18, 'Did you mean "target"?'),
        ("| Band ", "| precision ", 22, "already at plan.md:21"),
        ("| >= 90% |", "| >= 90% | 1 |", 21, "more cells"),
    ],
)
def test_a_fault_in_the_plan(tmp_path, old, new, line, said):
    [fault] = faults_in(tmp_path, english(edited(PLAN, old, new)))
    assert fault.startswith(f"plan.md:{line}: ") and said in fault
    assert "sk-dummy" not in fault


@pytest.mark.parametrize(
    ("measure", "target", "said"),
    [
        ("precison(a)", "", 'Did you mean "precision"?'),
        ("mae()", "", "needs its field"),
        ("mae(a, b)", "", "one argument too many"),
        ("mae(a[].b[].c)", "", "one list"),
        ("mae(a[id].b, truth=c)", "", "in the same way"),
        ("f1(a, average=micro)", "", "macro"),
        ("band_agreement(a, [80, 60])", "", "rising numbers"),
        ("percentile(latency, 0.95)", "", "from 1 to 100"),
        ("judge(clarty)", "", 'Did you mean "clarity"?'),
        ("judge(same_cause)", "", "rate(same_cause)"),
        ("mae(verdict.kept_fact)", "", 'Did you mean "kept_facts"?'),
        ("mae(a)", "5", "Write a sign"),
        ("recall(a)", ">= 90", "Did you mean >= 90%?"),
        ("judge(clarity)", ">= 80%", "from 1 to 5"),
    ],
)
def test_a_fault_in_a_metric(tmp_path, measure, target, said):
    [fault] = faults_in(tmp_path, english(with_metric(measure, target)))
    assert fault.startswith("plan.md:25: ") and said in fault


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("mode: direct", "mode: batch", 3, "'agent' or 'direct'"),
        ("mode: direct", "lists: {banned: absent.txt}", 3, "absent.txt cannot be read"),
        ("mode: direct\n---", "mode: direct", 1, "---"),
        ("{{ agent.name }}", "{{ input.title }}", 6, "never over a row"),
        ("{{ agent.name }}", "{{ agent.name }", 6, "raw"),
        ("len(output.reason)", "len(reason)", 11, "output.reason"),
        ("len(output.reason) <= 40", "不超过 40 字", 11, "not an expression"),
        ("len(output.reason)", "verdict.kept", 11, 'no field "kept"'),
        ("| same_cause ", "| Clarity ", 14, "already taken by prompts/judge.md:12"),
        ("- 3:", "- 5:", 16, "level 5 is described twice"),
        ("Pass: 3", "Pass: 6", 19, "from 1 to 5"),
        ('"integer"', '"whole"', 21, "not a valid JSON Schema"),
        ('["kept_facts"]}', "[", 21, "Output schema"),
        ("## Hard rules", "## Things to check", 9, "Put it under `## Hard rules`"),
    ],
)
def test_a_fault_in_the_prompt(tmp_path, old, new, line, said):
    plan = edited(PLAN, "rate(short_reason)", "pass_rate()")
    [fault] = faults_in(tmp_path, english(plan, edited(PROMPT, old, new)))
    assert fault.startswith(f"prompts/judge.md:{line}: ") and said in fault


def test_all_faults_are_found_at_once(tmp_path):
    plan = edited(with_metric("precison(a)"), "  name:", "  nmae:")
    faults = faults_in(tmp_path, english(plan, edited(PROMPT, "len(", "length(")))
    assert {fault.partition(": ")[0] for fault in faults} == {
        "plan.md:4",
        "plan.md:25",
        "prompts/judge.md:11",
    }


def test_a_line_below_an_include_keeps_its_own_number(tmp_path):
    prompt = edited(edited(PROMPT, "len(", "length("), "{{ agent.name }}", "{% include 'long.md' %}")
    [fault] = faults_in(tmp_path, english(prompt=prompt) | {"prompts/long.md": "a\nb\nc\n"})
    assert fault.startswith("prompts/judge.md:11: ")


def test_a_fault_in_an_included_file_names_that_file(tmp_path):
    files = english(prompt=PROMPT + "{% include 'tone.md' %}") | {"prompts/tone.md": "x\n## Rubric: tone\n"}
    [fault] = faults_in(tmp_path, files)
    assert fault.startswith("prompts/tone.md:2: ")


@pytest.mark.parametrize("files", [english(), chinese()], ids=["en", "zh"])
def test_no_slip_of_the_keyboard_ends_in_a_traceback(tmp_path, files):
    chance = random.Random(1)
    slips = [*"|`:{}[]()\"'#-*&!%,.\n\t 0：", "", "{{", "{%", "---\n", "<!--", "```\n"]
    refused = 0
    for _ in range(150):
        name = chance.choice(list(files))
        at = chance.randrange(len(files[name]))
        text = files[name][:at] + chance.choice(slips) + files[name][at + chance.choice([0, 1, 5]) :]
        refused += bool(faults_in(tmp_path, files | {name: text}))
    assert 0 < refused < 150
