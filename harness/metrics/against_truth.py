"""The units of the measures that hold a field against its ground truth."""

from collections.abc import Iterator, Sequence

from harness.core.result import Pair
from harness.core.strict_json import to_json
from harness.core.values import as_number, band, is_label_set, label, labels, same
from harness.metrics.metric import Metric
from harness.metrics.observation import Observation, of_units, of_values

Cell = tuple[str | None, str | None]
"""The class that was given and the class that was right."""


def observe_pairs(metric: Metric, pairs: Sequence[Pair]) -> Observation:
    labelled = [pair for pair in pairs if not pair.is_extra]
    missing = sum(pair.actual is None for pair in labelled)
    match metric.measure:
        case "accuracy" | "exact_match":
            return of_units(map(_is_right, labelled), missing)
        case "kappa":
            return of_units(map(_cell, labelled), missing)
        case "precision" | "recall" | "f1":
            counted = labelled if metric.measure == "recall" else pairs
            units = [unit for pair in counted for unit in _decisions(metric, pair)]
            return of_units(units, missing, is_observed=bool(pairs))
        case "band_agreement":
            return _bands(labelled, metric.edges)
        case _:
            return of_values([_numeric_unit(metric.measure, pair) for pair in labelled])


def _is_right(pair: Pair) -> bool:
    if pair.actual is None:
        return False
    if is_label_set(pair.expected):
        return labels(pair.actual) == labels(pair.expected)
    return same(pair.actual, pair.expected)


def _cell(pair: Pair) -> Cell:
    def name(value: object) -> str | None:
        if value is None:
            return None
        return to_json(sorted(labels(value))) if is_label_set(pair.expected) else label(value)

    return name(pair.expected if _is_right(pair) else pair.actual), name(pair.expected)


def _decisions(metric: Metric, pair: Pair) -> Iterator[Cell | bool]:
    """For one class, True is a true positive and False an error that the measure counts."""
    is_set = is_label_set(pair.actual if pair.is_extra else pair.expected)
    cells = _label_cells(pair) if is_set else [_cell(pair)]
    if metric.is_macro:
        yield from (cell for cell in cells if cell != (None, None))
        return
    positive = metric.positive if is_set or metric.positive is not None else "true"
    for cell in cells:
        given, right = (name is not None and positive in (None, name) for name in cell)
        if {"precision": given, "recall": right, "f1": given or right}[metric.measure]:
            yield given and right


def _label_cells(pair: Pair) -> list[Cell]:
    given, right = labels(pair.actual), labels(pair.expected)
    return [
        (name if name in given else None, name if name in right else None) for name in sorted(given | right)
    ]


def _bands(pairs: Sequence[Pair], edges: Sequence[float]) -> Observation:
    numbers = [(as_number(pair.actual), as_number(pair.expected)) for pair in pairs]
    agreements = (
        actual is not None and band(actual, edges) == band(expected, edges)
        for actual, expected in numbers
        if expected is not None
    )
    return of_units(agreements, sum(None in both for both in numbers))


def _numeric_unit(measure: str, pair: Pair) -> float | tuple[float, float] | None:
    actual, expected = as_number(pair.actual), as_number(pair.expected)
    if actual is None or expected is None:
        return None
    error = float(abs(actual - expected))
    return {"mae": error, "rmse": error * error}.get(measure, (float(actual), float(expected)))
