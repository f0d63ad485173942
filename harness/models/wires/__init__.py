"""Each provider's form of a request and a reply. Nothing here sends anything."""

import re

from harness.models.wires.chat_completions import ChatCompletions
from harness.models.wires.messages import Messages
from harness.models.wires.responses import CACHE_OPTIONS, Responses
from harness.models.wires.wire import Wire
from harness.plan.settings import Connection

_WIRES: dict[str, Wire] = {
    "openai": Responses(),
    "anthropic": Messages(),
    "compatible": ChatCompletions(),
    "local": ChatCompletions(),
}


def wire_for(provider: str) -> Wire:
    return _WIRES[provider]


def wire_of(connection: Connection) -> Wire:
    """From GPT-5.6 on, an unmarked request is cached whole, at a premium, and no other row can read that."""
    version = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", connection.model_name)
    is_recent = version and (int(version[1]), int(version[2] or 0)) >= (5, 6)
    is_declined = connection.params.get(CACHE_OPTIONS, {}) is None
    if connection.provider == "openai" and is_recent and not is_declined:
        return Responses(marks_cache=True)
    return wire_for(connection.provider)
