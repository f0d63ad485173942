"""The loop: the model designs, code writes the files, and their faults go back to the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.authoring.drafting.cases import Proposals, cases_schema, questions, sheet_to_label
from harness.authoring.drafting.design import Design, design_schema
from harness.authoring.drafting.dialogue import MOST_ITEMS, Dialogue
from harness.authoring.drafting.documents import evaluator_text, plan_text, say
from harness.authoring.drafting.layout import Layout
from harness.authoring.drafting.outline import Outline
from harness.authoring.reference import reference
from harness.core.errors import Fault
from harness.evaluator.messages import quoted
from harness.plan.files import shown
from harness.plan.front_matter import split_front_matter
from harness.run.errands import Errand

MOST_ROUNDS = 4
CASES = 24
_MOST_FINDINGS = 20


@dataclass
class Drafter:
    layout: Layout
    outline: Outline
    samples: Sequence[str]
    """The first cases of the user's own dataset, if there is one."""
    find_faults: Callable[[Path], Sequence[Fault]]
    on_step: Callable[[str], None]
    dialogue: Dialogue
    rounds: int = 0
    _lines: dict[str, str] = field(default_factory=dict)

    async def draft(self, errand: Errand) -> None:
        """Each round leaves its files on disk, so that nothing is lost if the next one fails."""
        design: Design | None = None
        faults: Sequence[Fault] = ()
        findings: list[str] = []
        while self.rounds < MOST_ROUNDS:
            self.on_step(f"Putting right: {faults[0]}" if faults else "Drafting metrics, rules and rubrics.")
            earlier, design = design, await self._design(errand, design, findings)
            self.rounds += 1
            self._write_texts(design)
            of_cases = [f.message for f in faults if f.where.startswith(shown(self.layout.dataset))]
            is_reshaped = not earlier or cases_schema(earlier) != cases_schema(design)
            if not self.outline.has_own_dataset and (is_reshaped or of_cases):
                self.on_step("Writing cases.")
                cases = await self._cases(errand, design, of_cases[:_MOST_FINDINGS])
                self.layout.write(self.layout.dataset, sheet_to_label(cases))
            faults = self.find_faults(self.layout.plan)
            last, findings = findings, list(dict.fromkeys(map(self._finding, faults)))[:_MOST_FINDINGS]
            if not faults or findings == last:
                return

    async def _design(self, errand: Errand, earlier: Design | None, findings: Sequence[str]) -> Design:
        system = say("designer", reference=reference(("measures", "checks")))
        samples = [quoted("case", sample) for sample in self.samples]
        request = self._say("design_request", samples=samples, earlier=earlier, findings=findings)
        return await self.dialogue.ask(errand, system, request, Design, design_schema())

    async def _cases(self, errand: Errand, design: Design, findings: Sequence[str]) -> list[dict[str, Any]]:
        count = MOST_ITEMS if self.dialogue.is_embedded else CASES
        request = self._say("cases_request", design=design, findings=findings, count=count)
        return questions(
            await self.dialogue.ask(errand, say("case_writer"), request, Proposals, cases_schema(design)),
            design,
        )

    def _say(self, template: str, **names: Any) -> str:
        return say(template, agent_prompt=quoted("prompt", self.outline.agent_prompt.text.strip()), **names)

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
