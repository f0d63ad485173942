import ast
import copy
import pickle
import re

import pytest
import typer
import yaml

from harness import api
from harness.cli.main import app
from harness.core.errors import BadInput
from harness.core.language import CATALOGUES, PLACEHOLDER, languages, msg, translated
from tests.support.model_server import ModelServer, error
from tests.support.workspace import ROOT, model

TEMPLATE_AT = {"msg": 0, "at": 1, "error": 1, "warn": 1}
ENGLISH_SENTENCE = re.compile(r"\b[A-Za-z']{2,} [a-z]+ [a-z]{2,}\b")
PLAN = """\
---
dataset: cases.csv
{keys}
---
# 审核

## 指标
| 指标 | 度量 | 目标 |
|-|-|-|
| 准确率 | `{measure}` | >= 90% |

## 评测集
| 用例 | 至少 |
|-|-|
| 全部 | 20 |
"""


def chinese_plan(space, keys="agent: {recorded: answer}", measure="accuracy(label)"):
    rows = [[n, f"标题{n}", label, '{"label": "好"}'] for n, label in enumerate("好好坏", 1)]
    space.sheet([["id", "title", "ground_truth.label", "answer"], *rows], "cases.csv")
    return space.write("plan.md", PLAN.format(keys=keys, measure=measure))


def said(ran):
    assert not ENGLISH_SENTENCE.findall(ran.out + ran.err)
    return ran.out + ran.err


def messages_in_the_source():
    """Each template, and how many facts it is given."""
    for file in (ROOT / "harness").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            name = isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", None))
            if name in TEMPLATE_AT and (given := node.args[TEMPLATE_AT[name] :]):
                assert not isinstance(given[0], ast.JoinedStr), f"{file}:{node.lineno} needs a template"
                if isinstance(getattr(given[0], "value", None), str):
                    yield given[0].value, None if isinstance(given[-1], ast.Starred) else len(given) - 1


def help_texts(verb):
    yield from filter(None, (verb.help, verb.epilog, *(option.help for option in verb.params)))
    for each in getattr(verb, "commands", {}).values():
        yield from help_texts(each)


def names_in(template):
    return {name for name, _ in PLACEHOLDER.findall(template)}


def test_every_message_has_its_facts_and_a_translation_and_none_is_left_over():
    messages = set(messages_in_the_source())
    assert [text for text, facts in messages if facts not in (None, len(names_in(text)))] == []
    english = {text for text, _ in messages} | set(help_texts(typer.main.get_command(app)))
    texts = list(ROOT.glob("harness/features/*/templates/*.txt"))
    for language in languages():
        own, of_libraries = yaml.load_all((CATALOGUES / f"{language}.yaml").read_bytes(), yaml.CSafeLoader)
        assert set(own) == english
        assert [
            text for text, other in (own | of_libraries).items() if names_in(text) != names_in(other)
        ] == []
        assert [text for text in texts if not (text.parent / language / text.name).exists()] == []


def test_a_chinese_plan_is_checked_linted_and_listed_in_chinese(space):
    plan = chinese_plan(space)
    assert "3 个用例都没有问题" in said(space.harness("check", plan))
    assert "现有 3 个，至少要 20 个" in said(space.harness("dataset", "lint", plan))
    assert "还没有运行记录" in said(space.harness("history", plan))
    assert "还没有运行记录" in said(space.harness("show", plan))
    said(space.harness("run", plan))
    for arguments in ([plan], []):
        assert re.search("结论 +条数.*未通过", said(space.harness("history", *arguments)), re.S)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"measure": "acuracy(label)"}, "错误：plan.md:10: 没有“acuracy”这个度量。是不是想写“accuracy”？"),
        ({"measure": "mae(label)"}, "cases.csv, 第 2 行: mae(label) 需要数字，而“好”不是。"),
        ({"keys": "agent: {recorded: answer}\nrepeats: 0"}, "repeats 必须不小于 1。"),
        (
            {"keys": "agent: {model: x/y, base_url: z}"},
            "agent.base_url 必须是以 http:// 或 https:// 开头的地址。",
        ),
        ({"keys": "agent: a: b"}, "文件头不是合法的 YAML：这里不应有冒号。"),
    ],
)
def test_a_faulty_chinese_plan_gets_its_errors_in_chinese(space, changes, expected):
    assert expected in said(space.harness("check", chinese_plan(space, **changes)))


def test_a_plan_saved_as_gbk_is_told_so_in_chinese(space):
    (space.root / "plan.md").write_bytes(PLAN.encode("gbk"))
    assert "请另存为 UTF-8" in said(space.harness("run", "plan.md"))


def test_programs_get_english_whatever_is_spoken(space):
    ran = space.harness("check", plan := chinese_plan(space, measure="acuracy(label)"), "--json")
    assert ran.json["errors"][0]["message"] == 'there is no measure "acuracy". Did you mean "accuracy"?'
    assert "没有“acuracy”这个度量" in ran.err
    with pytest.raises(BadInput, match="there is no measure"):
        api.run(plan)


@pytest.mark.parametrize("asked", ["zh", "zh_CN", "zh-CN", "ZH_cn.UTF-8"])
def test_the_variable_speaks_chinese_with_no_plan(space, monkeypatch, asked):
    monkeypatch.setenv("HARNESS_LANG", asked)
    assert "无法读取 gone.md：没有这个文件或文件夹。" in said(space.harness("check", "gone.md"))


def test_the_variable_wins_over_the_plan_unless_it_names_no_known_language(space, monkeypatch):
    monkeypatch.setenv("HARNESS_LANG", "en")
    assert "No faults in 3 cases" in space.harness("check", chinese_plan(space)).out
    monkeypatch.setenv("HARNESS_LANG", "../fr")
    assert "3 个用例都没有问题" in space.harness("check", "plan.md").out


def test_advice_names_a_commands_option_in_chinese_too(space, monkeypatch):
    monkeypatch.setenv("HARNESS_LANG", "zh")
    (space.root / "old.csv").write_bytes("标题\n你好\n".encode("gbk"))
    assert "或设置 --encoding：" in said(space.harness("dataset", "columns", "old.csv"))


def test_why_a_run_stopped_is_stored_in_english_and_shown_in_chinese(space, monkeypatch):
    with ModelServer(lambda seen: error(401, "无效")) as server:
        plan = chinese_plan(space, f"agent: {model(server, 'agent')}")
        ran = space.run()
    assert "refused the API key. Check the key in TEST_KEY." in ran.json["stopped"]
    for text in (ran.err, ran.file("report.md"), space.harness("history", plan).out):
        assert "不接受这个" in text
        assert "refused" not in text


def test_the_variable_changes_no_request_and_no_file_of_a_run(space, monkeypatch):
    space.cases([{"q": "a", "ground_truth": {"label": "x"}}])
    with ModelServer(lambda seen: error(400, "no")) as server:
        space.plan("accuracy(label)", agent=model(server, "agent"))
        english = space.run()
        monkeypatch.setenv("HARNESS_LANG", "zh")
        chinese = space.run()
    assert chinese.results == english.results
    assert "the server refused the request" in chinese.file("report.md")
    assert server.requests[0].body == server.requests[1].body


def test_a_users_text_is_never_translated_or_filled_in():
    message = msg('there is no key "{key}".{advice}', "the file is empty. {advice}", "")
    assert translated(message, "zh") == "没有“the file is empty. {advice}”这个配置项。"
    assert translated("the file is empty.", "zh") == "the file is empty."


def test_a_message_outlives_an_exception_a_copy_and_a_pickle():
    message = msg("{name} is not JSON: {problem}.", "a", ValueError(msg("a comma is missing")))
    for each in (str(ValueError(message)), copy.deepcopy(message), pickle.loads(pickle.dumps(message))):
        assert each == "a is not JSON: a comma is missing."
        assert translated(each, "zh") == "a 不是合法的 JSON：缺少逗号。"
