"""A dataset's next version: every old row as it stands, then the new cases that repeat none."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.core.case import Case
from harness.core.errors import BadInput, Faults
from harness.core.labels import as_meant, as_truth, in_words_of, yes_or_no
from harness.core.language import msg
from harness.core.strict_json import as_text
from harness.core.text import shown
from harness.core.values import Keys, same
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.columns import ID_KEYS, Route, is_id, known_name
from harness.dataset.grid import EVIDENCE, UNCONFIRMED
from harness.dataset.records import Record, Records, Slot, bare
from harness.features.curate.own_workbook import FormattedWorkbook, FormattingLost
from harness.features.curate.pictures import Pasted, Readers
from harness.features.curate.write import (
    FORMATS,
    Converted,
    require_free,
    write_dataset,
)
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
        slots = dict.fromkeys(self._origin.declared.values())
        table, self._words = self._origin.table, dict[Slot, Any]()
        if source.columns and (not table or len(self._origin.declared) < len(table.columns)):
            raise BadInput.at(
                source.label,
                "with dataset.columns, only a flat sheet gets a next version. "
                "Write one with `harness dataset unpack PLAN OUT`, and name that in the plan.",
            )
        for record in self._origin:
            self.records.append(record)
            self._words |= {s: v for s, v in record.values.items() if as_truth(v) is not None}
            slots |= dict.fromkeys(record.values)
        faults.raise_errors()
        self.last_row = table.last_row if table else self._origin.last_row
        self.pasted = Pasted(self._origin, out.parent)
        self._workbook = (
            FormattedWorkbook.load(source, self._origin) if out.suffix.lower() == ".xlsx" else None
        )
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
            record.values[slot] = self._in_own_words(slot, value) if route.part == "ground_truth" else value

    def _in_own_words(self, slot: Slot, value: Any) -> Any:
        """是 for true, in a column of 是 and 否."""
        word = self._words.get(slot)
        return in_words_of(word, value) if isinstance(value, bool) and yes_or_no(word) is not None else value

    def write(self, records: Callable[[], Iterable[Record]]) -> Converted:
        def to(out: Path, onto: FormattedWorkbook | None = None) -> Converted:
            if self._source.columns and out.suffix.lower() == ".jsonl":
                self._faults.warn(
                    shown(out), "this file has the cases' keys. For it, remove dataset.columns."
                )
            origin, faults, headers = self._origin, self._faults, self._origin.own_headers()
            return write_dataset(
                records(), origin, out, faults, is_flat=True, pasted=self.pasted, onto=onto, headers=headers
            )

        if self._source.encoding:
            self._faults.warn(self._source.label, "the new file is UTF-8. For it, remove dataset.encoding.")
        try:
            try:
                return to(self._out, self._workbook)
            except FormattingLost:
                message = msg(
                    "the new file has the cases without this workbook's formatting and other sheets."
                )
                self._faults.warn(self._source.label, message)
                return to(self._out)
        except BadInput as bad:  # a model's work is paid for, and a .jsonl file holds anything
            self._faults.warn(
                bad.faults[0].where, "a .jsonl file is written, as {problem}", bad.faults[0].message
            )
            return to(next_version(self._out.with_name(self._source.path.name).with_suffix(".jsonl")))


def with_member(members: Any, keys: tuple[str, ...], value: Any) -> Any:
    if not keys:
        return value
    members = members if isinstance(members, dict) else {}
    return members | {keys[0]: with_member(members.get(keys[0]), keys[1:], value)}


SOURCE = Route("metadata", ("source",))
_MOST_KEYS = 3


@dataclass(frozen=True)
class NewCase:
    where: str
    values: dict[Route, Any]
    id: Any = None
    """Is kept unless the dataset has it already."""
    pictures: Readers = field(default_factory=dict)
    """The pasted ones that it may name."""


def asked(case: Case) -> dict[str, Any]:
    return {key: value for key, value in case.input.items() if not is_id(key)}


class Conflict(BaseModel, frozen=True):
    """A duplicate whose label is not the dataset's."""

    id: str
    field: str
    old: Any
    """None where the case has no such label."""
    new: Any
    where: str


@dataclass
class _Labelled:
    id: str
    labels: dict[Keys, Any]


def _labels(truth: Any, keys: Keys = ()) -> dict[Keys, Any]:
    if not isinstance(truth, dict):
        return {} if truth in (None, "") else {keys: truth}
    return {
        path: value for key, inner in truth.items() for path, value in _labels(inner, (*keys, key)).items()
    }


def _label_name(keys: Keys) -> str:
    return ".".join(keys) or "ground_truth"


class Extension:
    """Raises BadInput."""

    def __init__(self, source: DatasetSource, out: Path, faults: Faults, *, update: bool = False) -> None:
        """With `update`, a duplicate's labels replace those of the cases that it repeats."""
        require_free(out, FORMATS)
        self._seen: dict[bytes, list[_Labelled]] = {}
        self._update, self._ids, keys = update, set[str](), Counter[str]()
        for case in read_cases(source, faults):
            self._seen.setdefault(_fingerprint(case), []).append(
                _Labelled(case.id, _labels(case.ground_truth))
            )
            self._ids.add(case.id)
            keys.update(asked(case).keys())
        faults.raise_errors()
        self.old_cases = len(self._ids)
        self.inputs = list(keys)
        self.shared_inputs = [key for key, cases in keys.items() if cases == self.old_cases]
        self._copy, self._records = Copy(source, out, faults), Spool[Record](out.parent)
        slots = chain.from_iterable(self._copy.slots.values())
        ids = [slot for slot in slots if slot.is_id]
        self._id_slots = sorted(ids, key=lambda slot: (slot.beside, known_name(slot.keys[0]) != ID_KEYS[0]))
        self._fresh_ids = _fresh_ids(self._ids)
        self._fresh_id = next(self._fresh_ids)
        self.new_ids: list[str] = []
        self.duplicates = 0
        self.conflicts: list[Conflict] = []
        self.corrections: dict[str, dict[Keys, tuple[Any, Case]]] = {}
        """By a case's id and its label: the new value, and the duplicate that has it."""

    def draft(self, new_case: NewCase) -> tuple[Record, Case]:
        """Its row, and the case that a plan will read there. Raises BadInput."""
        number = self._copy.last_row + len(self.new_ids) + 1
        record = Record(number, new_case.where)
        if self._id_slots:
            is_free = isinstance(new_case.id, str | int) and self._is_free(str(new_case.id).strip())
            while not self._is_free(str(self._fresh_id)):
                self._fresh_id = next(self._fresh_ids)
            record.values[self._id_slots[0]] = new_case.id if is_free else self._fresh_id
        for route, value in new_case.values.items():
            self._put(record, route, value)
        self._copy.pasted.add(record, new_case.pictures)
        return record, record.case(self._copy.router)

    def keep(self, record: Record, case: Case) -> bool:
        """False for a duplicate."""
        if (fingerprint := _fingerprint(case)) in self._seen:
            self.duplicates += 1
            for known in self._seen[fingerprint]:
                self._hold_against(known, case)
            return False
        self._seen[fingerprint] = [_Labelled(case.id, _labels(case.ground_truth))]
        self._ids.add(case.id)
        self.new_ids.append(case.id)
        self._records.append(record)
        return True

    def relabel(self, case: Case) -> bool:
        """Takes the labels of a run's case. False where the dataset has no one such case."""
        alike = self._seen.get(_fingerprint(case), [])
        # An id may be a row's number, which moves.
        found = [known for known in alike if known.id == case.id] or alike
        if len(found) == 1:
            self._hold_against(found[0], case)
        return len(found) == 1

    def write(self) -> str | None:
        """None where nothing is new."""
        if not (self.new_ids or self.corrections):
            return None
        return self._copy.write(lambda: map(self._corrected, chain(self._copy.records, self._records))).out

    def _hold_against(self, known: _Labelled, duplicate: Case) -> None:
        given = _labels(duplicate.ground_truth)
        if len(given) == len(known.labels) == 1 and () in (*given, *known.labels):
            # A bare `ground_truth` stands for the one label that the other has by name.
            given = dict(zip(known.labels, given.values(), strict=True))
        for keys, new in given.items():
            old = known.labels.get(keys)
            if not same(as_meant(old, new), as_meant(new, old)):
                self.conflicts.append(
                    Conflict(id=known.id, field=_label_name(keys), old=old, new=new, where=duplicate.where)
                )
                if self._update:
                    known.labels[keys] = new
                    self.corrections.setdefault(known.id, {})[keys] = new, duplicate

    def _corrected(self, record: Record) -> Record:
        """What was said of the old label, its evidence and that a model gave it, goes with it."""
        if not self.corrections or (case := record.case(self._copy.router)).id not in self.corrections:
            return record
        unconfirmed = dict.fromkeys(case.unconfirmed_labels)
        for keys, (new, duplicate) in self.corrections[case.id].items():
            name = _label_name(keys)
            self._copy.put(record, Route("ground_truth", keys), new)
            unconfirmed.pop(name, None)
            if name in duplicate.unconfirmed_labels:
                unconfirmed[name] = None
            if name in case.evidence:
                evidence = duplicate.evidence.get(name) or duplicate.evidence.get("", "")
                self._copy.put(record, Route("metadata", (*EVIDENCE.path, name)), evidence)
            elif "" in case.evidence and _labels(case.ground_truth).keys() == {keys}:
                self._copy.put(record, EVIDENCE, "\n".join(duplicate.evidence.values()))
        if list(unconfirmed) != case.unconfirmed_labels:
            self._copy.put(record, UNCONFIRMED, list(unconfirmed) or "")
        return record

    def _is_free(self, case_id: str) -> bool:
        return bool(case_id) and case_id not in self._ids

    def _put(self, record: Record, route: Route, value: Any) -> None:
        nests = route.part in ("ground_truth", "metadata") and len(route.path) < _MOST_KEYS
        if nests and isinstance(bare(value), dict) and route not in self._copy.slots:
            for key, inner in bare(value).items():
                self._put(record, Route(route.part, (*route.path, key)), inner)
        elif route in self._copy.slots or self._copy.router.route(route.part).part == route.part:
            self._copy.put(record, route, value)
        else:  # the plan gives that name to the agent, as with a post's own `tags`
            self._copy.put(record, Route("metadata", (route.part, *route.path)), value)


def _fresh_ids(taken: set[str]) -> Iterator[int | str]:
    if all(each.isdecimal() and len(each) < 10 for each in taken):
        return count(max(map(int, taken)) + 1)
    return (f"new-{number}" for number in count(1))


def _fingerprint(case: Case) -> bytes:
    """Of what the case asks. A sheet cannot tell a blank from an absent key, or 7 from "7"."""
    texts = {key: _plain(value) for key, value in asked(case).items()}
    content = [{key: text for key, text in texts.items() if text}, _plain(list(case.turns)), case.recorded]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest()


def _plain(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, sort_keys=True)
    return "" if value is None else as_text(value).replace("\r\n", "\n").strip()
