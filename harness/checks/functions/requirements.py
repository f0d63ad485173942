"""Requirements that come as data: a JSON Schema, or the Checks that a case lists."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from harness.checks.functions import function
from harness.core.strict_json import as_text, parse_json

if TYPE_CHECKING:
    from jsonschema_rs import Validator


@function(
    "`fits(schema, value)`: whether the value is valid under a JSON Schema. The report says where it is not. "
    "A `$ref` is never fetched.",
    only_called=True,
)
def fits(schema: Any, value: Any, *, tell: Callable[[str], None]) -> bool:
    from jsonschema_rs import ValidationError

    try:
        validator(schema).validate(value)
    except ValidationError as error:
        tell(": ".join(filter(None, [".".join(map(str, error.instance_path)), error.message])))
        return False
    return True


def validator(schema: Any) -> "Validator":
    return _compiled(as_text(schema))


@lru_cache(maxsize=64)
def _compiled(text: str) -> "Validator":
    import jsonschema_rs

    try:
        if not isinstance(schema := parse_json(text), dict | bool):
            raise ValueError("it is no object")
        return jsonschema_rs.validator_for(schema, offline=True)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        problem = str(error).partition("\n")[0]
        raise ValueError(f"this is no JSON Schema that stands by itself: {problem}") from None


@function(
    "`holds(ground_truth.checks)`: whether all the Checks that the case lists are true: a list, or one on "
    "each line of a cell. The report names those that are not. They cannot read `verdict` or call the "
    "plan's `functions`.",
    only_called=True,
)
def holds(checks: Any, *, is_true: Callable[[list[str]], bool]) -> bool:
    listed = checks if isinstance(checks, list | tuple) else as_text(checks).splitlines()
    return is_true([text for check in listed if (text := as_text(check).strip().strip("`"))])
