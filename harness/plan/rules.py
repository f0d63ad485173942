"""The hard rules and rubrics of an evaluator prompt."""

import re
from collections.abc import Collection, Sequence

from pydantic import BaseModel, InstanceOf

from harness.checks.syntax import Check, parse_check
from harness.core.errors import Faults
from harness.core.language import msg
from harness.core.text import fold
from harness.metrics.metric import Bound
from harness.plan.markdown import (
    Line,
    Place,
    Row,
    Section,
    TableFormat,
    own_lines,
    plain,
    split_cells,
    tables,
)
from harness.plan.weights import SPELLINGS as WEIGHT_SPELLINGS
from harness.plan.weights import Weights
from harness.plan.when import SPELLINGS, Whens

RULE_HEADINGS = ("hardrules", "hardrule", "硬规则", "硬性规则", "硬規則")
_RULES = TableFormat(
    title="Hard rules",
    headings=RULE_HEADINGS,
    columns={
        "rule": ("rule", "rules", "name", "规则", "名称", "規則"),
        "requirement": ("requirement", "要求"),
        "check": ("check", "检查", "檢查"),
        "pass": ("pass", "及格", "及格线"),
        "error": ("error", "errorcode", "code", "错误码", "错误", "錯誤碼"),
        "when": SPELLINGS,
        "weight": WEIGHT_SPELLINGS,
    },
    needed=("rule",),
    telltale=("rule", "check"),
    late=("when", "weight"),
    warns_of_notes=True,
)
_RUBRIC = re.compile(r"(?:rubric|评分标准|評分標準)\s*(?:[:：—–-]\s*(.+)|[(（](.+)[)）]|\s(.+))", re.I)
_BULLET = r"[-－*+•●·|｜\s]*"
_UNIT = r"\s*(?:分|points?)?[*\s]*"
_LEVEL_RANGE = re.compile(
    rf"{_BULLET}(\d{{1,3}}){_UNIT}[-~～–—]\s*(\d{{1,3}}){_UNIT}[:：|｜][*\s]*(.*?)[|｜\s]*", re.I
)
_LEVEL = re.compile(
    rf"{_BULLET}(\d+)(?:{_UNIT}(?:[:：|｜=—–]|-\s|(?=[(（]))|\s*分[*\s]+)[*\s]*(.*?)[|｜\s]*", re.I
)
_NUMBERED_LEVEL = re.compile(rf"{_BULLET}(\d+)\s*分?\s*[.、)）]\s*(.*)")
_PASS = re.compile(
    rf"{_BULLET}(?:pass(?:ing)?(?: (?:mark|score|level|threshold))?|[及合]格(?:线|線|分数?)?)"
    r"[*\s]*(?:[:：]|(?=[=＝>＞≥\d]))[*\s]*(.*?)[*\s.。]*",
    re.I,
)
_NO_CHECK = ("", "-", "—", "–", "/")


class Rule(BaseModel, frozen=True):
    name: str
    where: str
    requirement: str
    error: str
    check: InstanceOf[Check] | None = None
    bound: Bound | None = None
    gives_credit: bool = False
    line: int = 0
    when: InstanceOf[Check] | None = None
    weight: float = 1


class Rubric(BaseModel, frozen=True):
    name: str
    where: str
    levels: dict[int, str]
    pass_level: int | None = None
    when: InstanceOf[Check] | None = None
    when_line: int | None = None
    weight: float = 1
    weight_line: int | None = None

    @property
    def scale(self) -> tuple[int, int]:
        return min(self.levels), max(self.levels)


def read_rules(
    sections: Sequence[Section],
    place: Place,
    names: Collection[str],
    whens: Whens,
    weights: Weights,
    faults: Faults,
) -> list[Rule]:
    """`names` are those that a Check may read."""
    rules = []
    for section in sections:
        if section.is_called(*RULE_HEADINGS) and not any(tables(section.prose)):
            message = msg(
                "these rules are only prose. To score them, use a table: | Rule | Requirement | Check |."
            )
            faults.warn(place(section.number), message)
    for row in _RULES.rows(sections, place, faults):
        where = place(row.number)
        name = plain(row.cells["rule"])
        try:
            rules.append(_rule(row, name, where, names, whens, weights))
        except ValueError as error:
            faults.error(where, str(error))
            # It stands in for the faulty rule, so that a metric that names it is not blamed too.
            rules.append(
                Rule(name=name, where=where, requirement="", error="", check=parse_check("true", ()))
            )
    return rules


def _rule(row: Row, name: str, where: str, names: Collection[str], whens: Whens, weights: Weights) -> Rule:
    text, passing = plain(row.cells["check"]), plain(row.cells["pass"])
    check = None if text in _NO_CHECK else parse_check(text, names)
    gives_credit = fold(passing) in ("score", "计分", "得分")
    bound = None if gives_credit else Bound.parse(passing)
    if not name:
        raise ValueError(msg("this rule has no name. Give it one."))
    if not check and (bound or gives_credit):
        raise ValueError(
            msg('"{name}" has a Pass but no Check. Pass is for a Check that gives a number.', name)
        )
    error, when, typed = (plain(row.cells[column]) for column in ("error", "when", "weight"))
    weight = None if typed in _NO_CHECK else weights.in_cell(typed, row.number)
    return Rule(
        name=name,
        where=where,
        requirement=row.cells["requirement"],
        error="RULE_BROKEN" if error in _NO_CHECK else error,
        check=check,
        bound=bound,
        gives_credit=gives_credit,
        line=row.number,
        when=None if when in _NO_CHECK else whens.in_cell(when, row.number),
        weight=1 if weight is None else weight,
    )


def read_rubrics(
    sections: Sequence[Section], place: Place, whens: Whens, weights: Weights, faults: Faults
) -> list[Rubric]:
    rubrics = []
    for section in sections:
        where = place(section.number)
        if title := _RUBRIC.fullmatch(section.name):
            name = plain(title[1] or title[2] or title[3])
            later = [s.number for s in sections if s.number > section.number and _RUBRIC.fullmatch(s.name)]
            lines = [line for line in section.prose if not later or line.number < later[0]]
            levels = _levels(lines, place, faults)
            if len(levels) < 2:
                faults.error(
                    where, 'the rubric "{name}" needs two levels or more, each a line like `- 5: …`.', name
                )
                levels = {1: "", 5: ""}
            pass_level = _pass_level(lines, levels, place, faults)
            when, line = whens.in_lines(own_lines(section, sections))
            weight, weight_line = weights.in_lines(own_lines(section, sections))
            rubrics.append(
                Rubric(
                    name=name,
                    where=where,
                    levels=levels,
                    pass_level=pass_level,
                    when=when,
                    when_line=line,
                    weight=weight,
                    weight_line=weight_line,
                )
            )
        elif section.is_called("rubric", "评分标准") and not any(
            _RUBRIC.search(x.text) for x in section.prose
        ):
            faults.warn(
                where,
                "this rubric has no name, so it is only prose. To score it: `## {name}: NAME`.",
                section.name,
            )
    return rubrics


def _levels(lines: Sequence[Line], place: Place, faults: Faults) -> dict[int, str]:
    levels: dict[int, str] = {}
    ranges = {line: match for line in lines if (match := _LEVEL_RANGE.fullmatch(line.text))}
    # `1. …` is a level only where nothing plainer is, as it may number a list of notes.
    for pattern in (_LEVEL, _NUMBERED_LEVEL):
        for line in lines:
            if line not in ranges and (match := pattern.fullmatch(line.text)):
                if int(match[1]) in levels:
                    faults.error(place(line.number), "level {level} is described twice. Keep one.", match[1])
                levels[int(match[1])] = match[2]
        if levels or len(ranges) > 1:
            break
    for match in ranges.values():
        low, high = sorted((int(match[1]), int(match[2])))
        levels = dict.fromkeys(range(low, high + 1), match[3]) | levels
    return levels


def _pass_level(lines: Sequence[Line], levels: dict[int, str], place: Place, faults: Faults) -> int | None:
    for line in lines:
        if match := _PASS.fullmatch(line.text):
            level = re.fullmatch(
                r"(?:>=|≥|=)?\s*(\d+)\s*(?:分)?(?:及?以上|or (?:more|above))?", fold(match[1])
            )
            if level and min(levels) <= int(level[1]) <= max(levels):
                return int(level[1])
            faults.error(
                place(line.number), "Pass must be a level from {low} to {high}.", min(levels), max(levels)
            )
    return None


def holds_rules_or_rubric(section: Section) -> bool:
    return section.is_called(*RULE_HEADINGS) or bool(_RUBRIC.fullmatch(section.name))


def lines_for_code(sections: Sequence[Section]) -> set[int]:
    """The lines that code applies, rather than the evaluator: the table of rules and each Pass."""
    numbers = set()
    for section in sections:
        if section.is_called(*RULE_HEADINGS):
            numbers |= {section.number, *(line.number for line in section.prose if split_cells(line.text))}
        elif _RUBRIC.fullmatch(section.name):
            numbers |= {line.number for line in section.prose if _PASS.fullmatch(line.text)}
    return numbers


def lines_not_for_judge(sections: Sequence[Section], rules: Sequence[Rule]) -> set[int]:
    """Each Pass, and the rules that code computes. One that reads the verdict may explain a field of it."""
    judged = {rule.line for rule in rules if not rule.check or rule.check.reads("verdict")}
    numbers = lines_for_code(sections)
    for section in sections:
        if section.is_called(*RULE_HEADINGS):
            own = {line.number for line in section.lines if line.text.strip()}
            if own & judged:
                numbers -= own - {rule.line for rule in rules} | judged
            if own - numbers:
                numbers.discard(section.number)
    return numbers
