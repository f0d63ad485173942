"""The mapping for a user's own sheet. Code guesses it, and the model says only which label is which field."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.features.curate.columns import Column
from harness.features.draft.design import Blankable, CaseKey, Design, design_schema
from harness.plan.prompts import Schema


class Label(CaseKey):
    column: Blankable = ""
    true_when: Blankable = ""


class SheetDesign(Design):
    labels: list[Label] = []  # type: ignore[assignment]  # noqa: RUF012 - pydantic copies it


@dataclass(frozen=True)
class OwnSheet:
    columns: list[Column]

    @property
    def candidates(self) -> list[Column]:
        """The columns that could hold labels. Neither free text nor the only input is one."""
        inputs = [column for column in self.columns if column.is_input]
        doubtful = [c for c in inputs if (c.has_classes or c.is_number) and not c.has_pictures]
        return [c for c in self.columns if _is_label(c) or (c in doubtful and len(doubtful) < len(inputs))]

    @property
    def schema(self) -> Schema:
        schema = design_schema(SheetDesign)
        label = schema["properties"]["labels"]["items"]["properties"]
        label["column"] = {"type": "string", "enum": [*(column.header for column in self.candidates), ""]}
        return schema

    def keys(self, design: Design | None = None) -> dict[str, Any]:
        """Those of the plan's `dataset`."""
        columns, values = {column.header: column.key for column in self.columns}, {}
        for label, column in self._matched(design) if isinstance(design, SheetDesign) else ():
            key = f"ground_truth.{label.name}"
            if key not in columns.values():
                columns[column.header] = key
            is_worded = len(column.texts) == 2 and label.true_when in column.texts and not column.is_yes_or_no
            if label.type == "boolean" and is_worded:
                values[key] = {text: text == label.true_when for text in column.texts}
        images = [column.key for column in self.columns if column.is_image]
        keys = {"columns": columns, "values": values, "images": images}
        return {name: value for name, value in keys.items() if value}

    def _matched(self, design: SheetDesign) -> Iterator[tuple[Label, Column]]:
        """By name, then as the model says, then where one column alone is of the label's type."""
        labels, free = list(design.labels), self.candidates
        for fits in (_is_named_so, lambda label, column: label.column == column.header, _is_of_its_type):
            for label in list(labels):
                if len(fitting := [column for column in free if fits(label, column)]) == 1:
                    labels.remove(label)
                    free.remove(fitting[0])
                    yield label, fitting[0]


def _is_label(column: Column) -> bool:
    return column.key.startswith("ground_truth")


def _is_named_so(label: Label, column: Column) -> bool:
    return label.name == column.key.removeprefix("ground_truth.")


def _is_of_its_type(label: Label, column: Column) -> bool:
    kind = "boolean" if column.is_yes_or_no else "number" if column.is_number else "text"
    return _is_label(column) and label.type == kind
