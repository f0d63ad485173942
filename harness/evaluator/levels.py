"""Judged rules and rubrics on one footing: a rule is a scale from 0 (broken) to 1 (kept)."""

from harness.core.result import Verdict
from harness.plan.prompts import EvaluatorPrompt

Scales = dict[str, tuple[int, int]]
Levels = dict[str, int]


def scales_of(prompt: EvaluatorPrompt) -> Scales:
    rules = {rule.name: (0, 1) for rule in prompt.judged_rules}
    return rules | {rubric.name: rubric.scale for rubric in prompt.rubrics}


def levels_of(verdict: Verdict | None, scales: Scales) -> Levels:
    fields = verdict.fields if verdict else {}
    return {
        name: int(level)
        for name, (low, high) in scales.items()
        if isinstance(level := fields.get(name), int) and low <= level <= high
    }
