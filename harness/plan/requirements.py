"""What a plan asks of its dataset: the table `| Cases | At least |` under `## Dataset`."""

import re
import unicodedata
from collections.abc import Sequence

from pydantic import BaseModel

from harness.core.errors import Faults
from harness.core.language import msg
from harness.core.text import fold
from harness.core.values import Field
from harness.plan.markdown import Place, Section, plain, squeezed, tables

_HEADINGS = ("dataset", "评测集", "数据集", "評測集")
_CASES = ("cases", "用例", "样本", "案例")
_AT_LEAST = ("atleast", "至少", "最少")
_ALL = ("all", "全部", "所有")
_TAG = re.compile(r"(?:tags?|标签|標籤)\s*[:：=＝]\s*(.+)", re.I)
_CLASS = re.compile(r"([^=＝<>!≥≤]+?)\s*[=＝]{1,2}\s*([^=＝].*)")
_AMOUNT = re.compile(r"(?:>=|≥)?\s*(\d{1,3}(?:,\d{3})+|\d{1,9})\s*(%|条|个|行|cases?|rows?)?")


class Requirement(BaseModel, frozen=True):
    """With neither a tag nor a field, it counts every case."""

    text: str
    where: str
    least: int
    is_percent: bool = False
    tag: str | None = None
    field: Field | None = None
    value: str = ""


def read_requirements(sections: Sequence[Section], place: Place, faults: Faults) -> tuple[Requirement, ...]:
    """Any other table in the section is prose."""
    lines = {line for section in sections if section.is_called(*_HEADINGS) for line in section.prose}
    found = []
    for (_, header), *body in tables(sorted(lines)):
        names = list(map(squeezed, header))
        columns = [i for known in (_CASES, _AT_LEAST) for i, name in enumerate(names) if name in known]
        for number, cells in body if len(columns) == 2 else ():
            cases, least = (plain(cells[column]) if column < len(cells) else "" for column in columns)
            try:
                found.append(_requirement(cases, least, place(number)))
            except ValueError as error:
                faults.error(place(number), str(error))
    return tuple(found)


def _requirement(cases: str, least: str, where: str) -> Requirement:
    if not (amount := _AMOUNT.fullmatch(unicodedata.normalize("NFKC", least))):
        raise ValueError(
            msg('"{least}" is no number of cases. Write one such as 20, or a share such as 30%.', least)
        )
    every = Requirement(
        text=cases, where=where, least=int(amount[1].replace(",", "")), is_percent=amount[2] == "%"
    )
    if fold(cases) in _ALL:
        return every
    if tag := _TAG.fullmatch(cases):
        return every.model_copy(update={"tag": _unquoted(tag[1])})
    if of_class := _CLASS.fullmatch(cases):
        field = Field.parse(plain(of_class[1]), "ground_truth", ("ground_truth", "input", "metadata"))
        return every.model_copy(update={"field": field, "value": _unquoted(of_class[2])})
    raise ValueError(msg('"{cases}" names no cases. Write all, tag: edge, or should_filter = true.', cases))


def _unquoted(text: str) -> str:
    return plain(text).strip("\"'“”‘’「」")
