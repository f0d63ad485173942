"""Fills a dataset's missing ground truth with a model's proposals, in a new file."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from harness.core.calls import Failure
from harness.core.case import Case, roots_of
from harness.core.errors import MOST_FAULTS, BadInput, Fault, Faults, RunStopped
from harness.core.language import msg
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.columns import Route
from harness.dataset.grid import EVIDENCE, UNCONFIRMED
from harness.dataset.pictures.images import Images
from harness.dataset.records import Record, Slot, bare
from harness.features.curate import worded
from harness.features.curate.labels import (
    Proposal,
    Truth,
    Wanted,
    add_labels,
    read_proposal,
    reply_schema,
    truths_of,
    wanted_labels,
)
from harness.features.curate.versions import Copy
from harness.features.curate.write import FORMATS, require_free
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.plan import Plan
from harness.report.files import Spool
from harness.run.preflight import images_of
from harness.run.session import Session, in_session
from harness.scoring.ground_truth import Pairing
from harness.store.runs import journal_of
from harness.store.store import Store
from harness.verdicts.asking import Ask, Unreadable, reader


class Labeller:
    def __init__(self, plan: Plan, wanted: list[Wanted], pictures: Store) -> None:
        self._plan, self._wanted, self._pictures = plan, wanted, pictures
        self._pairing = Pairing(plan)
        self._system = worded("labeller.md", plan=plan)
        self.proposals: dict[str, Proposal] = {}
        """By the case's `where`."""
        self.problems: list[Fault] = []

    def lacking(self, case: Case) -> list[Wanted]:
        if case.is_retired:
            return []
        if case.ground_truth != "" and not isinstance(case.ground_truth, dict | None):
            return []  # a bare label is all that the case can hold
        roots = roots_of(case)
        return [each for each in self._wanted if self._pairing.value(each.truth.field, roots) in (None, "")]

    def label(self, cases: Iterable[Case]) -> str | None:
        """Says why it stopped early, if it did. What it got until then is in `proposals`."""

        async def work(session: Session) -> bool:
            await session.each(cases, lambda case: self._ask(session, case))
            return True

        try:
            in_session(self._plan, ["assistant"], journal_of(self._plan.name, "suggest"), work)
        except RunStopped as stopped:
            return str(stopped)
        return None

    async def _ask(self, session: Session, case: Case) -> None:
        wanted = self.lacking(case)
        images = tuple(self._pictures.image_urls(case).values())
        message = UserMessage(worded("case.md", case=case, wanted=wanted), images)
        ask = Ask(
            ChatRequest(self._system, (message,), schema=reply_schema(wanted)),
            read=reader(lambda reply: read_proposal(reply, wanted)),
            again=lambda problem: worded("again.md", problem=problem),
        )
        match await session.ask(ask):
            case Failure(message=why):
                self.problems.append(Fault(where=case.where, message=msg("the call failed: {problem}", why)))
            case Unreadable(problem=why):
                self.problems.append(
                    Fault(where=case.where, message=msg("the model's reply was not used: {problem}.", why))
                )
            case proposal:
                self.proposals[case.where] = proposal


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
    truths = [truth for truth in truths_of(plan, source) if truth.field.root == "ground_truth"]
    if not truths:
        advice = msg("Add one such as accuracy(label).")
        raise BadInput.at(
            plan.front.where(), "no measure reads ground truth, so none is missing. {advice}", advice
        )
    require_free(out, FORMATS)
    with (
        TemporaryDirectory(prefix=".", dir=out.parent) as folder,
        Store.of_calls(Path(folder, "db")) as pictures,
    ):
        # All is read before any call, so that the dataset may be edited meanwhile.
        with images_of(plan) as images:
            cases, is_bare = _checked_cases(plan, source, truths, images, Spool[Case](out.parent), faults)
            labeller, asked = Labeller(plan, wanted_labels(plan, truths), pictures), Spool[Case](out.parent)
            for case in images.kept(filter(labeller.lacking, cases), pictures.add_images, faults):
                asked.append(case)
        copy = Copy(source, out, faults)
        lacking = {case.where: len(labeller.lacking(case)) for case in asked}
        stopped = labeller.label(asked) if lacking else None
    proposals = dict(labeller.proposals)
    undecided = [
        Fault(where=where, message=msg("the model could not tell: {reason}", proposal.reason))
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


def _checked_cases(
    plan: Plan,
    source: DatasetSource,
    truths: list[Truth],
    images: Images,
    cases: Spool[Case],
    faults: Faults,
) -> tuple[Spool[Case], bool]:
    """The cases, and whether their one label is the whole `ground_truth`."""
    pairing, is_bare = Pairing(plan), False
    for case in read_cases(source, faults):
        add_labels(truths, pairing, case)
        is_bare |= not isinstance(case.ground_truth, dict | None)
        try:
            case = images.attach(case)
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
