"""What a generated case must be like, going by the dataset's own cases."""

from typing import Any

from harness.authoring.datasets.next_version import with_member
from harness.authoring.datasets.proposals import conformed, joined, nested, schema_like, wanted_labels
from harness.authoring.datasets.truths import Truth
from harness.authoring.growing.extension import asked
from harness.core.case import Case
from harness.core.fields import dig
from harness.core.strict_json import to_json
from harness.core.text import shorten
from harness.plan.plan import Plan

_KINDS = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}


class Shape:
    def __init__(self, plan: Plan, cases: list[Case], truths: list[Truth]) -> None:
        checks = [rule.check for rule in plan.prompt.rules if rule.check]
        read = {path[1] for check in checks for path in check.paths_in("metadata") if len(path) > 1}
        self.examples = [_parts(case, read) for case in cases]
        self._labels = {
            ("ground_truth", *each.truth.field.keys): each.schema
            for each in wanted_labels(plan, truths)
            if each.truth.field.root == "ground_truth" and each.truth.field.paired_by is None
        }
        if any(not isinstance(case.ground_truth, dict | None) for case in cases):
            self._labels = dict(
                zip([("ground_truth",)], self._labels.values(), strict=False)
            )  # one bare label
        self.schema = schema_like(self.examples)
        for keys, schema in self._labels.items():
            self.schema = joined(self.schema, nested(keys, schema))

    def fitted(self, case: dict[str, Any]) -> dict[str, Any]:
        """With its labels in the dataset's own spelling. Raises ValueError."""
        case = {part: value for part in self.schema["properties"] if (value := case.get(part)) is not None}
        given = case.get("input")
        if isinstance(given, dict):
            case["input"] = {key: value for key, value in given.items() if value is not None}
            known = self.schema["properties"].get("input", {}).get("properties", {})
            if unknown := [key for key in case["input"] if key not in known]:
                raise ValueError(f'no other case has the input "{unknown[0]}"')
        for keys, schema in self._labels.items():
            case = with_member(case, keys, conformed(dig(case, keys), schema, ".".join(keys)))
        self._hold(case, self.examples, ())
        return case

    def _hold(self, value: Any, examples: list[Any], keys: tuple[str, ...]) -> None:
        kinds = sorted({_KINDS[type(each)] for each in examples if each is not None})
        if keys in self._labels or not kinds or (value is None and None in examples):
            return
        if value is None or _KINDS[type(value)] not in kinds:
            shown = "missing" if value is None else shorten(to_json(value), 40)
            raise ValueError(f"{'.'.join(keys)} is {shown}, where other cases have {' or '.join(kinds)}")
        alike = [each for each in examples if isinstance(each, type(value))]
        if isinstance(value, dict):
            for key in dict.fromkeys(key for each in alike for key in each):
                self._hold(value.get(key), [each.get(key) for each in alike], (*keys, key))
        for item in value if isinstance(value, list) else ():
            self._hold(item, [inner for each in alike for inner in each], (*keys, "[]"))


def _parts(case: Case, metadata: set[str]) -> dict[str, Any]:
    parts = {
        "input": asked(case) or None,
        "turns": list(case.turns) or None,
        "ground_truth": case.ground_truth,
        "metadata": {key: value for key, value in case.metadata.items() if key in metadata} or None,
    }
    return {name: value for name, value in parts.items() if value is not None}
