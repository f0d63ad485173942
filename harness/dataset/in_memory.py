"""Cases that are given from Python become the lines of a .jsonl dataset."""

import datetime
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from harness.core.errors import BadInput, Faults
from harness.core.language import msg
from harness.core.strict_json import to_json
from harness.dataset.sheet import cell_value


def lines_of(cases: Any) -> tuple[str, ...]:
    """Of dicts, or of a DataFrame's rows. Raises BadInput."""
    if hasattr(cases, "convert_dtypes") and hasattr(cases, "columns"):
        cases = _records(cases)
    if isinstance(cases, str | bytes | Mapping) or not isinstance(cases, Iterable):
        raise BadInput.at("cases", "give a list of dicts or a DataFrame. A file is the plan's `dataset`.")
    faults, lines = Faults(), []
    for number, case in enumerate(cases, 1):
        try:
            if not isinstance(case := _plain(case), dict):
                raise ValueError(msg('a case must be a dict, such as {"question": "..."}.'))
            lines.append(to_json(case))
        except ValueError as error:
            faults.error(f"<cases>:{number}", str(error))
        except RecursionError:
            faults.error(f"<cases>:{number}", "the case holds itself, or is nested too deeply.")
    faults.raise_errors()
    if not lines:
        raise BadInput.at("cases", "there are no cases. Give at least one.")
    return tuple(lines)


def _records(frame: Any) -> list[dict[Any, Any]]:
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise BadInput.at("cases", 'two columns are named "{name}". Rename one.', twice[0])
    # One missing value has turned a column of whole numbers into floats.
    columns = [(column.convert_dtypes() if column.hasnans else column).array for _, column in frame.items()]
    return [dict(zip(frame.columns, row, strict=True)) for row in zip(*columns, strict=True)]


def _plain(value: Any) -> Any:
    """As JSON holds it. Raises ValueError."""
    if isinstance(value, Enum):
        return _plain(value.value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        if math.isinf(value):
            raise ValueError(msg("the case holds an infinite number, which JSON cannot. Write it as text."))
        return None if math.isnan(value) else float(value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return cell_value(value, all_text=False)
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=to_json)
    if isinstance(value, PurePath | UUID):
        return str(value)
    if isinstance(value, list | tuple) or getattr(value, "shape", None):
        return list(map(_plain, value))
    if kind := getattr(getattr(value, "dtype", None), "kind", None):
        return _plain(_from_numpy(value, kind))
    raise ValueError(
        msg(
            "the case holds a value of the type {kind}. Give text, numbers, lists and dicts.",
            type(value).__name__,
        )
    )


def _from_numpy(scalar: Any, kind: str) -> Any:
    """`item` alone gives 0.10000000149 for a float32 of 0.1, and an integer for a time in nanoseconds."""
    if kind == "f":
        return float(str(scalar))
    return scalar.astype(f"{kind}8[us]").item() if kind in "mM" else scalar.item()
