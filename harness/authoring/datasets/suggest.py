"""Fills a dataset's missing ground truth with a model's proposals, in a new file."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.authoring.datasets.columns import EVIDENCE, UNCONFIRMED
from harness.authoring.datasets.labeller import Labeller
from harness.authoring.datasets.output import FORMATS, Converted, require_free, write_dataset
from harness.authoring.datasets.proposals import Proposal, wanted_labels
from harness.authoring.datasets.records import Record, Records, Slot, bare
from harness.authoring.datasets.truths import Truth, roots_of, truths_of, values_of
from harness.core.case import Case
from harness.core.errors import MOST_FAULTS, BadInput, Fault, Faults
from harness.core.strict_json import as_text
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.images import ImageFolder
from harness.dataset.routes import Route
from harness.evaluator.pairing import Pairing
from harness.plan.plan import Plan
from harness.report.files import Spool

_METADATA = Slot(("metadata",))
_VERSION = re.compile(r"(.*(?:^|[-._ ])[vV])(\d+)")


class Suggested(BaseModel, frozen=True):
    out: str | None = None
    """None where there was nothing to write."""
    cases: int
    missing: int
    """The labels that were missing."""
    suggested: int = 0
    problems: tuple[Fault, ...] = ()
    """Why the first of the others are still missing."""
    stopped: str | None = None
    warnings: tuple[Fault, ...] = ()

    @property
    def exit_code(self) -> int:
        return 3 if self.stopped or self.suggested < self.missing else 0


def next_version(dataset: Path) -> Path:
    """`posts.v2.xlsx` for `posts.xlsx` or `posts.v1.xlsx`, or the first after it that is free."""
    stem, number = (
        match.groups() if (match := _VERSION.fullmatch(dataset.stem)) else (f"{dataset.stem}.v", "1")
    )
    suffix = dataset.suffix if dataset.suffix.lower() in FORMATS else ".xlsx"
    paths = (dataset.with_name(f"{stem}{n:0{len(number)}}{suffix}") for n in count(int(number) + 1))
    return next(path for path in paths if not path.exists())


def suggest_labels(plan: Plan, source: DatasetSource, out: Path, faults: Faults) -> Suggested:
    truths = [truth for truth in truths_of(plan) if truth.field.root == "ground_truth"]
    if not truths:
        advice = "Add one such as accuracy(label)."
        raise BadInput.at(plan.front.where(), f"no measure reads ground truth, so none is missing. {advice}")
    require_free(out, FORMATS)
    images = ImageFolder(source.path, plan.settings.dataset.images if plan.settings.dataset else ())
    # Both are read before any call, so that the dataset may be edited meanwhile.
    cases, is_bare = _surveyed(plan, source, truths, images, Spool[Case](out.parent), faults)
    copy = _Copy(source, out, is_bare, faults)
    labeller = Labeller(plan, wanted_labels(plan, truths), images)
    lacking = {case.where: len(labels) for case in cases if (labels := labeller.lacking(case))}
    stopped = labeller.label(cases) if lacking else None
    proposals = dict(labeller.proposals)
    undecided = [
        Fault(where=where, message=f"the model could not tell: {proposal.reason}")
        for where, proposal in proposals.items()
        if len(proposal.values) < lacking[where]
    ]
    suggested = sum(len(proposal.values) for proposal in proposals.values())
    return Suggested(
        out=copy.write(cases, proposals).out if suggested else None,
        cases=len(cases),
        missing=sum(lacking.values()),
        suggested=suggested,
        problems=tuple([*labeller.problems, *undecided][:MOST_FAULTS]),
        stopped=stopped,
        warnings=tuple(faults.warnings),
    )


def _surveyed(
    plan: Plan,
    source: DatasetSource,
    truths: list[Truth],
    images: ImageFolder,
    cases: Spool[Case],
    faults: Faults,
) -> tuple[Spool[Case], bool]:
    """The cases, and whether their one label is the whole `ground_truth`."""
    pairing, is_bare = Pairing(plan), False
    for case in read_cases(source, faults):
        for truth in truths:
            truth.add(value for value in values_of(pairing, truth.field, roots_of(case)) if value != "")
        is_bare |= not isinstance(case.ground_truth, dict | None)
        try:
            images.attach(case)
        except BadInput as bad:
            faults.add(bad)
        cases.append(case)
    faults.raise_errors()
    return cases, is_bare and len(truths) == 1


class _Copy:
    """The dataset as it is written, to which the proposals are added."""

    def __init__(self, source: DatasetSource, out: Path, is_bare: bool, faults: Faults) -> None:
        self._source, self._out, self._is_bare, self._faults = source, out, is_bare, faults
        self._origin, self._records = Records(source, faults), Spool[Record](out.parent)
        slots = dict.fromkeys(self._origin.declared)
        for record in self._origin:
            self._records.append(record)
            slots |= dict.fromkeys(record.values)
        faults.raise_errors()
        self._slots: dict[Route, list[Slot]] = {}
        for slot in slots:
            self._slots.setdefault(slot.route(self._origin.router), []).append(slot)

    def write(self, cases: Spool[Case], proposals: dict[str, Proposal]) -> Converted:
        def to(out: Path) -> Converted:
            return write_dataset(
                self._filled(cases, proposals), self._origin, out, self._faults, is_flat=True
            )

        if self._source.encoding:
            self._faults.warn(self._source.label, "the new file is UTF-8. For it, remove dataset.encoding.")
        try:
            return to(self._out)
        except BadInput as bad:  # the proposals are paid for, and a .jsonl file holds anything
            self._faults.warn(bad.faults[0].where, f"a .jsonl file is written, as {bad.faults[0].message}")
            return to(next_version(self._out.with_name(self._source.path.name).with_suffix(".jsonl")))

    def _filled(self, cases: Spool[Case], proposals: dict[str, Proposal]) -> Iterator[Record]:
        for record, case in zip(self._records, cases, strict=True):
            if (proposal := proposals.get(case.where)) and proposal.values:
                self._fill(record, case, proposal)
            yield record

    def _fill(self, record: Record, case: Case, proposal: Proposal) -> None:
        if not isinstance(bare(record.values.get(_METADATA)), dict | None):  # to make room for more keys
            record.values[Slot(_METADATA.keys * 2)] = record.values.pop(_METADATA)
        for name, value in proposal.values.items():
            is_whole = (self._is_bare and not case.ground_truth) or name == "ground_truth"
            self._put(record, Route("ground_truth", () if is_whole else tuple(name.split("."))), value)
        self._put(record, UNCONFIRMED, list(dict.fromkeys([*case.unconfirmed_labels, *proposal.values])))
        is_by_field = isinstance(case.metadata.get("evidence"), dict)
        for name in proposal.values if is_by_field else [""]:
            reason = "\n".join(filter(None, [case.evidence.get(name), proposal.reason]))
            self._put(record, Route("metadata", (*EVIDENCE.path, name)) if is_by_field else EVIDENCE, reason)

    def _put(self, record: Record, route: Route, value: Any) -> None:
        """Where the dataset keeps such values already, if it does."""
        for depth in range(len(route.path)):
            for slot in self._slots.get(Route(route.part, route.path[:depth]), ()):
                if isinstance(members := bare(record.values.get(slot)), dict):
                    record.values[slot] = _with(members, route.path[depth:], value)
                    return
        known = self._slots.get(route) or [Slot((route.part, *route.path))]
        held = [slot for slot in known if as_text(bare(record.values.get(slot, ""))).strip()]
        for slot in held or known[:1]:
            record.values[slot] = value


def _with(members: Any, keys: tuple[str, ...], value: Any) -> Any:
    if not keys:
        return value
    members = members if isinstance(members, dict) else {}
    return members | {keys[0]: _with(members.get(keys[0]), keys[1:], value)}
