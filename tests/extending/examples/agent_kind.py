# harness/agents/kinds/canned.py
"""A baseline: an agent that gives one file's text as its answer to every case."""

from typing import ClassVar

from harness.agents.agent import AgentKind, InputRequest, answered
from harness.core.calls import Reply
from harness.core.errors import Faults


class CannedAgent(AgentKind[str]):
    setting = str
    about: ClassVar = {"canned": "A file whose text is the answer to every case."}
    is_path = True

    @property
    def label(self) -> str:
        return self.value

    def check(self, faults: Faults, *, for_run: bool) -> None:
        if not self.config.path(self.value).is_file():
            faults.error(self.config.where("canned"), f"there is no file {self.value}. Check the path.")

    async def call(self, request: InputRequest) -> Reply:
        return answered(self.config.path(self.value).read_text(encoding="utf-8"))
