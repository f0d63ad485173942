"""The evaluator prompt as one text, for a platform that runs prompts itself."""

import json

from harness.core.values import distinct
from harness.evaluator.messages import Messages
from harness.evaluator.verdict_shape import VerdictShape
from harness.plan.plan import Plan

_ONLY_THE_RUNTIME_KNOWS = ("verdict", "latency", "cost")


def standalone_prompt(plan: Plan) -> str:
    shape = VerdictShape(plan)
    checked = [
        rule
        for rule in plan.prompt.rules
        if rule.check and not any(map(rule.check.reads, _ONLY_THE_RUNTIME_KNOWS))
    ]
    computed = {"format_compliance": {"type": "boolean"}, "field_completeness": {"type": "boolean"}}
    checks = {rule.name: {"type": ["boolean", "number", "null"]} for rule in checked}
    properties = computed | checks | shape.schema["properties"]
    schema = shape.schema | {"properties": properties, "required": list(properties)}
    measured = [field for field, _ in plan.comparisons if field.root == "output"]
    labels = plan.settings.dataset.ground_truth if plan.settings.dataset else ()
    return Messages(plan, shape).say(
        "export",
        checked=checked,
        format=plan.settings.output.format,
        required=distinct(field.name() for field in [*plan.required, *measured]),
        hidden="".join(f", nor `{name}`" for name in labels),
        schema=json.dumps(schema, ensure_ascii=False, indent=2),
    )
