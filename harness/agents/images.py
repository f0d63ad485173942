"""How a case's images reach each kind of agent."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harness.agents.agent import Agent, InputRequest, Inputs
from harness.core.calls import Request
from harness.models.chat import ChatRequest, UserMessage


def request_with_images(
    agent: Agent, inputs: Inputs, keys: tuple[str, ...], urls: Mapping[str, str]
) -> Request:
    """`urls` are data URLs by file name. A model is shown them; any other agent gets them for the names."""
    request = agent.request(inputs)
    if urls and isinstance(request, ChatRequest) and isinstance(said := request.messages[0], UserMessage):
        return replace(request, messages=(replace(said, images=tuple(urls.values())),))
    if urls and isinstance(request, InputRequest):
        sent = agent.request(inputs | {key: _inlined(inputs[key], urls) for key in keys if key in inputs})
        return replace(sent, shown=request.text) if isinstance(sent, InputRequest) else sent
    return request


def _inlined(names: Any, urls: Mapping[str, str]) -> Any:
    if isinstance(names, list):
        return [_inlined(name, urls) for name in names]
    return urls.get(names, names) if isinstance(names, str) else names
