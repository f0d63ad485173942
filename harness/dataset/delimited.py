"""A CSV or TSV file as a sheet."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from harness.core.errors import BadInput
from harness.dataset.files import CASE_TOO_LARGE, LONGEST_LINE, SourceFile, most_lines, text_lines
from harness.dataset.sheet import GLIMPSE, Row, Sheet, Unreadable

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_MOST_COLUMNS = 16_384
_ERRORS = {
    code: Unreadable.error(code)
    for code in ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!")
}


class BrokenQuote(BadInput):
    """May only mean that the file was split at the wrong separator."""


def readings(file: SourceFile) -> list[Sheet]:
    """The file split at each separator that it may have, the likeliest first."""
    start = [line[:GLIMPSE] for line in islice(text_lines(file), 100)]
    declared = _SEPARATOR_LINE.fullmatch(start[0]) if start else None
    usual, *others = list("\t,;|" if file.path.suffix.lower() == ".tsv" else ",;\t|")
    separators = [declared[1]] if declared else [usual, *(s for s in others if any(s in x for x in start))]
    most_rows = most_lines(file)
    # Excel hides a `sep=` line, so that it has no row number.
    skip = 1 if declared else 0
    return [
        Sheet(file.label, partial(_rows, file, s, skip, _is_padded(start[skip:], s)), most_rows, separator=s)
        for s in separators
    ]


def _is_padded(lines: list[str], separator: str) -> bool:
    """Whether the file is typed as `a, b, c`, so that the spaces are no part of the values."""
    unquoted = re.sub(r'"[^"]*"', '""', "".join(lines))
    return f"{separator} " in unquoted and not re.search(rf'{re.escape(separator)}[^\s"]', unquoted)


def _rows(file: SourceFile, separator: str, skip: int, padded: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = islice(text_lines(file), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    number = lines_read = 0
    try:
        for number, cells in enumerate(reader, 1):
            lines_read = reader.line_num
            if len(cells) > _MOST_COLUMNS:
                message = f"the row has more values than the limit of {_MOST_COLUMNS:,}. Check its quotes."
                raise BrokenQuote.at(f"{file.label}, row {number}", message)
            if any(map(str.strip, cells)):
                yield Row(number, [_ERRORS.get(cell, cell) for cell in cells])
    except csv.Error as error:
        where = f"{file.label}, row {number + 1}"
        if "field limit" in str(error):
            raise BrokenQuote.at(where, f"a quote is not closed, or else {CASE_TOO_LARGE}") from None
        raise BrokenQuote.at(
            where,
            f"the quotes do not pair up (the row starts at line {skip + lines_read + 1}). "
            'Put the whole cell in double quotes, and write each quote inside it twice ("").',
        ) from None
