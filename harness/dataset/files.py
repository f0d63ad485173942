"""What kind of file a path holds, the lines of a text file, and a CSV or TSV file as a sheet."""

import codecs
import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal

from harness.core.errors import BadInput
from harness.core.language import msg
from harness.core.limits import MAX_CASES, MAX_TEXT_BYTES, MAX_WORKBOOK_BYTES
from harness.dataset.sheet import GLIMPSE, Row, Sheet, Unreadable

Kind = Literal["workbook", "delimited", "jsonl"]

ZIP_MARK = b"PK\x03\x04"
OLE_MARK = b"\xd0\xcf\x11\xe0"

# Well above the limit on a case, as an oversized recorded answer fails only its own row.
LONGEST_LINE = 8 * MAX_TEXT_BYTES

CASE_TOO_LARGE = msg("the case is larger than the limit of {most} MB. Shorten it.", MAX_TEXT_BYTES // 1024**2)
TOO_MANY_CASES = msg("there are more cases than the limit of {most:,}. Split the dataset.", MAX_CASES)
WORKBOOK_TOO_LARGE = msg(
    "unpacked, the workbook is larger than the limit of {most} GB. Split it.", MAX_WORKBOOK_BYTES // 1024**3
)

_KINDS: dict[str, Kind] = {
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".xls": "workbook",
    ".ods": "workbook",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".jsonl": "jsonl",
}


@dataclass(frozen=True)
class SourceFile:
    path: Path
    label: str
    """The path as messages show it."""
    sheet: str | None = None
    encoding: str | None = None
    """Of a text format. UTF-8 by default."""
    lines: tuple[str, ...] = ()
    """Of JSON, where the cases are in memory and there is no file."""
    images: tuple[str, ...] | None = field(default=None, kw_only=True)
    """The input keys that take pasted pictures. With no plan to say, any blank cell does."""


def kind_of(file: SourceFile) -> Kind:
    """The kind that the extension names, once the first bytes bear it out."""
    if file.lines:
        return "jsonl"
    start = first_bytes(file)
    suffix = file.path.suffix.lower()
    if (kind := _KINDS.get(suffix)) is None:
        raise BadInput.at(file.label, "this kind of file is not read. Save it as {kinds}.", ", ".join(_KINDS))
    if not start:
        raise BadInput.at(file.label, "the file is empty.")
    is_workbook = start.startswith((ZIP_MARK, OLE_MARK))
    if kind == "workbook" and not is_workbook:
        raise BadInput.at(file.label, "this is not a workbook: {problem}", _what_instead(start, suffix))
    if kind != "workbook" and is_workbook:
        real = ".xlsx" if start.startswith(ZIP_MARK) else ".xls"
        raise BadInput.at(
            file.label, "this is a workbook renamed to {suffix}. Rename it to {real}.", suffix, real
        )
    if kind != "workbook" and file.sheet is not None:
        raise BadInput.at(file.label, "a {suffix} file has no sheets. Remove dataset.sheet.", suffix)
    return kind


def first_bytes(file: SourceFile) -> bytes:
    try:
        if file.path.is_dir():
            raise BadInput.at(file.label, "this is a folder. Name the file in it that holds the cases.")
        if not file.path.is_file():
            raise BadInput.at(file.label, "there is no such file. Check the path.")
        with file.path.open("rb") as stream:
            return stream.read(512)
    except OSError as error:
        raise _unopened(file, error) from None


def _what_instead(start: bytes, suffix: str) -> str:
    text = start.removeprefix(codecs.BOM_UTF8).lstrip()
    if text.startswith(b"<"):
        return msg(
            "it is HTML or XML renamed to {suffix}. Open it in a spreadsheet and save it as .xlsx.", suffix
        )
    if text.startswith(b"{"):
        return msg("it is JSON text renamed to {suffix}. Rename it to .jsonl.", suffix)
    if b"\0" in text and not text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return msg("it is damaged or of another kind. Save it again as .xlsx.")
    return msg("it looks like a CSV renamed to {suffix}. Rename it to .csv.", suffix)


def _unopened(file: SourceFile, error: OSError) -> BadInput:
    return BadInput.at(
        file.label, "the file cannot be read: {cause}. Is it open in a program?", error.strerror
    )


def text_lines(file: SourceFile) -> Iterator[str]:
    """The lines with their own line ends, less any byte-order mark."""
    if file.lines:
        yield from file.lines
        return
    encoding = file.encoding or "utf-8"
    try:
        with file.path.open(encoding=encoding, newline="") as stream:
            for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
                if len(line) == LONGEST_LINE:
                    raise BadInput.at(f"{file.label}:{number}", CASE_TOO_LARGE)
                # Files that were joined end to end have a mark at the start of each.
                yield line.lstrip("\ufeff")
    except UnicodeError:
        raise _undecodable(file, encoding) from None
    except (LookupError, ValueError):
        message = msg(
            'dataset.encoding: there is no encoding "{encoding}". Try utf-8, gb18030 or utf-16.', encoding
        )
        raise BadInput.at(file.label, message) from None
    except OSError as error:
        raise _unopened(file, error) from None


def _undecodable(file: SourceFile, encoding: str) -> BadInput:
    return BadInput.at(
        file.label,
        "the file is not {encoding} text. Save it as UTF-8, or set dataset.encoding in the plan: "
        "gb18030 (Chinese Windows), utf-16 (Excel's Unicode Text) or cp1252 (Western Windows).",
        encoding,
    )


def most_lines(file: SourceFile) -> int:
    """A cheap upper bound on the number of lines, in any encoding."""
    if file.lines:
        return len(file.lines)
    feeds = returns = 0
    with file.path.open("rb") as stream:
        while chunk := stream.read(1 << 20):
            feeds += chunk.count(b"\n")
            returns += chunk.count(b"\r") - chunk.count(b"\r\n")
    return feeds + returns + 1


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
                message = msg(
                    "the row has more values than the limit of {most:,}. Check its quotes.", _MOST_COLUMNS
                )
                raise BrokenQuote.at(msg("{label}, row {number}", file.label, number), message)
            if any(map(str.strip, cells)):
                yield Row(number, [_ERRORS.get(cell, cell) for cell in cells])
    except csv.Error as error:
        where = msg("{label}, row {number}", file.label, number + 1)
        if "field limit" in str(error):
            raise BrokenQuote.at(where, "a quote is not closed, or else {problem}", CASE_TOO_LARGE) from None
        raise BrokenQuote.at(
            where,
            "the quotes do not pair up (the row starts at line {line}). "
            'Put the whole cell in double quotes, and write each quote inside it twice ("").',
            skip + lines_read + 1,
        ) from None
