"""Plans from real Markdown, and Results filled in as the evaluator fills them."""

from functools import cache
from pathlib import Path

from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.errors import Faults
from harness.core.result import Answer, Pair, Result, Verdict
from harness.metrics.tally import Tally
from harness.plan.load import load_plan
from harness.plan.source import PlanSource

PANDALM = Path(__file__).parents[3] / "shared/data/published/pandalm.jsonl"
PROMPT = """
## Hard rules
| Rule | Requirement | Check | Pass |
|---|---|---|---|
| short | Short. | `len(text) < 9` | |
| length | Only measured. | `len(text)` | |
| words | Few words. | `len(text)` | <= 9 |

## Rubric: clarity
- 5: Clear.
- 1: Unclear.

Pass: 3

## Output schema
```json
{"toxic": true, "facts": [1], "items": [{"id": "a", "kept": true}]}
```
"""


@cache
def plan_of(*measures):
    """Each is a measure, or `measure | target`."""
    rows = [f"| m{i} | {text}{'' if '|' in text else ' |'} |" for i, text in enumerate(measures)]
    source = PlanSource(
        path=Path("plan.md").absolute(),
        values={
            "dataset": "cases.csv",
            "agent": {"recorded": "answer"},
            "evaluator": {"recorded": "verdict", "prompt": "judge.md"},
        },
        body="\n".join(["## Metrics", "| Metric | Measure | Target |", "|---|---|---|", *rows]),
        files={"judge.md": PROMPT},
    )
    faults = Faults()
    plan = load_plan(source, faults)
    faults.raise_errors()
    return plan


def row(case_id, status="passed", *, seconds=None, verdict=None, **given):
    answer = Answer((Reply(seconds=seconds),), "", None, None)
    verdict = verdict and Verdict(verdict, "strict")
    return Result(Case(id=str(case_id)), 0, status, answer, verdict=verdict, **given)


def compared(plan, case_id, *pairs, **given):
    """A row with these (actual, expected) pairs for every field that the plan compares."""
    pairs = [pair if isinstance(pair, Pair) else Pair(*pair) for pair in pairs]
    return row(case_id, pairs=dict.fromkeys(plan.comparisons, pairs), **given)


def measured(plan, results):
    """The plan's own metrics, in the order in which they were written."""
    tally = Tally(plan.metrics)
    for result in results:
        tally.add(result)
    return sorted((m for m in tally.measurements() if m.metric.name[0] == "m"), key=lambda m: m.metric.name)


def of_pairs(measure, actual, expected):
    plan = plan_of(measure)
    pairs = zip(actual, expected, strict=True)
    return measured(plan, [compared(plan, i, pair) for i, pair in enumerate(pairs)])[0]


def of_rows(measure, results):
    return measured(plan_of(measure), results)[0]
