"""`When`: the Check that says to which rows a rule, a rubric or a checklist applies."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from harness.checks.syntax import CONSTANTS, Check, parse_check
from harness.core.errors import Faults
from harness.core.language import msg
from harness.plan.markdown import Line, Place, plain

SPELLINGS = ("when", "适用条件", "条件", "適用條件", "條件")
_LINE = re.compile(rf"[-*+\s]*(?:{'|'.join(SPELLINGS)})[*\s]*[:：][*\s]*(.+?)[\s.。]*", re.I)


@dataclass(frozen=True)
class Whens:
    """Older prompts used the word for prose, so no fault is an error, and in edition 1 none is read."""

    names: Collection[str]
    place: Place
    edition: int
    faults: Faults

    def in_cell(self, text: str, number: int) -> Check | None:
        if self.edition == 1:
            return None
        try:
            check = parse_check(text, self.names)
        except ValueError as error:
            return self._as_prose(number, str(error))
        if check.reads("verdict"):
            return self._as_prose(number, msg("it reads the verdict, which comes only after it."))
        if not check.paths and text not in CONSTANTS:
            return self._as_prose(number, msg("it reads nothing of the row."))
        return check

    def in_lines(self, lines: Iterable[Line]) -> tuple[Check | None, int | None]:
        """With the number of its line."""
        when, number = None, None
        for line in lines:
            if (match := _LINE.fullmatch(line.text)) and (
                check := self.in_cell(plain(match[1]), line.number)
            ):
                if when:
                    self._as_prose(line.number, msg("there is one above. Join them with `and`."))
                else:
                    when, number = check, line.number
        return when, number

    def _as_prose(self, number: int, why: str) -> Check | None:
        why = why.partition(" Write one like")[0]
        advice = msg("To leave rows out, write a Check, such as `ground_truth.answer`.")
        self.faults.warn(self.place(number), "this When is only prose: {problem} {advice}", why, advice)
        return None
