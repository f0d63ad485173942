"""Asks the assistant model for a new prompt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from harness.authoring.wording import worded
from harness.core.calls import Failure, Reply
from harness.core.errors import RunStopped
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.plan import Plan
from harness.run.errands import Errand, run_errand
from harness.store.store import Store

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
    prompt: str
    rows: Sequence[dict[str, Any]]
    tried: Sequence[str]
    """The diffs that did not help."""
    was_repeated: bool


def rewrite(plan: Plan, journal: Store, number: int, brief: Brief) -> Rewrite:
    """Raises RunStopped."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", brief.prompt))])
    task = worded("rewrite.md", fence=fence, **vars(brief))
    request = ChatRequest(worded("rewriter.md", plan=plan), (UserMessage(task),))

    async def ask(errand: Errand) -> Reply | Failure:
        return await errand.caller(f"improve {number}")("assistant", errand.service, request)

    reply = run_errand(plan, "assistant", journal, ask)
    if isinstance(reply, Failure):
        raise RunStopped(f"the assistant's call failed: {reply.message}")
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
