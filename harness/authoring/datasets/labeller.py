"""Asks the assistant model for the labels that cases lack."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace

from harness.authoring.datasets.proposals import Proposal, Wanted, read_proposal, reply_schema
from harness.authoring.datasets.truths import roots_of
from harness.authoring.wording import worded
from harness.core.calls import Failure
from harness.core.case import Case
from harness.core.errors import Fault, RunStopped
from harness.dataset.images import ImageFolder
from harness.evaluator.pairing import Pairing
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.plan import Plan
from harness.run.errands import Errand, run_errand

_TRIES = 3


class Labeller:
    def __init__(self, plan: Plan, wanted: list[Wanted], images: ImageFolder) -> None:
        self._plan, self._wanted, self._images = plan, wanted, images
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

        async def work(errand: Errand) -> bool:
            numbered = enumerate(filter(self.lacking, cases), 1)
            await errand.each(numbered, lambda item: self._ask(errand, *item))
            return True

        try:
            run_errand(self._plan, "assistant", None, work)
        except RunStopped as stopped:
            return str(stopped)
        return None

    async def _ask(self, errand: Errand, position: int, case: Case) -> None:
        wanted, call = self.lacking(case), errand.caller("suggest", position)
        message = UserMessage(worded("case.md", case=case, wanted=wanted), self._image_urls(case))
        request = ChatRequest(self._system, (message,), schema=reply_schema(wanted))
        problem = ""
        for _ in range(_TRIES):
            reply = await call("assistant", errand.service, request)
            if isinstance(reply, Failure):
                self.problems.append(Fault(where=case.where, message=f"the call failed: {reply.message}"))
                return
            try:
                self.proposals[case.where] = read_proposal(reply, wanted)
                return
            except ValueError as error:
                problem = str(error)
            again = UserMessage(worded("again.md", problem=problem))
            request = replace(request, messages=(*request.messages, reply, again))
        self.problems.append(Fault(where=case.where, message=f"the model's reply was not used: {problem}."))

    def _image_urls(self, case: Case) -> tuple[str, ...]:
        case, contents = self._images.attach(case)
        return tuple(
            f"data:{i.media_type};base64,{b64encode(contents[i.hash]).decode()}" for i in case.images
        )
