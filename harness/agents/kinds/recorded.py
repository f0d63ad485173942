"""An agent whose answers the dataset already holds."""

from harness.agents.agent import AgentKind
from harness.models.settings import Recorded


class RecordedAgent(AgentKind[Recorded]):
    """Its key is one that the evaluator takes too."""

    short_for = "column"
    may_hold_secrets = False
    is_called = False

    @property
    def label(self) -> str:
        return self.value.column
