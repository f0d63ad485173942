"""The checklists of an evaluator prompt: one small question, asked about each of some items."""

import re
from collections.abc import Collection, Iterator, Sequence

from pydantic import BaseModel, InstanceOf

from harness.checks.syntax import Check, parse_check
from harness.core.errors import Faults
from harness.core.text import fold
from harness.plan.markdown import Line, Place, Section, own_lines, plain
from harness.plan.when import Whens

_HEADING = re.compile(r"(?:checklist|核对清单|核對清單)\s*[:：]\s*(.+)", re.I)
_KEYS = {
    "items": ("items", "item", "条目", "项目", "條目", "項目"),
    "pass": ("pass", "及格", "及格线", "及格線", "合格"),
    "ask": ("ask", "提问", "询问", "提問", "詢問"),
}
_KEY_OF = {spelling: key for key, spellings in _KEYS.items() for spelling in spellings}
_KEY_LINE = re.compile(rf"[-*+\s]*({'|'.join(_KEY_OF)})[*\s]*[:：][*\s]*(.*?)[\s.。]*", re.I)
_BULLET = re.compile(r"\s*(?:[-*+]\s|[－•●·]|\d+(?:[.)]\s|[、）]))\s*(?:\[[ xX]\]\s*)?(.+)")
_ASKS_EACH = dict.fromkeys(("each", "逐条", "逐项", "逐條", "逐項"), True)
_ASKS_EACH |= dict.fromkeys(("together", "all", "一起", "一次"), False)
_SHARE = re.compile(r"(?:>=|≥)?\s*(\d*\.?\d+)\s*(%?)\s*(?:及?以上|or more)?")


class Checklist(BaseModel, frozen=True):
    name: str
    where: str
    question: str
    items: InstanceOf[Check] | tuple[str, ...]
    pass_share: float | None = None
    asks_each: bool = False
    lines_for_code: frozenset[int] = frozenset()
    """Its keys and its fixed items, which reach the judge in another form or not at all."""
    pass_line: int | None = None
    when: InstanceOf[Check] | None = None

    @property
    def check(self) -> Check | None:
        return self.items if isinstance(self.items, Check) else None


def read_checklists(
    sections: Sequence[Section],
    place: Place,
    names: Collection[str],
    taken: Collection[str],
    whens: Whens,
    faults: Faults,
) -> list[Checklist]:
    """A Check may read `names`. Older prompts used the heading for prose, so no fault is an error."""
    checklists = []
    for section, name, lines in _headed(sections):
        try:
            if not name.replace("-", "_").isidentifier():
                raise ValueError("its name is not one word")
            if fold(name) in map(fold, taken):
                raise ValueError(f'the name "{name}" is already taken')
            checklists.append(_checklist(name, place(section.number), lines, names, whens))
            taken = [*taken, name]
        except ValueError as error:
            faults.warn(place(section.number), f"this checklist is only prose: {str(error).rstrip('.')}.")
    return checklists


def _headed(sections: Sequence[Section]) -> Iterator[tuple[Section, str, list[Line]]]:
    for section in sections:
        if title := _HEADING.fullmatch(section.name):
            own = own_lines(section, sections)
            yield section, plain(title[1]), [line for line in own if line.text.strip()]


def _checklist(name: str, where: str, lines: list[Line], names: Collection[str], whens: Whens) -> Checklist:
    when, when_line = whens.in_lines(lines)
    keyed = {line: match for line in lines if (match := _KEY_LINE.fullmatch(line.text))}
    given = {_KEY_OF[match[1].lower()]: plain(match[2]) for match in keyed.values()}
    if len(given) < len(keyed):
        raise ValueError("it has two lines of Items, Pass or Ask")
    check = parse_check(given["items"], names) if given.get("items") else None
    rest = [line for line in lines if line not in keyed and line.number != when_line]
    bullets = {} if check else {line: m[1].strip() for line in rest if (m := _BULLET.fullmatch(line.text))}
    question = "\n".join(line.text.strip() for line in rest if line not in bullets)
    if not (check or bullets):
        raise ValueError(
            "it has no items. List them as bullets, or add a line such as Items: `sentences(text)`"
        )
    if not given and not re.search("[?？]", question):
        raise ValueError("it asks no question. Put one above the items, or add a line such as Pass: 80%")
    if check and check.reads("verdict"):
        raise ValueError("its Items read the verdict, which comes only after them")
    if (asks_each := _ASKS_EACH.get(fold(given.get("ask", "together")))) is None:
        raise ValueError("Ask must be `each` or `together`")
    return Checklist(
        name=name,
        where=where,
        question=question,
        items=check or tuple(bullets.values()),
        pass_share=_share(given["pass"]) if "pass" in given else None,
        asks_each=asks_each,
        lines_for_code=frozenset(line.number for line in lines if line in bullets or line not in rest),
        when=when,
        pass_line=next((line.number for line, m in keyed.items() if _KEY_OF[m[1].lower()] == "pass"), None),
    )


def _share(typed: str) -> float:
    if fold(typed) in ("all", "全部"):
        return 1.0
    match = _SHARE.fullmatch(fold(typed))
    # A bare 1 could be one item or all of them.
    if (
        not match
        or not (match[2] or "." in match[1])
        or (share := float(match[1]) / (100 if match[2] else 1)) > 1
    ):
        raise ValueError("Pass must be a share of the items, such as 80%")
    return share
