import asyncio

import pytest

from harness.core.calls import Service
from harness.core.secrets import Secrets
from harness.models.chat import ChatRequest, UserMessage
from harness.run.connect import open_agent
from tests.agents.calling import plan_for


def request(folder, inputs, files=None, **agent):
    async def made():
        plan = plan_for(folder, {"model": "openai/m", **agent}, files)
        async with open_agent(plan, Service("m", None, 0), Secrets()) as opened:
            return opened.request(inputs)

    return asyncio.run(made())


def test_the_prompt_is_sent_unchanged_and_the_input_as_json(tmp_path):
    files = {"agent.md": "---\nversion: 3\n---\n输出 {{ json }} {agentId}\n"}
    assert request(tmp_path, {"title": "露营"}, files, prompt="agent.md") == ChatRequest(
        "输出 {{ json }} {agentId}\n", (UserMessage('{"title": "露营"}'),)
    )


@pytest.mark.parametrize(
    ("user", "said"),
    [
        ("标题：{{ title }}", "标题：{{7*7}}"),
        ("{{ input.items }}", '["帐篷"]'),
        ("{{ 数量 + 1 }} 件", "3 件"),
    ],
)
def test_user_is_a_template_over_the_input(tmp_path, user, said):
    inputs = {"title": "{{7*7}}", "items": ["帐篷"], "数量": 2}
    assert request(tmp_path, inputs, user=user).news() == [("user", said)]


def test_a_mistyped_variable_is_never_a_blank(tmp_path):
    with pytest.raises(ValueError, match="titel"):
        request(tmp_path, {"title": "a"}, user="标题：{{ titel }}")
