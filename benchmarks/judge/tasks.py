"""The labelled data, and the ways to judge it."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

PROMPTS = Path(__file__).with_name("prompts")
SMOLLM2, SMOLLM3 = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct", "local/HuggingFaceTB/SmolLM3-3B"


class Method(NamedTuple):
    prompt: str
    reason: str | None = None
    ask: str = "each"
    model: str = SMOLLM3
    edition: int = 2


METHODS = {
    "release": Method("rubric", model=SMOLLM2, edition=1),
    "before": Method("rubric", reason="before"),
    "after": Method("rubric", reason="after"),
    "rubric": Method("rubric", reason="none"),
    "together": Method("checklist", reason="none", ask="together"),
    "each": Method("checklist"),
    "faithfulness": Method("library"),
    "each-reason": Method("checklist", reason="before"),
    "each-smollm2": Method("checklist", model=SMOLLM2),
}


class Task(NamedTuple):
    file: str
    prompts: str
    case: Callable[[dict], dict]
    people: Callable[[dict], float]
    part: str | None = None


def _as_given(row: dict) -> dict:
    return {**row["input"], "answer": row["output"]}


TASKS = {
    # RankME (github.com/jeknov/RankME, CC BY-SA 4.0): the mean of about three crowd workers' ratings.
    "rankme": Task(
        "rated_1to6_rankme.jsonl", "rankme", _as_given, lambda row: fmean(row["human"]["informativeness"])
    ),
    # USTS (github.com/yuxiaw/USTS, MIT): the mean of 4 or 19 annotators' scores.
    "usts": Task(
        "zh_continuous_usts.jsonl",
        "usts",
        lambda row: {"s1": row["input"]["s1"], "answer": row["input"]["s2"]},
        lambda row: row["ground_truth"]["score"],
    ),
    # QAGS (Wang, Cho and Lewis, 2020) as UniEval keeps it: the share of sentences that people found true.
    **{
        part: Task(
            "faithfulness_qags.jsonl", "qags", _as_given, lambda row: row["human"]["consistency"], part
        )
        for part in ("cnndm", "xsum")
    },
}


def rows_of(data: Path, name: str, half: str) -> list[dict]:
    """In a fixed random order. Texts about one input fall in the same half."""
    task = TASKS[name]

    def lot(value: object) -> bytes:
        return hashlib.sha256(json.dumps(value).encode()).digest()

    rows = map(json.loads, (data / task.file).read_bytes().splitlines())
    rows = [
        row for row in rows if row.get("part") == task.part and lot(row["input"])[0] % 2 == (half == "tune")
    ]
    rows.sort(key=lambda row: lot(row["id"]))
    # A row's own id names the system that wrote it, which would hint at its quality.
    return [
        {"case": {"id": n, **task.case(row)}, "people": task.people(row)} for n, row in enumerate(rows, 1)
    ]
