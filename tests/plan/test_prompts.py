import pytest

from tests.plan.samples import PLAN, PROMPT, chinese, edited, english
from tests.support.plan_files import loaded

BARE_PLAN = PLAN.partition("## Metrics")[0]
PROSE_PROMPT = """\
##角色定义
你负责逐条检查「内容审核」的结论。
##工具声明
-{agentId}：把帖子交给它，取回原始输出
##约束
1.先调用工具，再下结论
2.只给出一个 JSON
##工作流程
1.读出帖子和 ground_truth
2.对比两边的过滤结论
##输出 Schema
{
  "post_id": "帖子编号",
  "filter": {"predicted": true/false, "expected": true},
  "scores": {"total": 0-100, "note": "..."},  // 总分
  "errors": ["FORMAT_ERROR", ...]
}
"""


def prompt_of(folder, text, **more):
    return loaded(folder, english(BARE_PLAN, text) | more).prompt


def test_rules_rubrics_and_schema_are_read(tmp_path):
    prompt = prompt_of(tmp_path, PROMPT)
    assert (prompt.settings.version, prompt.settings.mode) == ("1.10", "direct")
    assert prompt.text.startswith("## Role\nYou judge moderator.")
    assert [(rule.name, rule.error, bool(rule.check)) for rule in prompt.rules] == [
        ("short_reason", "TOO_LONG", True),
        ("same_cause", "WRONG_REASON", False),
    ]
    assert [(r.name, r.scale, r.pass_level) for r in prompt.rubrics] == [("clarity", (1, 5), 3)]
    assert prompt.output_schema["required"] == ["kept_facts"]


def test_a_chinese_prompt_is_read(tmp_path):
    prompt = loaded(tmp_path, chinese()).prompt
    assert prompt.judged_names == ["原因一致", "表达 清晰"]
    assert prompt.rules[0].check.paths == {("output", "理由")}
    assert prompt.rubrics[0].levels == {5: "一读即懂", 3: "需读两遍", 1: "无法理解"}
    assert prompt.rubrics[0].pass_level == 3


@pytest.mark.parametrize(
    "heading", ["##输出 Schema\n", "##输出 Schema", "## 输出Schema：\n按下面的样子输出：\n"]
)
def test_prose_with_an_example_object_is_a_whole_prompt(tmp_path, heading):
    plan = BARE_PLAN + "## 指标\n|度量|\n|-|\n|precision(verdict.filter.predicted, truth=should_filter)|"
    prompt = loaded(tmp_path, english(plan, edited(PROSE_PROMPT, "##输出 Schema\n", heading))).prompt
    fields = prompt.output_schema["properties"]
    assert "-moderator：" in prompt.text and prompt.settings.mode == "agent"
    assert fields["filter"]["properties"]["predicted"]["type"] == ["boolean", "null"]
    assert fields["scores"]["properties"]["total"]["type"] == ["number", "null"]
    assert fields["errors"]["items"]["type"] == ["string", "null"]


def test_a_schemas_references_are_spelt_out(tmp_path):
    schema = '{"properties": {"a": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}'
    prompt = prompt_of(tmp_path, f"## Output schema\n{schema}")
    assert prompt.output_schema["properties"] == {"a": {"type": "integer"}}


@pytest.mark.parametrize(
    "levels",
    [
        "- **2**: good\n- **1**: bad",
        "* 2 points — good\n* 1 point — bad",
        "2 分 good\n1 分 bad",
        "2. good\n1. bad",
        "●2 分：good\n●1 分：bad",
        "- ２：good\n- １：bad",
        "| Score | Meaning |\n|---|---|\n| 2 | good |\n| 1 | bad |",
        "｜分值｜含义｜\n｜---｜---｜\n｜2｜good｜\n｜1｜bad｜",
        "- 2: good\n- 1: bad\n\nNotes:\n1. Be fair.\n3. Be brief.",
        "- 2: good\n- 1 - bad",
        "- 2 (good)\n- 1 (bad)",
    ],
)
def test_a_rubrics_levels_are_read_in_any_usual_form(tmp_path, levels):
    [rubric] = prompt_of(tmp_path, f"## Rubric: tone\n{levels}").rubrics
    assert {level: text.strip("()") for level, text in rubric.levels.items()} == {2: "good", 1: "bad"}


@pytest.mark.parametrize(
    "line",
    [
        "PASS: 4",
        "**Pass:** >= 4",
        "Pass = 4",
        "Pass >= 4",
        "Pass mark: 4",
        "及格线：4 分及以上",
        "及格分数：４",
    ],
)
def test_a_rubrics_pass_is_never_overlooked(tmp_path, line):
    assert prompt_of(tmp_path, f"## Rubric: tone\n- 5: a\n- 1: b\n\n{line}").rubrics[0].pass_level == 4


@pytest.mark.parametrize("line", ["- 1-2: c", "1–2 分：c", "| 2~1 | c |"])
def test_a_range_of_levels_is_part_of_the_scale(tmp_path, line):
    [rubric] = prompt_of(tmp_path, f"## Rubric: tone\n- 5: a\n- 3: b\n{line}").rubrics
    assert rubric.levels == {5: "a", 3: "b", 2: "c", 1: "c"}


def test_a_pipe_inside_backticks_is_text_and_pass_bounds_a_number(tmp_path):
    table = """
        ## Hard rules
        | Rule | Check | Pass |
        |---|---|---|
        | a | `matches("是|否", text)` | |
        | b | `len(text)` | ≤ 9 |
        | c | `len(text) / 9` | Score |
    """
    a, b, c = prompt_of(tmp_path, table).rules
    assert (a.check.text, a.error) == ('matches("是|否", text)', "RULE_BROKEN")
    assert (b.bound.text, c.gives_credit) == ("<= 9", True)


def test_an_example_in_a_fence_is_no_section(tmp_path):
    assert not prompt_of(tmp_path, "```\n## Rubric: tone\n- 2: a\n- 1: b\n```").needs_verdict


def test_an_included_rubric_counts(tmp_path):
    included = {"prompts/parts/tone.md": "## Rubric: tone\n- 2: a\n- 1: b\n"}
    assert prompt_of(tmp_path, "{% include 'parts/tone.md' %}", **included).judged_names == ["tone"]


def test_a_word_list_is_hashed_with_the_prompt(tmp_path):
    text = "---\nlists: {banned: banned.txt}\n---\nJudge."
    before = prompt_of(tmp_path, text, **{"prompts/banned.txt": "\ufeff最低价\r\n\r\n 第一 \r\n".encode()})
    after = prompt_of(tmp_path, text, **{"prompts/banned.txt": "最低价"})
    assert before.lists == {"banned": ("最低价", "第一")}
    assert before.hash != after.hash and before.judged_hash == after.judged_hash


@pytest.mark.parametrize(
    ("old", "new", "verdicts_hold"),
    [
        ("<= 40`", "<= 30`", True),
        ("Pass: 3", "Pass: 5", True),
        ("each cause", "one cause", False),
        ("Plain at once", "Plain", False),
        ("You judge", "You gently judge", False),
    ],
)
def test_stored_verdicts_hold_until_the_judged_part_changes(tmp_path, old, new, verdicts_hold):
    before, after = prompt_of(tmp_path, PROMPT), prompt_of(tmp_path, edited(PROMPT, old, new))
    assert before.hash != after.hash
    assert (before.judged_hash == after.judged_hash) is verdicts_hold


@pytest.mark.parametrize(
    "text", ["---\nBe brief.\n---\nGo.", "---\nRole: editor\n---\nGo.", "---\nGo.", "\n Go.\n"]
)
def test_an_agents_prompt_loses_nothing_but_front_matter(tmp_path, text):
    plan = edited(BARE_PLAN, "name: moderator", "prompt: agent.md")
    expected = "Go." if "Role" in text else text
    assert loaded(tmp_path, english(plan) | {"agent.md": text.encode()}).agent_prompt.text == expected
