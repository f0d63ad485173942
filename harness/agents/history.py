"""`agent.history`: the earlier messages of a dialogue, which a case's input holds."""

from typing import Any, Literal, TypedDict

from harness.core.language import msg
from harness.core.strict_json import as_text
from harness.core.text import fold, shorten
from harness.core.values import dig, split_path


class Said(TypedDict):
    role: Literal["user", "assistant"]
    content: str


_ROLES: dict[str, Literal["user", "assistant"]] = {
    **dict.fromkeys(("user", "human", "用户"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "model", "助手"), "assistant"),
}


def history_path(key: str) -> tuple[str, ...]:
    return split_path(key.removeprefix("input."))


def earlier_messages(key: str | None, inputs: dict[str, Any]) -> list[Said]:
    """None of them for a case without the key. Raises ValueError."""
    given = dig(inputs, history_path(key)) if key else None
    if given in (None, ""):
        return []
    if not isinstance(given, list):
        raise ValueError(
            msg('"{key}" must be a list of messages, as in [{"role": "user", "content": "Hi"}].', key)
        )
    return [_message(each, key) for each in given]


def _message(given: Any, key: str | None) -> Said:
    role, content = (dig(given, (name,)) for name in ("role", "content"))
    if isinstance(content, list) and all(dig(part, ("text",)) for part in content):
        content = "\n".join(as_text(part["text"]) for part in content)
    if role is None or content in (None, "") or isinstance(content, list):
        shown = shorten(as_text(given), 60)
        raise ValueError(
            msg(
                'each message of "{key}" needs a "role" and a text as its "content", unlike {text}.',
                key,
                shown,
            )
        )
    if fold(as_text(role)) not in _ROLES:
        raise ValueError(
            msg(
                '"{key}" holds the messages of "user" and "assistant" alone. Remove those of "{role}".',
                key,
                role,
            )
        )
    return {"role": _ROLES[fold(as_text(role))], "content": as_text(content)}
