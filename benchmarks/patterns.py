"""How often the search finds a planted cause, how often it finds one in noise, and what it costs.

uv run python benchmarks/patterns.py
"""

import random
import time
import tracemalloc
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.errors import Faults
from harness.core.result import Answer, Finding, Pair, Result
from harness.core.strict_json import to_json
from harness.features.patterns.search import Pattern, PatternSearch
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.plan.source import PlanSource

RUNS = 1000
CAUSES = ("output.dimension_a", "input.channel", "len(input.body)", "tags")


def moderation_plan() -> Plan:
    source = PlanSource(
        path=Path("plan.md").absolute(),
        values={"dataset": "cases.csv", "agent": {"recorded": "answer"}},
        body="## Metrics\n| Metric | Measure |\n|---|---|\n| Decision | accuracy(should_filter) |",
    )
    return load_plan(source, Faults())


def simulated_run(plan: Plan, seed: int, rows: int, cause: str | None) -> Iterator[Result]:
    """A cause is in 14 of each 55 rows, which fail 80% against 10%. Without one, any row fails 28%."""
    chance = random.Random(seed)
    planted = set(chance.sample(range(rows), rows * 14 // 55))
    for row in range(rows):
        has_cause = row in planted
        failure_rate = 0.28 if cause is None else 0.8 if has_cause else 0.1
        yield _result(plan, row, chance, cause, has_cause, fails=chance.random() < failure_rate)


def _result(
    plan: Plan, row: int, chance: random.Random, cause: str | None, has_cause: bool, *, fails: bool
) -> Result:
    def draw(name: str, with_cause: Any, without: Any) -> Any:
        return with_cause if (has_cause if name == cause else chance.random() < 14 / 55) else without

    expected = chance.random() < 0.5
    case = Case(
        id=str(row),
        input={
            "title": "t" * chance.randint(41, 80),
            "body": "b" * draw("len(input.body)", chance.randint(400, 900), chance.randint(50, 399)),
            "channel": draw("input.channel", "video", chance.choice(["text", "photo", "live"])),
            "likes": chance.randint(0, 5000),
        },
        tags=(*draw("tags", ["edge"], []), chance.choice(["food", "travel", "beauty"])),
        metadata={"source": chance.choice("ABCD")},
    )
    output = {
        "should_filter": expected != fails,
        "dimension_a": draw("output.dimension_a", chance.randint(0, 9), chance.randint(10, 30)),
        **{f"dimension_{name}": chance.randint(0, 30) for name in "bcd"},
        "reason": "r" * chance.randint(41, 120),
    }
    facts = {"field": "should_filter", "actual": output["should_filter"], "expected": expected}
    return Result(
        case,
        repeat=0,
        status="failed" if fails else "passed",
        answer=Answer((Reply(),), to_json(output), output, None),
        pairs={key: [Pair(output["should_filter"], expected)] for key in plan.comparisons},
        findings=(Finding("WRONG_CHOICE", "differs", facts),) if fails else (),
    )


def patterns_of(plan: Plan, results: Iterable[Result]) -> list[Pattern]:
    search = PatternSearch(plan)
    for result in results:
        search.add(result)
    return search.patterns()


def is_planted(pattern: Pattern, cause: str) -> bool:
    """The right quantity in the right direction, or the right value."""
    return pattern.condition.startswith(
        {
            "output.dimension_a": "output.dimension_a < ",
            "input.channel": 'input.channel == "video"',
            "len(input.body)": "len(input.body) >= ",
            "tags": '"edge" in tags',
        }[cause]
    )


def share_found(plan: Plan, cause: str, runs: int) -> float:
    found = (patterns_of(plan, simulated_run(plan, seed, 55, cause)) for seed in range(runs))
    return sum(bool(patterns) and is_planted(patterns[0], cause) for patterns in found) / runs


def share_of_false_alarms(plan: Plan, rows: int, runs: int) -> float:
    return sum(bool(patterns_of(plan, simulated_run(plan, seed, rows, None))) for seed in range(runs)) / runs


def print_cost(plan: Plan, rows: int) -> None:
    results = list(simulated_run(plan, 0, rows, CAUSES[0]))
    started = time.process_time()
    patterns_of(plan, results)
    seconds = time.process_time() - started
    tracemalloc.start()
    patterns_of(plan, results)
    print(f"{rows:,} rows: {seconds:.2f} s of CPU, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at most")
    tracemalloc.stop()


def main() -> None:
    plan = moderation_plan()
    for cause in CAUSES:
        print(f"Planted in {cause}: first in {share_found(plan, cause, RUNS):.1%} of {RUNS:,} runs")
    for rows in (20, 55, 200):
        share = share_of_false_alarms(plan, rows, RUNS)
        print(f"Noise in {rows} rows: a pattern in {share:.1%} of {RUNS:,} runs")
    for rows in (1000, 100_000):
        print_cost(plan, rows)


if __name__ == "__main__":
    main()
