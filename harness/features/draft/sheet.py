"""The mapping for a user's own sheet. Code guesses it, and the model says only which label is which field."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from harness.features.curate.columns import Column
from harness.features.draft.design import Blankable, CaseKey, Design, Metric, Part, design_schema, object_of
from harness.plan.prompts import Schema

_LEAD_IN = re.compile(r"(?<=[.。])[^.。]*[:：]\s*$")
"""A small model's goal copies the prompt's opening, up to its `Reply in JSON:`."""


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
        label["column"] = _one_of(column.header for column in self.candidates)
        return schema

    def keys(self, design: Design | None = None) -> dict[str, Any]:
        """Those of the plan's `dataset`."""
        columns, values = {column.header: column.key for column in self.columns}, {}
        for label, column in self.matched(design.labels) if isinstance(design, SheetDesign) else ():
            key = f"ground_truth.{label.name}"
            if key not in columns.values():
                columns[column.header] = key
            is_worded = len(column.texts) == 2 and label.true_when in column.texts and not column.is_yes_or_no
            if label.type == "boolean" and is_worded:
                values[key] = {text: text == label.true_when for text in column.texts}
        images = [column.key for column in self.columns if column.is_image]
        keys = {"columns": columns, "values": values, "images": images}
        return {name: value for name, value in keys.items() if value}

    def matched(self, asked: Iterable[Label]) -> Iterator[tuple[Label, Column]]:
        """By name, then as the model says, then where one column alone is of the label's type."""
        labels, free = list(asked), self.candidates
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
    return _is_label(column) and label.type == _type_of(column)


def _type_of(column: Column) -> str:
    return "boolean" if column.is_yes_or_no else "number" if column.is_number else "text"


_FIELD = re.compile(r'"(\w{1,40})"\s*[:：]\s*("?(?:true|false|bool|布尔))?', re.I)
_MEASURES = {
    "boolean": {"precision": "精确率", "recall": "召回率"},
    "text": {"accuracy": "准确率"},
    "number": {"mae": "平均绝对误差"},
}


class Matches(Part):
    goal: str
    columns: dict[str, str]
    true_when: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it


class ShortDraft:
    """For the embedded model, which is too slow for a whole design. Code measures each label by its type."""

    def __init__(self, sheet: OwnSheet, agent_prompt: str, title: str) -> None:
        self._sheet, self._title = sheet, title
        self.language: Literal["en", "zh"] = "zh" if re.search("[一-鿿]", agent_prompt) else "en"
        self._is_boolean = {name: bool(hint) for name, hint in _FIELD.findall(agent_prompt)}

    @property
    def is_possible(self) -> bool:
        return bool(self._is_boolean and self._sheet.candidates)

    @property
    def schema(self) -> Schema:
        candidates = self._sheet.candidates
        words = [text for c in candidates if len(c.texts) == 2 and not c.is_yes_or_no for text in c.texts]
        columns = dict.fromkeys(self._is_boolean, _one_of(column.header for column in candidates))
        parts = {"goal": {"type": "string"}, "columns": object_of(columns)}
        if words and (booleans := [name for name, is_so in self._is_boolean.items() if is_so]):
            parts["true_when"] = object_of(dict.fromkeys(booleans, _one_of(words)))
        return object_of(parts)

    def design(self, said: Matches) -> SheetDesign | None:
        """None where no column is any field's."""
        asked = [
            Label(
                name=name,
                type="boolean" if is_boolean else "text",
                column=said.columns.get(name, ""),
                true_when=said.true_when.get(name, ""),
            )
            for name, is_boolean in self._is_boolean.items()
            if is_boolean or said.columns.get(name)
        ]
        labels = [
            label if label.type == "boolean" else label.model_copy(update={"type": _type_of(column)})
            for label, column in self._sheet.matched(asked)
        ]
        metrics = [
            Metric(
                name=f"{label.name} {chinese if self.language == 'zh' else measure}",
                measure=f"{measure}({label.name})",
                target="" if label.type == "number" else ">= 90%",
            )
            for label in labels
            for measure, chinese in _MEASURES[label.type].items()
        ]
        if not metrics:
            return None
        return SheetDesign(
            language=self.language,
            title=self._title,
            goal=_LEAD_IN.sub("", said.goal),
            inputs=[],
            answer_format="json",
            answer_fields=[label.name for label in labels],
            labels=labels,
            metrics=metrics,
        )


def _one_of(choices: Iterable[str]) -> Schema:
    return {"type": "string", "enum": [*dict.fromkeys(choices), ""]}
