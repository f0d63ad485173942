"""The evaluator prompt as one text, for a platform that runs prompts itself."""

import json

from harness.core.values import distinct
from harness.evaluator.marks import platform_rules
from harness.evaluator.messages import Messages
from harness.evaluator.recorded import PlatformShape
from harness.plan.plan import Plan
from harness.plan.settings import DatasetSettings, L1Fields

_RESERVED = ("ground_truth", "tags", "metadata")


def standalone_prompt(plan: Plan) -> str:
    shape = PlatformShape(plan)
    dataset = plan.settings.dataset or DatasetSettings(path="")
    measured = [field for field, _ in plan.comparisons if field.root == "output"]
    own = shape.schema["properties"]
    copied = distinct(field.keys[0] for field in measured if field.keys and field.keys[0] not in own)
    l1 = {name: {"type": "boolean"} for name in L1Fields.model_fields}
    properties = l1 | {name: {} for name in copied} | own
    schema = shape.schema | {"properties": properties, "required": list(properties)}
    return Messages(plan, shape).say(
        "export",
        checked=platform_rules(plan.prompt),
        copied=copied,
        format=plan.settings.output.format,
        required=distinct(field.name() for field in [*plan.required, *measured]),
        hidden=[name for name in [*_RESERVED, *dataset.ground_truth] if name not in dataset.input],
        labels=dataset.ground_truth,
        schema=json.dumps(schema, ensure_ascii=False, indent=2),
    )
