"""A request to a chat model, in no provider's form."""

from dataclasses import dataclass
from typing import Any

from harness.core.calls import Reply, ToolCall
from harness.core.strict_json import to_json
from harness.core.text import digest


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class UserMessage:
    text: str
    images: tuple[str, ...] = ()
    """As base64 data URLs."""


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str


Message = UserMessage | Reply | ToolResult
"""A Reply is the model's own earlier turn."""


@dataclass(frozen=True)
class ChatRequest:
    system: str
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    schema: dict[str, Any] | None = None
    """Asks for JSON of this shape. The tools then stay declared, as history is append-only, but are off."""
    top_logprobs: int = 0
    """Asks for each token's probability, with so many alternatives. A server that has none gives none."""

    def fingerprint(self) -> str:
        said = [
            [message.text, [call.model_dump(exclude={"result"}) for call in message.tool_calls]]
            if isinstance(message, Reply)
            else message.text
            for message in self.messages
        ]
        said += [digest(url) for m in self.messages if isinstance(m, UserMessage) for url in m.images]
        asked = [self.system, said, [tool.name for tool in self.tools], self.schema]
        return digest(to_json([*asked, self.top_logprobs] if self.top_logprobs else asked))

    def news(self) -> list[tuple[str, str]]:
        news: list[tuple[str, str]] = []
        for message in reversed(self.messages):
            if isinstance(message, Reply):
                break
            news.insert(0, ("tool" if isinstance(message, ToolResult) else "user", message.text))
        return news
