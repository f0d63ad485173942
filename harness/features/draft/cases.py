"""The cases of a draft: the shape in which the model is asked for them, and what becomes of its reply."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import Field

from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.strict_json import parse_json, to_json
from harness.dataset.cases import DatasetSource
from harness.dataset.records import Records
from harness.features.curate.write import write_dataset
from harness.features.draft.design import CaseKey, Design, Part
from harness.plan.prompts import Schema

_TEXT = {"type": "string"}
_SCHEMAS: dict[str, Schema] = {
    "text": _TEXT,
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "list": {"type": "array", "items": _TEXT},
    "json": _TEXT,  # structured output takes no object of unknown keys
}


class Proposal(Part):
    input: dict[str, Any] = Field(min_length=1)
    evidence: str = ""
    ground_truth: dict[str, Any] = Field(default_factory=dict)
    tags: tuple[str, ...] = ()


class Proposals(Part):
    cases: list[Proposal] = Field(min_length=1)


def cases_schema(design: Design) -> Schema:
    labels = {"ground_truth": _object_of(design.labels)} if design.labels else {}
    fields = {"input": _object_of(design.inputs), "evidence": _TEXT, **labels, "tags": _SCHEMAS["list"]}
    return _object({"cases": {"type": "array", "items": _object(fields)}})


def _object_of(keys: Sequence[CaseKey]) -> Schema:
    return _object({key.name: _SCHEMAS[key.type] for key in keys})


def _object(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties}


def questions(proposals: Proposals, design: Design) -> list[dict[str, Any]]:
    """Each case's `system.question`. An input that is repeated would count twice, so it is kept once."""
    cases = {to_json(case.input): case for case in proposals.cases}.values()
    return [_question(number, case, design) for number, case in enumerate(cases, 1)]


def _question(number: int, case: Proposal, design: Design) -> dict[str, Any]:
    question = {"sample_id": number, **_declared(case.input, design.inputs), "tags": case.tags}
    metadata: dict[str, Any] = {"evidence": case.evidence}
    if labels := _declared(case.ground_truth, design.labels):
        question["ground_truth"] = labels
        metadata["model_labelled"] = list(labels)
    return question | {"metadata": metadata}


def _declared(values: dict[str, Any], keys: Sequence[CaseKey]) -> dict[str, Any]:
    return {key.name: _typed(values[key.name], key) for key in keys if values.get(key.name) is not None}


def _typed(value: Any, key: CaseKey) -> Any:
    if key.type == "json" and isinstance(value, str):
        with suppress(ValueError):
            return parse_json(value)
    return value


def sheet_to_label(cases: Sequence[dict[str, Any]]) -> bytes:
    """The workbook that `dataset unpack` would write. Raises RunStopped."""
    with TemporaryDirectory() as folder:
        lines, sheet, faults = Path(folder, "cases.jsonl"), Path(folder, "cases.xlsx"), Faults()
        lines.write_text("".join(f"{to_json(case)}\n" for case in cases), encoding="utf-8")
        try:
            records = Records(DatasetSource(lines, lines.name), faults)
            write_dataset(records, records, sheet, faults, is_flat=True)
        except BadInput as bad:
            raise RunStopped(f"the model's cases cannot be kept: {bad.faults[0].message}") from None
        return sheet.read_bytes()
