"""The checklists of an evaluator prompt: one small question, asked about each of some items."""

import re
from collections.abc import Collection, Iterator, Sequence

from pydantic import BaseModel, InstanceOf

from harness.checks.syntax import Check, parse_check
from harness.core.errors import Faults
from harness.core.language import msg, sentence
from harness.core.text import fold
from harness.plan.markdown import Line, Place, Section, own_lines, plain
from harness.plan.weights import Weights
from harness.plan.when import Whens

_HEADING = re.compile(r"(?:checklist|核对清单|核對清單)\s*[:：]\s*(.+)", re.I)
_KEYS = {
    "items": ("items", "item", "条目", "项目", "條目", "項目"),
    "pass": ("pass", "及格", "及格线", "及格線", "合格"),
    "ask": ("ask", "提问", "询问", "提問", "詢問"),
    "reply": ("reply", "回答字段", "回答欄位"),
    "given": ("given", "依据", "依據"),
}
_KEY_OF = {spelling: key for key, spellings in _KEYS.items() for spelling in spellings}
_KEY_LINE = re.compile(rf"[-*+\s]*({'|'.join(_KEY_OF)})[*\s]*[:：][*\s]*(.*?)[\s.。]*", re.I)
_BULLET = re.compile(r"\s*(?:[-*+]\s|[－•●·]|\d+(?:[.)]\s|[、）]))\s*(?:\[[ xX]\]\s*)?(.+)")
_ASKS_EACH = dict.fromkeys(("each", "逐条", "逐项", "逐條", "逐項"), True)
_ASKS_EACH |= dict.fromkeys(("together", "all", "一起", "一次"), False)
_NAMED = re.compile(r"(\w+)\s*[=＝](?![=＝])\s*(.+)")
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
    weight: float = 1
    weight_line: int | None = None
    given: dict[str, InstanceOf[Check]] = {}
    """By tag: what the judge of an item is shown, in place of the row and the answer."""
    briefing: str = ""
    """That judge's system prompt."""
    reply: str = ""

    @property
    def field(self) -> str:
        """Of the verdict on one item."""
        return self.reply or self.name

    @property
    def check(self) -> Check | None:
        return self.items if isinstance(self.items, Check) else None


def read_checklists(
    sections: Sequence[Section],
    place: Place,
    names: Collection[str],
    taken: Collection[str],
    whens: Whens,
    weights: Weights,
    faults: Faults,
) -> list[Checklist]:
    """A Check may read `names`. Older prompts used the heading for prose, so no fault is an error."""
    checklists = []
    for section, name, lines in _headed(sections):
        try:
            if not name.replace("-", "_").isidentifier():
                raise ValueError(msg("its name is not one word"))
            if fold(name) in map(fold, taken):
                raise ValueError(msg('the name "{name}" is already taken', name))
            checklists.append(_checklist(name, place(section.number), lines, names, whens, weights))
            taken = [*taken, name]
        except ValueError as error:
            faults.warn(
                place(section.number), "this checklist is only prose: {problem}", sentence(str(error))
            )
    return checklists


def holds_checklist(section: Section) -> bool:
    return bool(_HEADING.fullmatch(section.name))


def _headed(sections: Sequence[Section]) -> Iterator[tuple[Section, str, list[Line]]]:
    for section in sections:
        if title := _HEADING.fullmatch(section.name):
            own = own_lines(section, sections)
            yield section, plain(title[1]), [line for line in own if line.text.strip()]


def _checklist(
    name: str, where: str, lines: list[Line], names: Collection[str], whens: Whens, weights: Weights
) -> Checklist:
    (when, when_line), (weight, weight_line) = whens.in_lines(lines), weights.in_lines(lines)
    keyed = {
        line: (_KEY_OF[match[1].lower()], plain(match[2]))
        for line in lines
        if (match := _KEY_LINE.fullmatch(line.text))
    }
    keys = dict(single := [(key, value) for key, value in keyed.values() if key != "given"])
    if len(keys) < len(single):
        raise ValueError(msg("it has two lines of Items, Pass, Ask or Reply"))
    check = parse_check(keys["items"], names) if keys.get("items") else None
    given = _given([value for key, value in keyed.values() if key == "given"], names)
    rest = [line for line in lines if line not in keyed and line.number not in (when_line, weight_line)]
    bullets = {} if check else {line: m[1].strip() for line in rest if (m := _BULLET.fullmatch(line.text))}
    question = "\n".join(line.text.strip() for line in rest if line not in bullets)
    if not (check or bullets):
        raise ValueError(
            msg("it has no items. List them as bullets, or add a line such as Items: `sentences(text)`")
        )
    if not keyed and not re.search("[?？]", question):
        raise ValueError(msg("it asks no question. Put one above the items, or add a line such as Pass: 80%"))
    if any(each and each.reads("verdict") for each in (check, *given.values())):
        raise ValueError(msg("its Items or Given read the verdict, which comes only after them"))
    reply = keys.get("reply", "")
    if (asks_each := _ASKS_EACH.get(fold(keys.get("ask", "each" if given or reply else "together")))) is None:
        raise ValueError(msg("Ask must be `each` or `together`"))
    if (given or reply) and not asks_each:
        raise ValueError(msg("Given and Reply are for items that are asked alone. Write Ask: each"))
    if reply and (not reply.isidentifier() or reply == "reason"):
        raise ValueError(msg("Reply must be one word that means yes, such as `supported`"))
    return Checklist(
        name=name,
        where=where,
        question=question,
        items=check or tuple(bullets.values()),
        pass_share=_share(keys["pass"]) if "pass" in keys else None,
        asks_each=asks_each,
        lines_for_code=frozenset(line.number for line in lines if line in bullets or line not in rest),
        when=when,
        pass_line=next((line.number for line, (key, _) in keyed.items() if key == "pass"), None),
        weight=weight,
        weight_line=weight_line,
        given=given,
        reply=reply,
    )


def _given(values: Sequence[str], names: Collection[str]) -> dict[str, Check]:
    """A Check without a name goes by the last key that it reads."""
    given = {}
    for value in values:
        named = _NAMED.fullmatch(value)
        check = parse_check(plain(named[2]) if named else value, names)
        last = min(check.paths, default=("given",))[-1]
        tag = named[1] if named else "answer" if last == "text" else re.sub(r"\W", "_", last)
        if tag in given or tag == "item":
            raise ValueError(
                msg('the name "{tag}" is taken. Give another, as in Given: source = `input.context`', tag)
            )
        given[tag] = check
    return given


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
        raise ValueError(msg("Pass must be a share of the items, such as 80%"))
    return share
