"""A user's folder: plans, prompts and datasets on disk, and the real command run on them."""

import csv
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest
import xlsxwriter
import yaml
from typer.testing import CliRunner

from harness.cli.main import app
from tests.support.model_server import CallTool

ROOT = Path(__file__).parents[2]
KEY = "sk-dummy-0123456789"
CLARITY = "## Rubric: clarity\n- 5: Plain.\n- 4: Good.\n- 3: Fair.\n- 2: Vague.\n- 1: Wrong.\n"


def public_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.parent.exists():
        pytest.skip("the public data is not beside this checkout")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def model(server, name, provider="compatible", **keys):
    return {
        "model": f"{provider}/{name}",
        "base_url": server.url_for(provider),
        "api_key_env": "TEST_KEY",
        **keys,
    }


def row_of(seen):
    """The row that an evaluator was given."""
    return json.loads(seen.user.partition("<row>")[2].partition("</row>")[0])


def agent_and_judge(answer, verdict):
    """Models named "agent" and "judge". The judge calls its tool when it may."""

    def respond(seen):
        if seen.model == "agent":
            return answer(json.loads(seen.user))
        return CallTool() if seen.may_call_tools else verdict(seen)

    return respond


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def metric(self, measure):
        return next(metric for metric in self.json["metrics"] if metric["measure"] == measure)

    def value(self, measure):
        return self.metric(measure)["value"]

    @property
    def results(self):
        text = (Path(self.json["folder"]) / "results.jsonl").read_text(encoding="utf-8")
        return [json.loads(line) for line in text.splitlines()]

    def file(self, name):
        return (Path(self.json["folder"]) / name).read_text(encoding="utf-8")


class Workspace:
    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return name

    def cases(self, cases, name="cases.xlsx", **columns):
        rows = [
            [json.dumps(case, ensure_ascii=False), *rest]
            for case, *rest in zip(cases, *columns.values(), strict=True)
        ]
        return self.sheet([["system.question", *columns], *rows], name)

    def sheet(self, rows, name="cases.xlsx"):
        if name.endswith(".csv"):
            with (self.root / name).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(rows)
            return name
        options = {"strings_to_formulas": False, "strings_to_urls": False}
        with xlsxwriter.Workbook(self.root / name, options) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        return name

    def plan(self, *metrics, name="plan.md", prompt=None, **keys):
        """A metric is `measure` or `measure | target`."""
        keys.setdefault("dataset", "cases.xlsx")
        if prompt is not None:
            keys["evaluator"] = {
                **keys.get("evaluator", {}),
                "prompt": self.write(f"{name}.prompt.md", prompt),
            }
        cells = [metric.partition("|")[::2] for metric in metrics]
        table = "".join(f"| {measure} | `{measure.strip()}` | {target} |\n" for measure, target in cells)
        body = f"## Metrics\n| Metric | Measure | Target |\n|-|-|-|\n{table}" if metrics else ""
        return self.write(name, f"---\n{yaml.safe_dump(keys, allow_unicode=True)}---\n# A plan\n\n{body}")

    def harness(self, *arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert "Traceback" not in result.stderr, result.stderr
        return Ran(result.exit_code, result.stdout, result.stderr)

    def run(self, *arguments, plan="plan.md"):
        return self.harness("run", plan, "--json", *arguments)

    def recorded(self, answers, truths, *metrics, **keys):
        """Runs a plan over answers that the sheet holds."""
        cases = [{"sample_id": i, "ground_truth": truth} for i, truth in enumerate(truths, 1)]
        texts = [a if isinstance(a, str) else json.dumps(a, ensure_ascii=False) for a in answers]
        self.cases(cases, answer=texts)
        return self.run(plan=self.plan(*metrics, agent={"recorded": "answer"}, **keys))

    def start(self, *arguments, **options):
        """The command in a process of its own."""
        command = [sys.executable, "-m", "harness", *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.root, stdout=pipe, stderr=pipe, encoding="utf-8", **options)
