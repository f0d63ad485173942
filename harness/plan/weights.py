"""`Weight`: how much a rule, a rubric or a checklist counts in its row's score."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from harness.core.errors import Faults
from harness.core.language import msg
from harness.core.text import fold
from harness.plan.markdown import Line, Place, plain

SPELLINGS = ("weight", "权重", "權重")
_LINE = re.compile(rf"[-*+\s]*(?:{'|'.join(SPELLINGS)})[*\s]*[:：][*\s]*(.+?)[\s.。]*", re.I)
_NUMBER = re.compile(r"[x×]?(\d{0,9}\.?\d{1,9})\s*(?:(%)|[x×倍])?")


def parse_weight(text: str) -> float | None:
    match = _NUMBER.fullmatch(fold(text))
    return float(match[1]) / (100 if match[2] else 1) if match else None


@dataclass(frozen=True)
class Weights:
    """Older prompts used the word for prose, so no fault is an error, and in edition 1 none is read."""

    place: Place
    edition: int
    faults: Faults

    def in_cell(self, text: str, number: int) -> float | None:
        if self.edition == 1:
            return None
        if (weight := parse_weight(text)) is None:
            message = msg(
                'this Weight is only prose: "{text}" is not a number of 0 or more, such as 2.', text
            )
            self.faults.warn(self.place(number), message)
        return weight

    def in_lines(self, lines: Iterable[Line]) -> tuple[float, int | None]:
        """With the number of its line."""
        weight, number = 1.0, None
        for line in lines:
            match = _LINE.fullmatch(line.text)
            if match and (given := self.in_cell(plain(match[1]), line.number)) is not None:
                if number:
                    self.faults.warn(
                        self.place(line.number), "this Weight is only prose: there is one above."
                    )
                else:
                    weight, number = given, line.number
        return weight, number
