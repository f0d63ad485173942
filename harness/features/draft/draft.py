"""A first evaluation: the model designs, code writes the files, and their faults go back to the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.core.errors import BadInput, Fault, Faults, RunStopped
from harness.core.language import msg, speak
from harness.core.strict_json import to_json
from harness.core.text import shorten, shown
from harness.dataset.cases import read_cases
from harness.evaluator.messages import quoted
from harness.features.draft.assistant import MOST_ITEMS, Assistant
from harness.features.draft.design import (
    Design,
    Proposal,
    Proposals,
    cases_schema,
    design_schema,
    evaluator_text,
    plan_text,
    questions,
    say,
    sheet_to_label,
)
from harness.features.draft.outline import Layout, Outline, name_for
from harness.features.draft.sheet import Matches, SheetDesign, ShortDraft
from harness.features.workspace.reference import reference
from harness.features.workspace.workspace import check
from harness.models.providers import is_embedded
from harness.plan.front_matter import read_text, split_front_matter
from harness.plan.load import Overrides, PathLike
from harness.plan.plan import Plan
from harness.report.progress import print_news
from harness.run.preflight import check_readiness, dataset_source
from harness.run.session import Session, in_session
from harness.store.runs import forget, journal_of
from harness.store.store import Store

MOST_ROUNDS = 4
CASES = 24
_MOST_REQUESTS_FOR_CASES = 4
_MOST_FINDINGS = 20


@dataclass
class Drafter:
    layout: Layout
    outline: Outline
    samples: Sequence[str]
    """The first cases of the user's own dataset, if there is one."""
    find_faults: Callable[[Path], Sequence[Fault]]
    on_step: Callable[[str], None]
    assistant: Assistant
    context: str = ""
    """The business background."""
    rounds: int = 0
    cases: int = 0
    _lines: dict[str, str] = field(default_factory=dict)

    async def draft(self, session: Session) -> None:
        """Each round leaves its files on disk, so that nothing is lost if the next one fails."""
        if design := await self._short_design(session):
            self.rounds += 1
            self._write_texts(design)
            return
        faults: Sequence[Fault] = ()
        findings: list[str] = []
        while self.rounds < MOST_ROUNDS:
            self.on_step(
                msg("Putting right: {problem}", faults[0])
                if faults
                else msg("Drafting metrics, rules and rubrics.")
            )
            earlier, design = design, await self._design(session, design, findings)
            self.rounds += 1
            self._write_texts(design)
            of_cases = [f.message for f in faults if f.where.startswith(shown(self.layout.dataset))]
            is_reshaped = not earlier or cases_schema(earlier) != cases_schema(design)
            if not self.outline.has_own_dataset and (is_reshaped or of_cases):
                self.on_step(msg("Writing cases."))
                await self._write_cases(session, design, of_cases[:_MOST_FINDINGS])
            faults = self.find_faults(self.layout.plan)
            last, findings = findings, list(dict.fromkeys(map(self._finding, faults)))[:_MOST_FINDINGS]
            if not faults or findings == last:
                return

    async def _short_design(self, session: Session) -> Design | None:
        if not (self.assistant.is_embedded and (sheet := self.outline.sheet)):
            return None
        short = ShortDraft(sheet, self.outline.agent_prompt.text, self.layout.plan.stem)
        if not short.is_possible:
            return None
        speak(short.language)
        self.on_step(msg("Matching the sheet's columns to the answer's fields."))
        request = self._say("match_request", sheet=sheet)
        return short.design(await self.assistant.ask(session, say("matcher"), request, Matches, short.schema))

    async def _design(self, session: Session, earlier: Design | None, findings: Sequence[str]) -> Design:
        system = say("designer", reference=reference(("measures", "library", "checks")))
        samples = [quoted("case", sample) for sample in self.samples]
        sheet = self.outline.sheet
        request = self._say(
            "design_request", samples=samples, sheet=sheet, earlier=earlier, findings=findings
        )
        shape, schema = (SheetDesign, sheet.schema) if sheet else (Design, design_schema())
        return await self.assistant.ask(session, system, request, shape, schema)

    @property
    def cases_wanted(self) -> int:
        return MOST_ITEMS if self.assistant.is_embedded else CASES

    async def _write_cases(self, session: Session, design: Design, findings: Sequence[str]) -> None:
        """Asks for the rest while that brings new ones. A repeated input would count twice."""
        cases: dict[str, Proposal] = {}
        for _ in range(_MOST_REQUESTS_FOR_CASES):
            known, count = list(cases), self.cases_wanted - len(cases)
            request = self._say("cases_request", design=design, findings=findings, count=count, known=known)
            given = await self.assistant.ask(
                session, say("case_writer"), request, Proposals, cases_schema(design)
            )
            cases |= {key: case for case in given.cases if (key := to_json(case.input)) not in cases}
            self.layout.write(self.layout.dataset, sheet_to_label(questions(cases.values(), design)))
            self.cases = len(cases)
            if len(cases) == len(known) or len(cases) >= self.cases_wanted:
                return

    def _say(self, template: str, **names: Any) -> str:
        prompt = quoted("prompt", self.outline.agent_prompt.text.strip())
        return say(
            template, agent_prompt=prompt, context=self.context and quoted("context", self.context), **names
        )

    def _write_texts(self, design: Design) -> None:
        self._lines = {}
        for path, text in (
            (self.layout.plan, plan_text(self.outline.keys(design), design)),
            (self.layout.evaluator_prompt, evaluator_text(design)),
        ):
            self.layout.write(path, text.encode())
            _, body = split_front_matter(text, "")  # the front matter may hold a secret
            self._lines |= {f"{shown(path)}:{n}": line for n, line in enumerate(body.split("\n"), 1) if line}

    def _finding(self, fault: Fault) -> str:
        """The model never sees the files, so it is shown the line rather than its number."""
        return (
            f"{self._lines[fault.where]} -> {fault.message}" if fault.where in self._lines else fault.message
        )


_SAMPLES = 3
_LONGEST_SAMPLE = 2000


class Draft(BaseModel, frozen=True):
    ok: bool
    """Whether it passes `check`."""
    plan: str
    evaluator_prompt: str
    dataset: str | None
    """None where no cases were written."""
    errors: tuple[Fault, ...]
    warnings: tuple[Fault, ...]
    stopped: str | None
    """Why the model could not go on."""
    rounds: int
    calls: int
    cost: float | None

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 3


def draft(
    agent_prompt: PathLike,
    *,
    model: str | None = None,
    name: str | None = None,
    context: PathLike | None = None,
    dataset: PathLike | None = None,
    overrides: Overrides = None,
    progress: bool = False,
) -> Draft:
    """Writes under the current folder, and never overwrites a file. A draft with faults is kept.

    `context` is a text of the business background. For the user's own `dataset`, it writes a mapping
    and no cases. Raises BadInput before any call, and HarnessError if the model gave nothing
    to keep.
    """
    layout = Layout(name_for(Path(agent_prompt)) if name is None else name)
    sets = {**(overrides or {}), **({"dataset.path": dataset} if dataset else {})}
    outline = Outline(layout, Path(agent_prompt), model, sets)
    layout.refuse_if_taken(with_dataset=not outline.has_own_dataset)
    faults = Faults()
    background = read_text(Path(context), "--context").strip() if context else ""
    if context and not background:
        faults.error(shown(Path(context)), "this file is empty. Write the background in it, or leave it out.")
    if dataset:
        outline.map_columns(faults)
    plan = outline.plan(faults)
    check_readiness(plan, ["agent"] if plan.calls_agent else [], faults, for_run=False)
    samples = _samples(plan, faults, with_labels=not outline.sheet) if outline.has_own_dataset else []
    faults.raise_errors()
    assistant = Assistant(is_embedded=is_embedded(plan.connection("assistant")))
    tell = print_news if progress else lambda _: None
    drafter = Drafter(layout, outline, samples, lambda path: check(path).errors, tell, assistant, background)
    journal = journal_of(layout.plan.stem, "draft")
    stopped = _carry_out(drafter, plan, journal)
    with Store.of_calls(journal) as store:
        costs = store.costs()
    if not stopped:
        forget(journal)  # whoever drafts again wants another draft
    checked, notes = check(layout.plan), Faults()
    if 0 < drafter.cases < drafter.cases_wanted:
        problem = msg(
            "the model wrote only {cases} of the {cases_wanted} cases that it was asked for.",
            drafter.cases,
            drafter.cases_wanted,
        )
        notes.warn(
            shown(layout.dataset), "{problem} Add your own, or try `harness dataset generate`.", problem
        )
    return Draft(
        ok=checked.ok,
        plan=shown(layout.plan),
        evaluator_prompt=shown(layout.evaluator_prompt),
        dataset=shown(layout.dataset) if layout.dataset in layout.written else None,
        errors=checked.errors,
        warnings=(*checked.warnings, *notes.warnings),
        stopped=stopped,
        rounds=drafter.rounds,
        calls=len(costs),
        cost=None if None in costs else sum(filter(None, costs), 0.0),
    )


def _carry_out(drafter: Drafter, plan: Plan, journal: Path) -> str | None:
    """Why it stopped early, if it did."""
    try:
        in_session(plan, ["assistant"], journal, drafter.draft)
    except BadInput as bad:
        if drafter.assistant.is_embedded:
            raise
        *others, last = bad.faults
        advice = msg("Or draft with the embedded model, which needs no key: --model local")
        raise BadInput(
            [*others, Fault(where=last.where, message=msg("{problem} {advice}", last.message, advice))]
        ) from None
    except RunStopped as stopped:
        if drafter.layout.plan not in drafter.layout.written:
            forget(journal)
            raise
        return str(stopped)
    return None


def _samples(plan: Plan, faults: Faults, *, with_labels: bool) -> list[str]:
    """Reads every case, so that a fault which no model can mend is found before a call."""
    samples: list[str] = []
    source = dataset_source(plan)
    for case in read_cases(source, faults) if source else ():
        if len(samples) < _SAMPLES:
            shown_keys = ({"ground_truth": case.ground_truth} if with_labels else {}) | {"input": case.input}
            samples.append(shorten(to_json(shown_keys), _LONGEST_SAMPLE))
    return samples
