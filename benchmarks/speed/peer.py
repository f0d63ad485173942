"""The same job in pydantic-evals: peer.py BASE_URL CONCURRENCY, in the job's folder."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from openpyxl import load_workbook
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator, LLMJudge
from pydantic_evals.reporting import EvaluationReportAdapter


@dataclass
class Fields(Evaluator):
    def evaluate(self, ctx):
        answer, truth = json.loads(ctx.output), ctx.expected_output
        return {
            "complete": {"should_filter", "total_score", "reason"} <= answer.keys(),
            "filtered": int(answer["should_filter"]),
            "should": int(truth["should_filter"]),
            "error": abs(answer["total_score"] - truth["total_score"]),
        }


provider = OpenAIProvider(base_url=sys.argv[1], api_key="dummy")
agent = Agent(OpenAIChatModel("agent", provider=provider), instructions=Path("agent.md").read_text())
judge = LLMJudge(
    Path("evaluator.md").read_text(),
    OpenAIChatModel("judge", provider=provider),
    include_input=True,
    include_expected_output=True,
    score={"evaluation_name": "clarity"},
)


async def task(inputs):
    return (await agent.run(json.dumps(inputs))).output


sheet = load_workbook("cases.xlsx", read_only=True).active
rows = [json.loads(row[0]) for row in sheet.iter_rows(min_row=2, values_only=True)]
cases = [
    Case(name=str(row["sample_id"]), expected_output=row.pop("ground_truth"), inputs=row) for row in rows
]
dataset = Dataset(name="speed", cases=cases, evaluators=[Fields(), judge])
report = dataset.evaluate_sync(task, max_concurrency=int(sys.argv[2]), progress=False)
Path("peer.json").write_bytes(EvaluationReportAdapter.dump_json(report))
scores = [{name: score.value for name, score in case.scores.items()} for case in report.cases]
assert len(scores) == len(rows) and all("clarity" in each for each in scores)
hits = sum(each["filtered"] and each["should"] for each in scores)
precision, recall = (hits / sum(each[name] for each in scores) for name in ("filtered", "should"))
print(json.dumps([precision, recall, sum(each["error"] for each in scores) / len(scores)]))
