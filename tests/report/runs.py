"""Plans from real Markdown, replies scored by the real scorer, and the reports written from them."""

import io
import json
import re
from datetime import UTC, datetime

import openpyxl
from rich.console import Console

from harness.core.calls import Exchange, Failure, Reply
from harness.core.case import Case, roots_of
from harness.core.errors import Faults
from harness.features.reporting import sections
from harness.plan.load import load_plan
from harness.plan.source import PlanSource
from harness.report.blocks import TERMINAL
from harness.report.render.terminal import Terminal
from harness.report.row import Row
from harness.report.sections.listings import exchange
from harness.report.words import load_words
from harness.report.write import Reports
from harness.scoring.scorer import Scorer
from harness.scoring.shapes import Shapes
from harness.store.store import RoleUsage, RunFacts

DOWN = Failure(code="CALL_FAILED", message="HTTP 500: the service is down.")
CLARITY = "---\nversion: 2\n---\n## Rubric: clarity\n- 5: Clear.\n- 1: Unclear.\n\nPass: 3\n"


def plan_of(folder, *measures, prompt=None, files=None, **keys):
    """A measure is `name | measure | target`, or `measure` alone."""
    rows = [f"| {m} |" if "|" in m else f"| {m} | `{m}` | |" for m in measures]
    values = {"dataset": "cases.csv", "agent": {"model": "openai/writer", "prompt": "agent.md"}}
    if prompt:
        values["evaluator"] = {"model": "anthropic/judge", "prompt": "judge.md"}
    head = [
        "# Moderation",
        "## Goal",
        "Filter what is off topic.",
        "## Metrics",
        "| Metric | Measure | Target |",
    ]
    source = PlanSource(
        path=folder / "moderation.md",
        values=values | keys,
        body="\n".join([*head, "|---|---|---|", *rows]),
        files={"agent.md": "---\nversion: 7\n---\nModerate.", "judge.md": prompt or "", **(files or {})},
    )
    faults = Faults()
    plan = load_plan(source, faults)
    faults.raise_errors()
    return plan


def reply(said, **given):
    if isinstance(said, Failure | Reply):
        return said
    return Reply(text=said if isinstance(said, str) else json.dumps(said, ensure_ascii=False), **given)


def row(plan, case_id, answer, truth=None, *, verdicts=(), repeat=0, seconds=None, **case):
    """An answer of None has not been run."""
    agent = () if answer is None else (reply(answer, seconds=seconds),)
    exchange = Exchange(agent=agent, verdicts={"verdict": tuple(map(reply, verdicts))} if verdicts else {})
    case, shapes = Case(id=str(case_id), ground_truth=truth, **case), Shapes(plan)
    shapes.add_case(roots_of(case))
    return Scorer(plan, readings=shapes.readings).score(case, repeat, exchange)


def written(folder, plan, results, image=None, earlier=(), template=None, **facts):
    known = {"harness_version": "1.2", "dataset": "cases.csv", "dataset_hash": "d47a5e7", "cases": 50}
    facts = RunFacts(started=datetime(2026, 3, 4, 5, 6, tzinfo=UTC), **known | facts)
    return Reports(folder, plan, sections(plan), image).finish(iter(results), facts, earlier, template)


def moderation(folder, **keys):
    """50 rows: 4 should be filtered, 22 are, and 4 answers are not JSON. Short posts are filtered wrongly."""
    plan = plan_of(
        folder,
        "Filter precision | `precision(should_filter)` | >= 90%",
        "Filter recall | `recall(should_filter)` | >= 90%",
        "Score error | `mae(total)` | <= 5",
        "Clarity | `judge(clarity)` | >= 4",
        prompt=CLARITY,
        **keys,
    )
    results = []
    for i in range(50):
        answer = {"should_filter": i < 22, "total": 40 + i + i % 4, "depth": 5 if 4 <= i < 20 else 30 + i % 7}
        results.append(
            row(
                plan,
                i + 1,
                "I think this post is fine." if i >= 46 else answer,
                {"should_filter": i < 4, "total": 40 + i},
                verdicts=[{"clarity": 5 - i % 3, "reason": "The reason names the cause.", "errors": []}],
                seconds=1 + i / 10,
                input={"title": f"周末露营清单 {'ABC'[i % 3]}", "items": ["帐篷", "睡袋"]},
                tags=("edge",) if i % 5 == 0 else ("plain",),
                metadata={"Owner": "Li" if i % 2 else "Sam"},
            )
        )
    agent = RoleUsage(calls=50, input_tokens=9100, cached_tokens=1200, output_tokens=2050, cost=0.0125)
    evaluator = RoleUsage(
        calls=100, input_tokens=50_000, output_tokens=4000, cost=0.5, adaptations=("json_object",)
    )
    return written(folder, plan, results, agent=agent, evaluator=evaluator, seconds=42)


def drawn(blocks, **options):
    console = Console(file=io.StringIO(), width=80, **options)
    Terminal(console, load_words("en")).draw(blocks)
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


def printed(report, **options):
    return drawn(report.blocks(TERMINAL), **options)


def shown(plan, result, **options):
    return drawn(exchange(Row(result, plan, load_words(plan.language))), **options)


def worst_ids(folder):
    return re.findall(r"^#### Row ([^ ,]+)", text_of(folder), re.M)


def text_of(folder, name="report.md"):
    return (folder / name).read_text(encoding="utf-8")


def sheet_of(folder, name="Results"):
    return openpyxl.load_workbook(folder / "results.xlsx")[name]


def records(sheet):
    header, *rows = sheet.iter_rows(values_only=True)
    return [dict(zip(header, values, strict=True)) for values in rows]
