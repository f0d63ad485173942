"""Ground truths that people correct on a run's cases. The run holds them until a next version is written."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from harness.core.case import Case
from harness.core.errors import BadInput, Faults
from harness.core.labels import as_truth, typed_number
from harness.core.language import msg
from harness.core.strict_json import as_text
from harness.core.text import shorten, typed_list
from harness.core.values import Keys, as_number
from harness.dataset.cases import DatasetSource
from harness.dataset.sheet import parse_typed
from harness.features.calibrate.reviews import transaction
from harness.features.curate.versions import Extension, next_version, with_member
from harness.store.store import Store

_NOTE = "corrections"


class Correction(BaseModel, frozen=True):
    """Of one case."""

    values: tuple[tuple[Keys, Any], ...]
    """By the label's place in the ground truth."""
    evidence: str = ""
    reviewer: str = ""


class Written(BaseModel, frozen=True):
    file: str
    made_from: str
    cases: int
    """Those whose ground truth changed."""
    warnings: tuple[str, ...]


class Corrections(BaseModel, frozen=True):
    cases: dict[str, Correction] = {}
    """By id."""
    written: Written | None = None
    """The version that holds them all. A further correction clears it."""


def stored_corrections(store: Store) -> Corrections:
    try:
        return Corrections.model_validate(store.note(_NOTE) or {})
    except ValidationError:
        raise store.explained(ValueError(msg("its record of the {name} is damaged", _NOTE))) from None


def keep_correction(store: Store, case_id: str, correction: Correction | None) -> None:
    """None withdraws the case's."""
    with transaction(store):
        cases = dict(stored_corrections(store).cases)
        if cases.pop(case_id, None) != correction:
            cases |= {case_id: correction} if correction else {}
            store.keep_note(_NOTE, Corrections(cases=cases).model_dump(mode="json"))


def labels_in(truth: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Blank ones too, which can be filled in."""
    if not isinstance(truth, dict):
        yield keys, truth
        return
    for key, inner in truth.items():
        yield from labels_in(inner, (*keys, key))


def typed_label(text: str, old: Any, where: str) -> Any:
    """As a value of the old one's kind, so that `007` stays text and `7` a number. Raises BadInput."""
    if not (text := text.strip()):
        raise BadInput.at(where, "a label cannot be made blank here. Do that in the dataset itself.")
    if isinstance(old, str) and old:
        return text
    if isinstance(old, bool):
        new, kind = as_truth(text), msg("yes or no")
    elif isinstance(old, int | float):
        number = as_number(text) if (typed := typed_number(text)) is None else typed
        new, kind = None if number is None else _parsed(text, int, number), msg("a number")
    elif isinstance(old, list):
        is_plain = all(isinstance(each, str) for each in old) and "{" not in text
        new, kind = _parsed(text, list, typed_list(text) if is_plain else None), msg("a list in JSON")
    else:
        return _parsed(text, bool | int | float | list, text)
    if new is None:
        raise BadInput.at(where, 'this label must be {kind}, and "{text}" is not.', kind, shorten(text, 40))
    return new


def _parsed(text: str, kind: Any, otherwise: Any) -> Any:
    with suppress(ValueError):
        if isinstance(value := parse_typed(text), kind) and (
            as_text(value) == text or isinstance(value, list)
        ):
            return value
    return otherwise


def write_corrected(store: Store, source: DatasetSource) -> None:
    """One next version with them all, as `dataset add --update` writes it. Asking again writes no other."""
    kept, faults = stored_corrections(store), Faults()
    if not kept.cases or (kept.written and Path(kept.written.file).exists()):
        return
    extension = Extension(source, next_version(source.path), faults, update=True)
    for case_id, correction in kept.cases.items():
        if not ((stored := store.case(case_id)) and extension.relabel(_corrected(stored.case, correction))):
            problem = msg('it no longer has case "{id}" with the same input', shorten(case_id, 60))
            faults.error(source.label, "{problem}. Withdraw that correction.", problem)
    faults.raise_errors()
    if not (file := extension.write()):
        raise BadInput.at(source.label, "it has all of these labels already, so nothing is written.")
    warnings = tuple(map(str, faults.warnings))
    written = Written(file=file, made_from=source.label, cases=len(extension.corrections), warnings=warnings)
    with transaction(store):
        if stored_corrections(store).cases == kept.cases:
            store.keep_note(_NOTE, Corrections(cases=kept.cases, written=written).model_dump(mode="json"))


def _corrected(case: Case, correction: Correction) -> Case:
    """With the corrected labels alone, so that no other is set back to what it was in the run."""
    truth = None
    for keys, value in correction.values:
        truth = with_member(truth, keys, value)
    return case.model_copy(update={"ground_truth": truth, "metadata": {"evidence": correction.evidence}})
