"""What people call the fields: the table `| Field | Name |` under `## Fields`, else the sheet's headers."""

import re
from collections.abc import Iterable, Mapping, Sequence

from harness.core.errors import Faults
from harness.core.text import fold
from harness.core.values import Field
from harness.plan.markdown import Place, Section, plain, squeezed, tables

_HEADINGS = ("fields", "字段", "欄位")
_FIELD = ("field", "fields", "key", "path", "字段", "字段名", "欄位")
_NAME = (
    *("displayname", "display", "shownas", "显示名", "显示名称", "展示名", "展示名称", "顯示名稱", "中文名"),
    *("name", "label", "title", "header", "名称", "名字", "名稱", "表头", "列名"),
)
"""Of two such columns, the one that comes first here."""
_ELEMENT = re.compile(r"\[([^\]]*)\]")


def read_field_names(sections: Sequence[Section], place: Place, faults: Faults) -> dict[str, str]:
    """Older plans describe their fields under this heading, so any other table is prose."""
    lines = {line for section in sections if section.is_called(*_HEADINGS) for line in section.prose}
    names: dict[str, str] = {}
    for (number, header), *body in tables(sorted(lines)):
        given = list(map(squeezed, header))
        field, name = (next((given.index(h) for h in known if h in given), None) for known in (_FIELD, _NAME))
        if field is None or name is None:
            faults.warn(
                place(number), "this table is read as prose. For display names, head it Field | Name."
            )
            continue
        names |= {plain(cells[field]): plain(cells[name]) for _, cells in body if cells[max(field, name) :]}
    return {field: name for field, name in names.items() if name}


class FieldNames:
    def __init__(
        self, table: Mapping[str, str], headers: Mapping[str, str], compared: Iterable[tuple[Field, Field]]
    ) -> None:
        """`headers` are the sheet's own, by the key of the case that each is mapped to."""
        self._table = {_without_element(key): name for key, name in table.items()}
        self._headers = headers
        self._loose = {
            fold(key): header for key, header in headers.items() if key.startswith("ground_truth.")
        }
        """A measure finds `ground_truth.PRICE` for `price`."""
        self.sides = {key: self._sides(*key) for key in compared}
        """The names of each comparison's truth and of its field."""
        self._answers = {_without_element(f.name()): name for (f, _), (_, name) in self.sides.items()}

    def of_case(self, key: str) -> str | None:
        """`title`, `tags` or `metadata.note`. None where it has no other name."""
        keys = key, f"input.{key}", key.removeprefix("ground_truth.").removeprefix("metadata.")
        return self._named(*keys) or self._headers.get(key) or self._loose.get(fold(key))

    def of_input(self, key: str) -> str:
        return self.of_case(key) or key

    def of_label(self, key: str) -> str:
        return self.of_case(f"ground_truth.{key}") or key

    def of_answer(self, path: str) -> str:
        return self._named(f"output.{path}", path, path.removeprefix("verdict.")) or path

    def in_finding(self, path: str) -> str:
        """`Score [b]` for `items[b].score`."""
        whole = _without_element(path)
        name = self._answers.get(whole) or self.of_answer(path)
        if _without_element(name) == whole:
            return path
        element = _ELEMENT.search(path)
        return f"{name} {element[0]}" if element else name

    def _sides(self, field: Field, truth: Field) -> tuple[str, str]:
        path = field.name() or field.root
        own, label = self.of_answer(path), self.of_case(truth.name())
        is_one_name = field.keys == truth.keys or not truth.keys
        expected = label or (own if is_one_name else truth.name().removeprefix("ground_truth."))
        return expected, label if label and is_one_name and own == path else own

    def _named(self, *keys: str) -> str | None:
        if not self._table:
            return None
        return next(filter(None, (self._table.get(_without_element(key)) for key in keys)), None)


def _without_element(path: str) -> str:
    return _ELEMENT.sub("[]", path) if "[" in path else path
