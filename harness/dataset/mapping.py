"""`dataset.columns`: which of a sheet's own headers gives which key of a case."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from harness.core.errors import BadInput, Fault, suggestion
from harness.core.language import msg
from harness.core.text import fold
from harness.core.values import Keys
from harness.dataset.columns import BESIDE, dotted, is_id, known_name, loosely, reserved_path, tidy
from harness.dataset.sheet import address, is_exact

if TYPE_CHECKING:
    from harness.dataset.table import Table

LIKE_AN_ANSWER = re.compile(
    r"expect|^gold|^labels?$|^answer$|^truth|^target$|^correct|reference.?answer|答案|标注|期望|预期|真值",
    re.I,
)
_LIKE_A_LABEL = re.compile(r"^should[\W_]|[\W_]labels?$|verdict|是否|标签|人工|结论|判定|结果$", re.I)
_LIKE_A_NOTE = re.compile(
    r"(?:^|[\W_])(?:notes?|remarks?|rationale|reviewer|annotator)$|^(?:model|agent)[\W_](?:output|answer)"
    r"|备注|批注|注释|^说明$|(?:标注|审核|判定)(?:说明|意见|依据|人|员|时间|日期)|理由|原因|模型(?:输出|回答|结果)",
    re.I,
)


def looks_like(*texts: str) -> Literal["note", "label"] | None:
    """By the words of a header."""
    if any(_LIKE_A_NOTE.search(text) for text in texts):
        return "note"
    return "label" if any(LIKE_AN_ANSWER.search(t) or _LIKE_A_LABEL.search(t) for t in texts) else None


def check_keys(keys: Mapping[str, str]) -> None:
    """Raises ValueError, whose text completes "dataset.columns ..."."""
    headers: dict[Keys, str] = {}
    for header, key in keys.items():
        if len(dotted(key)) > 1 and not (reserved_path(key) or known_name(key)):
            raise ValueError(
                msg(
                    'gives "{header}" the key "{key}", which would reach the agent. '
                    "Only ground_truth and metadata take a dot",
                    header,
                    key,
                )
            )
        first = headers.setdefault(reserved_path(key) or (key,), header)
        if first != header and known_name(key) not in ("tags", "metadata"):
            raise ValueError(
                msg(
                    'gives both "{first}" and "{header}" the key "{key}". Give each its own',
                    first,
                    header,
                    key,
                )
            )


@dataclass(frozen=True)
class ColumnMapping:
    keys: Mapping[str, str]
    """By header."""
    is_binding: bool = True
    """Not so for a log, which may have the sheet's headers or the cases' keys."""

    @property
    def words(self) -> Iterator[str]:
        """Those by which the header's rows can be found."""
        for name in self.keys:
            yield from (name, *dotted(name.replace("/", ".")))

    @cached_property
    def has_id(self) -> bool:
        return any(map(is_id, self.keys.values()))

    def leaves(self, header: str, *, beside: bool) -> bool:
        """Whether a column that is not named keeps the meaning of its header, which is never the agent's."""
        if not self.is_binding or header.startswith(BESIDE):
            return True
        if is_exact(header):
            return beside or header.startswith(('!json ["metadata"', '!json ["ground_truth"'))
        if not (path := reserved_path(header)):
            return beside
        return path != ("turns",) and path not in map(reserved_path, self.keys.values())

    def in_table(self, table: "Table") -> dict[int, str]:
        """Each named column's name in the mapping, by position. Raises BadInput."""
        found, faults = dict[int, str](), list[Fault]()
        for name in self.keys:
            fitting = _fitting(name, table)
            if len(fitting) == 1 and fitting[0] not in found:
                found[fitting[0]] = name
            elif fitting or self.is_binding:
                faults.append(
                    Fault(where=table.sheet.at_row(table.header.number), message=_why(name, fitting, table))
                )
        if faults:
            raise BadInput(faults)
        return found


def _fitting(name: str, table: "Table") -> list[int]:
    """The columns that fit it most closely."""
    spellings: tuple[Callable[[str, Keys], bool], ...] = (
        lambda header, _: fold(header) == fold(tidy(name)),
        lambda _, path: any(loosely("".join(path[start:])) == loosely(name) for start in range(len(path))),
        lambda _, path: loosely(name) in map(loosely, path),
    )
    for fits in spellings:
        if fitting := [c for c, header in table.columns.items() if fits(header, table.paths.get(c, ()))]:
            return fitting
    return []


def _why(name: str, fitting: list[int], table: "Table") -> str:
    if not fitting:
        return msg(
            'dataset.columns: there is no column "{name}".{advice}',
            name,
            suggestion(name, table.columns.values()),
        )
    if len(fitting) == 1:
        return msg(
            'dataset.columns: "{name}" names {cell} again. Keep one.',
            name,
            address(table.header.number, fitting[0]),
        )
    listed = ", ".join(f'"{table.columns[column]}"' for column in fitting)
    return msg('dataset.columns: "{name}" fits several columns. Write one of {listed}.', name, listed)
