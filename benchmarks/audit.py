"""How often simulated evaluators fail an audit: python -m benchmarks.audit [TRIALS]"""

import sys
from collections.abc import Callable
from operator import ne
from random import Random
from statistics import fmean
from typing import get_args

from harness.features.audit.damage import FaultKind
from harness.features.audit.findings import AuditedRow, concluded

ANSWERS, ITEMS, NOTICED = 20, 5, 0.8
KINDS = {"rubric": (1, 5), "rule": (0, 1), "checklist": (0, 1)}
Verdict = Callable[[str, bool, Random], list[int]]
"""Of a kind of check, on a sound answer or a damaged one: its level, or each item's."""


def guessing(kind: str, is_sound: bool, dice: Random) -> list[int]:
    return [dice.randint(*KINDS[kind]) for _ in range(ITEMS if kind == "checklist" else 1)]


def flattering(kind: str, is_sound: bool, dice: Random) -> list[int]:
    return [max(pair) for pair in zip(guessing(kind, True, dice), guessing(kind, True, dice), strict=True)]


def reading(slips: float, wobbles: float) -> Verdict:
    """It notices four faults in five, `slips` on a yes or no, and `wobbles` by a level."""

    def verdict(kind: str, is_sound: bool, dice: Random) -> list[int]:
        is_good = is_sound or dice.random() > NOTICED
        if kind == "rubric":
            return [(4 if is_good else 2) + (dice.random() < wobbles) * dice.choice((-1, 1))]
        return [is_good != (dice.random() < slips) for _ in range(ITEMS if kind == "checklist" else 1)]

    return verdict


EVALUATORS = {
    "At random": [guessing] * 4,
    "At random, but lenient": [flattering] * 4,
    "One check at random, the others sound": [guessing, *[reading(0.05, 0.1)] * 3],
    "Sound, 5% of yes/no and 10% of levels off": [reading(0.05, 0.1)] * 4,
    "Sound, 10% of yes/no and 20% of levels off": [reading(0.1, 0.2)] * 4,
}


def fails(verdicts: list[Verdict], kind: str, dice: Random) -> bool:
    scales = {f"check{number}": KINDS[kind] for number in range(len(verdicts))}

    def judged(is_sound: bool) -> dict[str, list[int]]:
        return {name: verdict(kind, is_sound, dice) for name, verdict in zip(scales, verdicts, strict=True)}

    def levels(said: dict[str, list[int]]) -> dict[str, float]:
        return {name: fmean(each) for name, each in said.items()}

    rows = []
    for first in map(judged, [True] * ANSWERS):
        if fmean(levels(first).values()) >= fmean(KINDS[kind]):
            again = judged(True)
            flipped = {
                name: fmean(map(ne, first[name], again[name])) for name in scales if kind == "checklist"
            }
            row = AuditedRow(levels(first), levels(again), flipped)
            row.faults.update({fault: levels(judged(False)) for fault in get_args(FaultKind)})
            rows.append(row)
    return concluded(rows, scales).outcome == "fail"


def main(trials: int) -> None:
    print("| Evaluator |", " | ".join(f"{kind.title()}s: 1, 4" for kind in KINDS), "|")
    print("|---" + "|--:" * len(KINDS) + "|")
    for name, verdicts in EVALUATORS.items():
        cells = (
            ", ".join(
                f"{fmean(fails(verdicts[:n], kind, Random(seed)) for seed in range(trials)):.1%}"
                for n in (1, 4)
            )
            for kind in KINDS
        )
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
