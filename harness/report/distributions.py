"""How the rubrics' levels, the answers' numbers and the rows' scores are spread."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence

from harness.core.result import Result
from harness.core.values import as_number, band, label
from harness.plan.plan import Plan
from harness.report.confusions import band_names
from harness.report.model import Distribution
from harness.report.words import Words

_MOST_BARS = 10
_MOST_LEVELS = 11
_SCORE_EDGES = (0.2, 0.4, 0.6, 0.8, 1)


class Distributions:
    def __init__(self, plan: Plan, words: Words) -> None:
        self._plan, self._words = plan, words
        self._scores = array("d")
        self._levels = {rubric.name: array("d") for rubric in plan.prompt.rubrics}
        numeric = [key for key, ways in plan.comparisons.items() if ("number", ()) in ways]
        self._numbers = {key: array("d") for key in {key[0]: key for key in numeric}.values()}

    def add(self, result: Result) -> None:
        if result.score is not None:
            self._scores.append(round(result.score, 9))
        for name, levels in self._levels.items():
            if (mark := result.grades.get(name)) and mark.value is not None:
                levels.append(mark.value)
        for key, numbers in self._numbers.items():
            given = (as_number(pair.actual) for pair in result.pairs.get(key, ()))
            numbers.extend(number for number in given if number is not None)

    def distributions(self) -> list[Distribution]:
        found = [
            Distribution(rubric.name, self._spread(levels, range(rubric.scale[0], rubric.scale[1] + 1)))
            for rubric in self._plan.prompt.rubrics
            if (levels := self._levels[rubric.name])
        ]
        found += [
            Distribution(field.name() or field.root, self._spread(numbers, sorted(set(numbers))))
            for (field, _), numbers in self._numbers.items()
            if numbers
        ]
        if self._scores:
            *partial, whole = self._binned(self._scores, _SCORE_EDGES).items()
            found.append(Distribution(self._words("row_score"), dict(partial) | {"1": whole[1]}))
        return found

    def _spread(self, values: Sequence[float], levels: Sequence[float]) -> dict[str, int]:
        if len(levels) > _MOST_LEVELS:
            return self._binned(values, _round_edges(levels[0], levels[-1]))
        counts = Counter(values)
        return {label(level): counts[level] for level in sorted({*levels, *counts})}

    def _binned(self, values: Sequence[float], edges: Sequence[float]) -> dict[str, int]:
        counts = Counter(band(value, edges) for value in values)
        return {name: counts[index] for index, name in enumerate(band_names(edges, self._words))}


def _round_edges(low: float, high: float) -> list[float]:
    least_step = max((high - low) / _MOST_BARS, 1e-300)
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least_step)
    steps = range(math.floor(low / step) + 1, math.ceil(high / step))
    return sorted({float(f"{step * index:.12g}") for index in steps}) or [high]
