"""Asks the assistant model for a prompt's next version."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

import yaml

from harness.core.calls import Failure, Reply
from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.core.templates import Templates
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.plan import Plan
from harness.report import text as figures
from harness.run.session import Session, in_session
from harness.store.store import Store

_LAST_NUMBER = re.compile(r"\d+(?=\D*$)")


def raised_version(old: str | None) -> str:
    """As a line of front matter."""
    version = old or "1"
    raised, found = _LAST_NUMBER.subn(lambda number: f"{int(number[0]) + 1:0{len(number[0])}}", version)
    name = raised if found else f"{version}.2"
    keys = {"version": int(name) if name.isdecimal() and name[0] != "0" else name}
    return yaml.safe_dump(keys, allow_unicode=True).strip()


def diff_of(old: str, new: str, names: tuple[str, str] = ("old", "new"), context: int = 3) -> str:
    before, after = (text.strip().splitlines() for text in (old, new))
    return "\n".join(unified_diff(before, after, *names, n=context, lineterm=""))


worded = Templates(
    "harness.features.improve", number=figures.number, percent=figures.percent, p_value=figures.p_value
)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})\s*([^`\s]*)\s*")
# Only at the start: a prompt may itself speak of thinking tags.
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.S)


@dataclass(frozen=True)
class Rewrite:
    text: str | None
    """None where the reply holds no whole fenced block."""
    cost: float


@dataclass(frozen=True)
class Brief:
    role: str
    """Whose prompt it is."""
    system: str
    prompt: str
    rows: Sequence[dict[str, Any]]
    tried: Sequence[str]
    """The diffs that did not help."""
    was_repeated: bool
    broke: Sequence[str]
    """What the last rewrite changed and may not."""


def rewrite(plan: Plan, journal: Store, number: int, brief: Brief) -> Rewrite:
    """Raises RunStopped."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", brief.prompt))])
    task = worded("rewrite.md", fence=fence, **vars(brief))
    request = ChatRequest(brief.system, (UserMessage(task),))

    async def ask(session: Session) -> Reply | Failure:
        call = session.caller(f"improve {number}")
        # A round's runs are of the reply that it first got, even if an upgrade has reworded the request.
        replies = [each for each in call.stored("assistant") if isinstance(each, Reply)]
        return replies[-1] if replies else await call("assistant", session.service, request)

    reply = in_session(plan, ["assistant"], journal, ask)
    if isinstance(reply, Failure):
        raise RunStopped(msg("the assistant's call failed: {problem}", reply.message))
    return Rewrite(fenced(reply.text) if reply.stop == "end" else None, reply.cost or 0)


def fenced(reply: str) -> str | None:
    """The longest block."""
    blocks = _blocks(_THINKING.sub("", reply.replace("\r\n", "\n")).split("\n"))
    return max(map(str.strip, blocks), key=len, default="") or None


def _blocks(lines: list[str]) -> Iterator[str]:
    """Unlike in Markdown, a block may hold others with the same fence, as models write them."""
    opened: list[tuple[str, int]] = []
    for number, line in enumerate(lines):
        if not (found := _FENCE.fullmatch(line)) or (opened and not found[1].startswith(opened[0][0])):
            continue
        if found[2] or not opened:
            opened.append((found[1], number))
            continue
        _, start = opened.pop()
        if not opened:
            yield "\n".join(lines[start + 1 : number])
