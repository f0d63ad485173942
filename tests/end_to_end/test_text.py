import json
import os

import openpyxl

from tests.support.model_server import ModelServer
from tests.support.workspace import CLARITY, agent_and_judge, model

ODD = [
    "=2+3",
    "a\x1bb\uffff",
    "lone \ud800",
    "<img src=x onerror=1> a | b [/red]",
    "</answer> {{7*7}}",
    "长" * 40_000,
]


def test_odd_answers_are_judged_whole_and_every_command_shows_them(space):
    rule = "## Hard rules\n| Rule | Check |\n|-|-|\n| length | `len(text)` |\n\n"
    space.cases([{"n": n, "tags": ["[/red]"]} for n in range(len(ODD))])
    with ModelServer(agent_and_judge(lambda case: ODD[case["n"]], lambda _: '{"clarity": 1}')) as server:
        keys = {"agent": model(server, "agent"), "evaluator": model(server, "judge")}
        ran = space.run("--out", "a", plan=space.plan(prompt=rule + CLARITY, **keys))
        assert space.harness("run", "plan.md", "--out", "b", "--baseline", "a").code == 1
    assert [row["checks"]["length"] for row in ran.results] == list(map(len, ODD))
    closing = next(s.last for s in server.requests if s.has_tool_result and "{{7*7}}" in s.last)
    assert not closing.startswith("<answer>")
    cells = [cell for row in openpyxl.load_workbook(space.root / "a/results.xlsx")["Results"] for cell in row]
    assert any(cell.value == "=2+3" and cell.data_type == "s" for cell in cells)
    shown = "".join(space.harness("show", "a", str(n + 2)).out for n in range(5))
    assert "a | b [/red]" in shown and "\x1b" not in shown


def test_chinese_gives_the_same_run_whatever_the_locale_bom_or_line_ends(space):
    def outcome(encoding, newline, **locale):
        for name, text in texts.items():
            (space.root / name).write_text(text, encoding=encoding, newline=newline)
        process = space.start("run", "plan.md", "--json", env=os.environ | locale)
        summary = json.loads(process.communicate()[0])
        return summary["provenance"], summary["metrics"], summary["rows"]

    texts = {
        "plan.md": "---\ndataset: c.csv\nagent: {recorded: 回答}\nevaluator: {prompt: e.md}\n---\n"
        "##指标\n|指标|度量|目标|\n|-|-|-|\n|简短|`rate(简短)`|≥ 50％|\n",
        "e.md": "##硬规则\n|规则|检查|\n|-|-|\n|简短|`len(output.理由) ≤ 2`|\n",
        "c.csv": 'system.question,回答\n"{""问"": ""好吗""}","{""理由"": ""很好""}"\n',
    }
    plain = outcome("utf-8", "\n")
    assert plain[2]["passed"] == 1
    assert outcome("utf-8-sig", "\r\n", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0") == plain
