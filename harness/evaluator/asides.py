"""Takes out of a reply what is not its answer: thinking, and a tool's result said again."""

import re
from dataclasses import dataclass

from harness.core.loose_json import read_at


@dataclass(frozen=True)
class Asides:
    closer: re.Pattern[str]
    tag: re.Pattern[str]
    tag_or_object: re.Pattern[str]

    @classmethod
    def named(cls, names: str) -> "Asides":
        opener = rf"<(?:{names})(?:\s[^<>]{{0,80}})?>|◁think▷|\[THINK\]|<\|begin_of_thought\|>"
        closer = rf"</(?:{names})\s*>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>"
        tag = f"(?P<opener>{opener})|(?P<closer>{closer})"
        return cls(*(re.compile(pattern, re.I) for pattern in (closer, tag, rf"{tag}|[{{｛]")))

    def removed_from(self, text: str) -> str:
        """A tag inside a whole JSON object is that object's text."""
        if not self.tag.search(text):
            return text
        kept: list[str] = []
        start = at = 0
        while mark := self.tag_or_object.search(text, at):
            if not mark.lastgroup:
                found = read_at(text, mark.start())
                at = max(found.end, mark.end())
                if found.state == "whole" or not (mark := self.tag.search(text, mark.start(), at)):
                    continue
            if mark.lastgroup == "closer":  # some servers put the opening tag in the prompt
                kept, start = [], mark.end()
            else:
                kept.append(text[start : mark.start()])
                closer = self.closer.search(text, mark.end())
                start = closer.end() if closer else len(text)
            at = start
        return "".join([*kept, text[start:]])


THINKING = Asides.named("think|thinking")
AROUND_JSON = Asides.named("think|thinking|thought|reasoning|scratchpad|tool_response|tool_result")
