import math
import operator
import re
import unicodedata

from pydantic import BaseModel

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
_SPELLINGS = {
    "≥": ">=",
    "≧": ">=",
    "⩾": ">=",
    "=>": ">=",
    "≤": "<=",
    "≦": "<=",
    "⩽": "<=",
    "=<": "<=",
    "==": "=",
}
_BOUND = re.compile(r"(>=|<=|>|<|=)?\s*(-?\d*\.?\d+)\s*(%|分|s|秒)?")
_NONE = ("", "-", "—", "–", "/", "n/a", "无")


class Bound(BaseModel, frozen=True):
    """A metric's target, or the Pass of a numeric Check."""

    sign: str
    limit: float
    text: str

    @classmethod
    def parse(cls, typed: str) -> "Bound | None":
        """None for an empty cell. Raises ValueError."""
        text = unicodedata.normalize("NFKC", typed).strip()
        if text.lower() in _NONE:
            return None
        for spelling, sign in _SPELLINGS.items():
            text = text.replace(spelling, sign)
        match = _BOUND.fullmatch(text)
        # Without a sign only 100% is plain: "5" could be a floor or a ceiling.
        if not match or not (match[1] or match.group(2, 3) == ("100", "%")):
            raise ValueError(f'"{typed}" is no bound. Write a sign and a number, such as >= 90% or <= 5.')
        sign, unit = match[1] or ">=", "%" if match[3] == "%" else ""
        return cls(sign=sign, limit=float(match[2]) / (100 if unit else 1), text=f"{sign} {match[2]}{unit}")

    def is_met_by(self, value: float) -> bool:
        on_the_line = math.isclose(value, self.limit, rel_tol=1e-12, abs_tol=1e-12)
        return bool(_SIGNS[self.sign](self.limit if on_the_line else value, self.limit))
