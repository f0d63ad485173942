"""An agent that is a model and a prompt."""

from harness.agents.agent import Agent, Inputs
from harness.core.calls import Service
from harness.core.strict_json import as_text
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.plan import Plan
from harness.plan.row_templates import RowTemplate
from harness.plan.tools import tools_path


def model_agent(plan: Plan, service: Service) -> Agent:
    settings = plan.settings.agent
    system = plan.agent_prompt.text if plan.agent_prompt else ""
    user = RowTemplate(settings.user)

    def request(inputs: Inputs) -> ChatRequest:
        unsaid = tools_path(settings.tools, inputs) if isinstance(settings.tools, str) else ()
        said = user.fill(inputs) if settings.user else _without(inputs, unsaid)
        return ChatRequest(system, (UserMessage(as_text(said)),))

    return Agent(service, request)


def _without(inputs: Inputs, path: tuple[str, ...]) -> Inputs:
    if len(path) > 1 and isinstance(inputs.get(path[0]), dict):
        return inputs | {path[0]: _without(inputs[path[0]], path[1:])}
    return {key: value for key, value in inputs.items() if (key,) != path}
