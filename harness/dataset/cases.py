"""Reads a dataset's Cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from harness.core.case import Case
from harness.core.errors import BadInput, Faults, suggestion
from harness.core.language import msg
from harness.core.limits import MAX_JSON_DEPTH
from harness.core.strict_json import TooDeep, as_text, to_json
from harness.core.text import shorten, typed_list
from harness.dataset.columns import ID_KEYS, QUESTION, Part, Route, Router, SheetColumn, known_name
from harness.dataset.files import SourceFile
from harness.dataset.mapping import ColumnMapping
from harness.dataset.rows import Rows
from harness.dataset.sheet import ROUNDED, Cell, is_rounded

_PLAN_KEYS: dict[Part, str] = {
    "recorded": "recorded",
    "input": "dataset.input",
    "ground_truth": "dataset.ground_truth",
}


@dataclass(frozen=True)
class DatasetSource(SourceFile):
    input: tuple[str, ...] = ()
    """Reserved keys, such as a post's real `tags`, that are input after all. Not a whitelist."""
    ground_truth: tuple[str, ...] = ()
    """Top-level keys or columns to move into the ground truth, under the same name."""
    recorded: tuple[str, ...] = ()
    """Columns or keys that hold recorded answers or verdicts."""
    metadata: tuple[str, ...] = ()
    """Columns or keys that, if present, are metadata rather than input, under the name given here."""
    columns: ColumnMapping | None = None

    def router(self) -> Router:
        return Router(
            {
                "metadata": self.metadata,
                "input": self.input,
                "ground_truth": self.ground_truth,
                "recorded": self.recorded,
            },
            self.columns,
        )


def read_cases(
    source: DatasetSource, faults: Faults, columns: list[SheetColumn] | None = None
) -> Iterator[Case]:
    """Streams the sound cases. Bad input is never raised: `faults` has all of it once the stream ends.

    `columns` takes those of a sheet, before the first case.
    """
    try:
        yield from _cases(source, faults, [] if columns is None else columns)
    except BadInput as bad:
        faults.add(bad)


def _cases(source: DatasetSource, faults: Faults, columns: list[SheetColumn]) -> Iterator[Case]:
    router = source.router()
    rows = Rows(source, router, faults, partial(CaseBuilder, router))
    columns += rows.columns
    unit = msg("row") if rows.table else msg("line")
    numbers: dict[str, int] = {}
    for builder in rows:
        try:
            case = builder.finish()
        except BadInput as bad:
            faults.add(bad)
            continue
        if (first := numbers.setdefault(case.id, builder.number)) == builder.number:
            yield case
        else:
            both = msg(
                '{unit} {first} and {unit} {number} have the same id, "{id}"',
                unit,
                first,
                builder.number,
                shorten(case.id, 60),
            )
            faults.error(case.where, "{problem}. Give each case its own.", both)
    if numbers:
        _report_unmet(source, router, faults)


def _report_unmet(source: DatasetSource, router: Router, faults: Faults) -> None:
    for part, key in _PLAN_KEYS.items():
        for name in router.unmet(part):
            hint = suggestion(name, router.names_seen())
            faults.error(source.label, '{key}: there is no column or key "{name}".{advice}', key, name, hint)


class CaseBuilder:
    """Gathers the values of one row into a Case."""

    def __init__(self, router: Router, number: int, where: str) -> None:
        self.number = number
        self.where = where
        self._router = router
        self._parts: dict[str, Any] = {"input": {}, "metadata": {}}
        self._tags: list[str] = []
        self._recorded: dict[str, str] = {}
        self._ids: dict[tuple[bool, int], Any] = {}

    def add_object(self, members: dict[str, Any], *, beside: bool = False) -> None:
        for key, value in members.items():
            self.add(key, self._router.route(key, beside=beside), value, beside=beside)

    def add_cell(self, column: SheetColumn, value: Any, cell: Cell) -> None:
        self.add(column.heading.name, column.route, value, beside=column.heading.beside)

    def add(self, name: str, route: Route, value: Any, *, beside: bool = False) -> None:
        part, path = route
        if (known := known_name(name)) in ID_KEYS and not _is_nothing(value):
            self._ids.setdefault((beside, ID_KEYS.index(known)), value)
        if part == "recorded":
            if value is not None and (as_text(value).strip() or path[0] not in self._recorded):
                self._recorded[path[0]] = as_text(value)
        elif path:
            put_value(self._parts, (part, *path), value)
        elif part == "tags":
            self._tags += _tags(value)
        elif value is None or (value == "" and part != "ground_truth"):
            return
        elif part == "turns" and not isinstance(value, list):
            raise ValueError(
                msg('turns must be a list, like ["Hello", "And then?"]. {advice}', _as_input("turns"))
            )
        elif part == "metadata" and not isinstance(value, dict):
            put_value(self._parts, (part, part), value)
        else:
            put_value(self._parts, (part,), value)

    def finish(self) -> Case:
        parts = self._parts
        if not (parts["input"] or parts.get("turns") or self._router.named["recorded"]):
            raise BadInput.at(self.where, "the case has no input: nothing in it is meant for the agent.")
        if not self._router.named["recorded"]:
            self._require_no_truth_in_input()
        return Case(
            id=self._id(),
            where=self.where,
            tags=tuple(dict.fromkeys(self._tags)),
            recorded=self._router.recorded(self._recorded),
            **parts,
        )

    def _require_no_truth_in_input(self) -> None:
        for key, value in self._parts["input"].items():
            if _holds_truth(value) and key not in self._router.named["input"]:
                raise BadInput.at(
                    self.where,
                    '"{key}" holds a ground_truth, which would reach the agent. Move it to the top of the '
                    "case, or if this is the whole case, name it {column}. {advice}.",
                    key,
                    QUESTION,
                    _as_input(key),
                )

    def _id(self) -> str:
        if not self._ids:
            return str(self.number)
        value = self._ids[min(self._ids)]
        if isinstance(value, dict | list):
            raise BadInput.at(
                self.where, "the id must be text or a number, not {value}.", shorten(to_json(value), 40)
            )
        if is_rounded(value):
            raise BadInput.at(self.where, "the id {value} {problem}", value, ROUNDED)
        return as_text(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _holds_truth(value: Any) -> bool:
    if isinstance(value, dict):
        return any(known_name(key) == "ground_truth" or _holds_truth(inner) for key, inner in value.items())
    return isinstance(value, list) and any(map(_holds_truth, value))


def _is_nothing(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def put_value(into: dict[str, Any], keys: tuple[str, ...], value: Any) -> None:
    """Raises ValueError where another value is there already."""
    if len(keys) > MAX_JSON_DEPTH:
        raise TooDeep
    if len(keys) == 2 and isinstance(part := into.get(keys[0]), dict) and keys[1] not in part:
        part[keys[1]] = value  # nearly every cell, so worth the short cut
        return
    for key in reversed(keys[1:]):
        value = {key: value}
    _merge(into, keys[0], value, keys[0])


def _merge(into: dict[str, Any], key: str, value: Any, name: str) -> None:
    if key not in into or _is_nothing(into[key]):
        into[key] = value
    elif isinstance(into[key], dict) and isinstance(value, dict):
        for inner, member in value.items():
            _merge(into[key], inner, member, f"{name}.{inner}")
    elif not _is_nothing(value) and into[key] != value:
        first, second = (shorten(to_json(given), 40) for given in (into[key], value))
        raise ValueError(
            msg("{name} is given twice, as {first} and as {second}. Keep one", name, first, second)
        )


def _tags(value: Any) -> list[str]:
    if isinstance(value, str):
        return typed_list(value)
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise ValueError(
            msg('tags must be a list of words, like ["edge", "long"]. {advice}', _as_input("tags"))
        )
    return [as_text(item).strip() for item in items if not _is_nothing(item)]


def _as_input(key: str) -> str:
    return msg('If it is meant for the agent, list "{key}" under dataset.input', key)
