"""The file of a prompt's next version."""

import re
from difflib import unified_diff

import yaml

from harness.plan.prompts import AgentPrompt

_LAST_NUMBER = re.compile(r"\d+(?=\D*$)")


def next_file(old: AgentPrompt, text: str) -> str:
    version = old.version or "1"
    raised, found = _LAST_NUMBER.subn(lambda number: f"{int(number[0]) + 1:0{len(number[0])}}", version)
    name = raised if found else f"{version}.2"
    keys = {"version": int(name) if name.isdecimal() and name[0] != "0" else name}
    return f"---\n{yaml.safe_dump(keys, allow_unicode=True)}---\n{text}\n"


def diff_of(old: str, new: str, names: tuple[str, str] = ("old", "new"), context: int = 3) -> str:
    before, after = (text.strip().splitlines() for text in (old, new))
    return "\n".join(unified_diff(before, after, *names, n=context, lineterm=""))
