"""Searches every error, and keeps what a min-p permutation test over the whole search lets stand."""

from collections.abc import Sequence

import numpy as np

from harness.analysis.patterns.conditions import conditions_of
from harness.analysis.patterns.features import Features
from harness.analysis.patterns.inquiry import Inquiry
from harness.analysis.patterns.pattern import Pattern
from harness.analysis.patterns.sources import Source

_SEED = 0
_SHUFFLES = 499
_LEVEL = 0.06
_MOST_PATTERNS = 8
_SAME_CASES = 0.8


def strongest_patterns(
    errors: Sequence[tuple[Source, str]], features: Features, row_cases: Sequence[int], ids: Sequence[str]
) -> list[Pattern]:
    conditions = [
        condition
        for path, feature in features.by_path.items()
        for condition in conditions_of(path, feature, len(row_cases))
    ]
    if not conditions:
        return []
    conditions.sort(key=lambda condition: condition.awkwardness)
    random, cases = np.random.default_rng(_SEED), np.asarray(row_cases, dtype=np.intp)
    inquiries = [Inquiry(source, code, conditions, cases, random) for source, code in errors]
    by_chance = np.sort(np.max([inquiry.by_chance(_SHUFFLES, random) for inquiry in inquiries], axis=0))
    # The margin keeps a tie from passing on the strength of its rounding.
    by_chance = by_chance * 1.0001 + 0.001
    least = float(by_chance[-int(_LEVEL * (_SHUFFLES + 1))])
    leads = [(lead, inquiry) for inquiry in inquiries for lead in inquiry.leads(least)]
    patterns: list[Pattern] = []
    for lead, inquiry in sorted(leads, key=lambda found: -found[0].strength):
        p = (1 + int((by_chance >= lead.strength).sum())) / (_SHUFFLES + 1)
        pattern = inquiry.pattern(lead, ids, p)
        if pattern.rate_with > pattern.rate_without and not any(_repeats(pattern, x) for x in patterns):
            patterns.append(pattern)
    return patterns[:_MOST_PATTERNS]


def _repeats(pattern: Pattern, stronger: Pattern) -> bool:
    shared = len(set(pattern.ids) & set(stronger.ids))
    return pattern.code == stronger.code and shared >= _SAME_CASES * len(pattern.ids)
