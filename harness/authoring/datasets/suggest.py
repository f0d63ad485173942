"""Fills a dataset's missing ground truth with a model's proposals, in a new file."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from harness.authoring.datasets.columns import EVIDENCE, UNCONFIRMED
from harness.authoring.datasets.labeller import Labeller
from harness.authoring.datasets.next_version import Copy
from harness.authoring.datasets.output import FORMATS, require_free
from harness.authoring.datasets.proposals import Proposal, wanted_labels
from harness.authoring.datasets.records import Record, Slot, bare
from harness.authoring.datasets.truths import Truth, add_labels, truths_of
from harness.core.case import Case
from harness.core.errors import MOST_FAULTS, BadInput, Fault, Faults
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.images import ImageFolder
from harness.dataset.routes import Route
from harness.evaluator.pairing import Pairing
from harness.plan.plan import Plan
from harness.report.files import Spool

_METADATA = Slot(("metadata",))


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


def suggest_labels(plan: Plan, source: DatasetSource, out: Path, faults: Faults) -> Suggested:
    truths = [truth for truth in truths_of(plan) if truth.field.root == "ground_truth"]
    if not truths:
        advice = "Add one such as accuracy(label)."
        raise BadInput.at(plan.front.where(), f"no measure reads ground truth, so none is missing. {advice}")
    require_free(out, FORMATS)
    images = ImageFolder(source.path, plan.settings.dataset.images if plan.settings.dataset else ())
    # Both are read before any call, so that the dataset may be edited meanwhile.
    cases, is_bare = _surveyed(plan, source, truths, images, Spool[Case](out.parent), faults)
    copy = Copy(source, out, faults)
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
        out=copy.write(lambda: _filled(copy, cases, proposals, is_bare)).out if suggested else None,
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
        add_labels(truths, pairing, case)
        is_bare |= not isinstance(case.ground_truth, dict | None)
        try:
            images.attach(case)
        except BadInput as bad:
            faults.add(bad)
        cases.append(case)
    faults.raise_errors()
    return cases, is_bare and len(truths) == 1


def _filled(
    copy: Copy, cases: Spool[Case], proposals: dict[str, Proposal], is_bare: bool
) -> Iterator[Record]:
    for record, case in zip(copy.records, cases, strict=True):
        if (proposal := proposals.get(case.where)) and proposal.values:
            _fill(copy, record, case, proposal, is_bare)
        yield record


def _fill(copy: Copy, record: Record, case: Case, proposal: Proposal, is_bare: bool) -> None:
    if not isinstance(bare(record.values.get(_METADATA)), dict | None):  # to make room for more keys
        record.values[Slot(_METADATA.keys * 2)] = record.values.pop(_METADATA)
    for name, value in proposal.values.items():
        is_whole = (is_bare and not case.ground_truth) or name == "ground_truth"
        copy.put(record, Route("ground_truth", () if is_whole else tuple(name.split("."))), value)
    copy.put(record, UNCONFIRMED, list(dict.fromkeys([*case.unconfirmed_labels, *proposal.values])))
    is_by_field = isinstance(case.metadata.get("evidence"), dict)
    for name in proposal.values if is_by_field else [""]:
        reason = "\n".join(filter(None, [case.evidence.get(name), proposal.reason]))
        copy.put(record, Route("metadata", (*EVIDENCE.path, name)) if is_by_field else EVIDENCE, reason)
