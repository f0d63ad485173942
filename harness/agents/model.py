"""An agent that is a model and a prompt."""

from harness.agents.agent import Agent, Inputs
from harness.core.calls import Service
from harness.core.strict_json import as_text
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.plan import Plan
from harness.plan.row_templates import RowTemplate


def model_agent(plan: Plan, service: Service) -> Agent:
    system = plan.agent_prompt.text if plan.agent_prompt else ""
    user = RowTemplate(plan.settings.agent.user)

    def request(inputs: Inputs) -> ChatRequest:
        said = user.fill(inputs) if plan.settings.agent.user else inputs
        return ChatRequest(system, (UserMessage(as_text(said)),))

    return Agent(service, request)
