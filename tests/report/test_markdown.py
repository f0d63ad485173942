import re
from string import Formatter
from typing import get_args

import pytest

from harness.core.calls import Adaptation
from harness.core.result import RUNTIME_CODES, FindingKind, FormatFault
from harness.report.words import load_words
from tests.report.runs import CLARITY, DOWN, moderation, plan_of, row, text_of, worst_ids, written

BANNED = """---
lists: {banned: banned.txt}
---
## Hard rules
| Rule | Requirement | Check | Error |
|---|---|---|---|
| clean | No banned word is used. | `not found(banned, text)` | BANNED |
"""


def test_the_report_goes_from_the_targets_to_the_method(tmp_path):
    plan = moderation(tmp_path).plan
    text = text_of(tmp_path)
    assert re.findall("^## (.*)", text, re.M) == [
        *("Metrics", "Main causes", "Notes", "Goal", "Problems", "Metrics by tag", "Failures by tag"),
        *("Confusion matrices", "Expected against actual: total", "Score distributions"),
        *("Execution and parsing", "Provenance"),
    ]
    assert "| Filter precision | 18.2% | >= 90% | **missed** | 7.3% to 38.5% | 22 | 4 |" in text
    assert "| edge | 10 | 10 | 4 | 40% | WRONG_CHOICE 4 |" in text
    assert "| false | **18** | 24 | **4** |" in text
    assert "refused a JSON schema" in text
    assert f"judge.md, version 2, hash {plan.prompt.hash}" in text
    assert "50 calls, 9,100 tokens in (1,200 cached), 2,050 out, cost $0.0125" in text


def test_a_chinese_plan_gets_a_chinese_report(tmp_path):
    moderation(tmp_path, language="zh")
    assert "共 50 条，50 条得到回答。" in text_of(tmp_path)
    assert "should_filter 为 true，应为 false。" in text_of(tmp_path)


def test_failed_calls_are_told_apart_from_answers(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)")
    written(tmp_path, plan, [row(plan, i, DOWN if i < 4 else {"x": 1}, {"x": 1}) for i in range(50)])
    assert "50 rows, 46 answered" in text_of(tmp_path)
    assert "| 3 | agent error | The call to the agent failed: HTTP 500" in text_of(tmp_path)


def test_untidy_answers_and_verdicts_are_counted_and_each_unreadable_reply_is_shown(tmp_path):
    plan = plan_of(tmp_path, prompt=CLARITY)
    verdict = '{"clarity": 4, "reason": "Fine.", "errors": []}'
    rows = [
        row(plan, 1, '```json\n{"x": 1}\n```', verdicts=[verdict]),
        row(plan, 2, 'Here: {"x": 1}', verdicts=[f"```json\n{verdict}\n```"]),
        row(plan, 3, {"x": 1}, verdicts=["first mumble", "second mumble", "third mumble"]),
    ]
    summary = written(tmp_path, plan, rows).summary
    assert (summary.untidy, summary.fenced) == (2, 1)
    assert "1 strict, 1 repaired, 0 salvaged" in text_of(tmp_path)
    assert re.findall(r"(\w+) mumble\n```", text_of(tmp_path)) == ["first", "second", "third"]


def test_a_value_is_never_rounded_across_its_target(tmp_path):
    plan = plan_of(tmp_path, "Error | mae(x) | <= 5")
    written(tmp_path, plan, [row(plan, 1, {"x": 5.00004}, {"x": 0})])
    assert "| 5.00004 | <= 5 | **missed** |" in text_of(tmp_path)


def test_a_rare_error_has_its_row_among_the_worst(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)")
    rows = [row(plan, i, {"x": 2}, {"x": 1}) for i in range(30)]
    written(tmp_path, plan, [*rows, row(plan, "fenced", '```\n{"x": 1}\n```', {"x": 1})])
    assert worst_ids(tmp_path) == [*"0123", "fenced"]
    assert "26 more rows are in results.xlsx" in text_of(tmp_path)


def test_missing_labels_extra_labels_and_listed_words_are_named(tmp_path):
    plan = plan_of(tmp_path, "f1(styles)", prompt=BANNED, files={"banned.txt": "最低价\n第一"})
    written(tmp_path, plan, [row(plan, 1, {"styles": ["极简", "最低价"]}, {"styles": ["极简", "复古"]})])
    text = text_of(tmp_path)
    assert "| styles | 复古 | 1 | 0 |\n| styles | 最低价 | 0 | 1 |" in text
    assert "| clean | 最低价 | 1 |" in text
    assert "| BANNED + WRONG_CHOICE | 1 | No banned word is used." in text


def tables_under(folder, heading):
    section = text_of(folder).partition(f"## {heading}\n")[2].partition("\n## ")[0].replace("**", "")
    tables = (block.splitlines() for block in section.strip().split("\n\n") if block.startswith("|"))
    return [[line[2:-2].split(" | ") for line in (header, *lines)] for header, _, *lines in tables]


def test_made_up_classes_do_not_widen_a_confusion_matrix_without_end(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)")
    rows = [row(plan, i, {"x": "cat" if i < 5 else f"junk {i}"}, {"x": "cat"}) for i in range(40)]
    written(tmp_path, plan, rows)
    header, first, *_ = tables_under(tmp_path, "Confusion matrices")[0]
    assert (header[-1], first) == ("(other)", ["cat", "5", "1", "1", "1", "32"])


def test_an_edge_is_in_the_band_above_it(tmp_path):
    plan = plan_of(tmp_path, "band_agreement(x, [60, 80])")
    written(tmp_path, plan, [row(plan, 1, {"x": 80}, {"x": 60})])
    ((header, *lines),) = tables_under(tmp_path, "Confusion matrices")
    assert header[1:] == ["< 60", "60 to < 80", ">= 80"]
    assert ["".join(line[1:]) for line in lines] == ["000", "001", "000"]


@pytest.mark.parametrize("step", [0, 1e-9, 0.37, -12, 1e100])
def test_a_distribution_counts_every_value_in_a_few_bars(tmp_path, step):
    plan = plan_of(tmp_path, "mae(x)")
    rows = [row(plan, i, {"x": 3 + i * step}, {"x": 1}) for i in range(30)]
    written(tmp_path, plan, rows)
    (_, (_, *bars)), scores = tables_under(tmp_path, "Score distributions")
    assert sum(map(int, bars)) == 30
    assert [line[-1] for line in scores] == ["1", "30"]
    assert len(bars) <= 11


def test_both_languages_have_the_same_phrases_and_facts():
    def facts(language):
        phrases = load_words(language).phrases.items()
        return {key: {name for _, name, _, _ in Formatter().parse(text) if name} for key, text in phrases}

    assert facts("zh") == facts("en")


def test_every_finding_fault_code_and_adaptation_has_words():
    needed = {f"finding.{kind}" for kind in get_args(FindingKind) if kind not in ("format", "labels")}
    needed |= {f"fault.{fault}" for fault in get_args(FormatFault)}
    needed |= {f"note.{adaptation}" for adaptation in get_args(Adaptation)}
    assert needed | {f"code.{code}" for code in RUNTIME_CODES} <= load_words("en").phrases.keys()
