"""A dataset's rows as they are written, on their way into its next version."""

import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import Any

from harness.authoring.datasets.output import FORMATS, Converted, write_dataset
from harness.authoring.datasets.records import Record, Records, Slot, bare
from harness.core.errors import BadInput, Faults
from harness.core.strict_json import as_text
from harness.dataset.cases import DatasetSource
from harness.dataset.routes import Route
from harness.report.files import Spool

_VERSION = re.compile(r"(.*(?:^|[-._ ])[vV])(\d+)")


def next_version(dataset: Path) -> Path:
    """`posts.v2.xlsx` for `posts.xlsx` or `posts.v1.xlsx`, or the first after it that is free."""
    stem, number = (
        match.groups() if (match := _VERSION.fullmatch(dataset.stem)) else (f"{dataset.stem}.v", "1")
    )
    suffix = dataset.suffix if dataset.suffix.lower() in FORMATS else ".xlsx"
    paths = (dataset.with_name(f"{stem}{n:0{len(number)}}{suffix}") for n in count(int(number) + 1))
    return next(path for path in paths if not path.exists())


class Copy:
    """Read at once, so that the dataset may be edited while a model works. Raises BadInput."""

    def __init__(self, source: DatasetSource, out: Path, faults: Faults) -> None:
        self._source, self._out, self._faults = source, out, faults
        self._origin, self.records = Records(source, faults), Spool[Record](out.parent)
        self.router = self._origin.router
        slots = dict.fromkeys(self._origin.declared)
        for record in self._origin:
            self.records.append(record)
            slots |= dict.fromkeys(record.values)
        faults.raise_errors()
        self.slots: dict[Route, list[Slot]] = {}
        for slot in slots:
            self.slots.setdefault(slot.route(self.router), []).append(slot)

    def put(self, record: Record, route: Route, value: Any) -> None:
        """Where the dataset keeps such values already, if it does."""
        for depth in range(len(route.path)):
            for slot in self.slots.get(Route(route.part, route.path[:depth]), ()):
                if isinstance(members := bare(record.values.get(slot)), dict):
                    record.values[slot] = with_member(members, route.path[depth:], value)
                    return
        known = self.slots.get(route) or [Slot((route.part, *route.path))]
        held = [slot for slot in known if as_text(bare(record.values.get(slot, ""))).strip()]
        for slot in held or known[:1]:
            record.values[slot] = value

    def write(self, records: Callable[[], Iterable[Record]]) -> Converted:
        def to(out: Path) -> Converted:
            return write_dataset(records(), self._origin, out, self._faults, is_flat=True)

        if self._source.encoding:
            self._faults.warn(self._source.label, "the new file is UTF-8. For it, remove dataset.encoding.")
        try:
            return to(self._out)
        except BadInput as bad:  # a model's work is paid for, and a .jsonl file holds anything
            self._faults.warn(bad.faults[0].where, f"a .jsonl file is written, as {bad.faults[0].message}")
            return to(next_version(self._out.with_name(self._source.path.name).with_suffix(".jsonl")))


def with_member(members: Any, keys: tuple[str, ...], value: Any) -> Any:
    if not keys:
        return value
    members = members if isinstance(members, dict) else {}
    return members | {keys[0]: with_member(members.get(keys[0]), keys[1:], value)}
