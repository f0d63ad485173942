"""Reads the header of a GGUF file. The `gguf` library takes seconds, as it decodes every token."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from harness.models.local.unusable import Unusable

STRING, ARRAY = 8, 9
WIDTHS = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}
LONGEST_STRING = 1 << 26


@dataclass(frozen=True)
class Header:
    architecture: str
    context: int | None
    template_has_tools: bool


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise Unusable(f"{path} is not a GGUF file. Give a .gguf file, or a folder of safetensors.")
            fields = _fields(file)
    except OSError as error:
        raise Unusable(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error
    except (EOFError, KeyError, ValueError, OverflowError, RecursionError) as error:
        raise Unusable(f"{path} is damaged or incomplete. Delete it and fetch it again.") from error
    architecture = fields.get("general.architecture", b"unknown").decode(errors="replace")
    return Header(
        architecture=architecture,
        context=int.from_bytes(fields.get(f"{architecture}.context_length", b""), "little") or None,
        template_has_tools=b"tools" in fields.get("tokenizer.chat_template", b"")
        or "tokenizer.chat_template.tool_use" in fields,
    )


def _fields(file: BinaryIO) -> dict[str, bytes]:
    _version, _tensors, count = _number(file, 4), _number(file, 8), _number(file, 8)
    return {_value(file, STRING).decode(): _value(file, _number(file, 4)) for _ in range(count)}


def _value(file: BinaryIO, kind: int) -> bytes:
    """The bytes of a number or a string. An array is skipped."""
    if kind != ARRAY:
        return _take(file, _number(file, 8) if kind == STRING else WIDTHS[kind])
    item, count = _number(file, 4), _number(file, 8)
    if item in WIDTHS:
        file.seek(count * WIDTHS[item], os.SEEK_CUR)
    else:
        for _ in range(count):
            _value(file, item)
    return b""


def _number(file: BinaryIO, width: int) -> int:
    return int.from_bytes(_take(file, width), "little")


def _take(file: BinaryIO, size: int) -> bytes:
    if size > LONGEST_STRING or len(content := file.read(size)) < size:
        raise EOFError
    return content
