"""An agent that is a model and a prompt."""

from collections.abc import Callable

from harness.agents.agent import AgentKind, Inputs
from harness.agents.templates import RowTemplate
from harness.agents.tools import tools_path
from harness.core.strict_json import as_text
from harness.models.chat import ChatRequest, UserMessage


class ModelAgent(AgentKind[str]):
    """Its keys are those of any model, and it is checked and opened with the run's other models."""

    own_keys = ("base_url", "api_key_env", "headers", "params", "stream", "user", "tools")
    templates = ("user",)
    may_hold_secrets = False

    @property
    def label(self) -> str:
        return self.value

    def requests(self) -> Callable[[Inputs], ChatRequest]:
        settings = self.config.settings
        user = RowTemplate(settings.user)

        def request(inputs: Inputs) -> ChatRequest:
            said = user.fill(inputs) if settings.user else without_tools(settings.tools, inputs)
            return ChatRequest(self.prompt, (UserMessage(as_text(said)),))

        return request


def without_tools(tools: object, inputs: Inputs) -> Inputs:
    return without(inputs, tools_path(tools, inputs) if isinstance(tools, str) else ())


def without(inputs: Inputs, path: tuple[str, ...]) -> Inputs:
    if len(path) > 1 and isinstance(inputs.get(path[0]), dict):
        return inputs | {path[0]: without(inputs[path[0]], path[1:])}
    return {key: value for key, value in inputs.items() if (key,) != path}
