"""Each provider's form of a request and a reply. Nothing here sends anything."""

from harness.models.wires.chat_completions import ChatCompletions
from harness.models.wires.messages import Messages
from harness.models.wires.responses import Responses
from harness.models.wires.wire import Wire

_WIRES: dict[str, Wire] = {
    "openai": Responses(),
    "anthropic": Messages(),
    "compatible": ChatCompletions(),
    "local": ChatCompletions(),
}


def wire_for(provider: str) -> Wire:
    return _WIRES[provider]
