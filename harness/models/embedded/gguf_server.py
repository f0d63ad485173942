"""llama.cpp's server, inside this process: for GGUF files, GPUs and pictures."""

import os
import socket
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, BinaryIO

import xllamacpp

from harness.core.language import msg
from harness.models.embedded import (
    CONTEXT,
    HOST,
    PROMPT_CACHE_MIB,
    Unusable,
    chat_template,
    projector_of,
    template_for,
    usable_cores,
)

STRING, ARRAY = 8, 9
WIDTHS = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}
LONGEST_STRING = 1 << 26


@dataclass(frozen=True)
class Header:
    architecture: str
    context: int | None
    template_has_tools: bool
    projector: str


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise Unusable(
                    msg("{path} is not a GGUF file. Give a .gguf file, or a folder of safetensors.", path)
                )
            fields = _fields(file)
    except OSError as error:
        raise Unusable(
            msg("{path} cannot be read: {cause}. Check its permissions.", path, error.strerror)
        ) from error
    except (EOFError, KeyError, ValueError, OverflowError, RecursionError) as error:
        raise Unusable(msg("{path} is damaged or incomplete. Delete it and fetch it again.", path)) from error
    architecture = fields.get("general.architecture", b"unknown").decode(errors="replace")
    return Header(
        architecture=architecture,
        context=int.from_bytes(fields.get(f"{architecture}.context_length", b""), "little") or None,
        template_has_tools=b"tools" in fields.get("tokenizer.chat_template", b"")
        or "tokenizer.chat_template.tool_use" in fields,
        projector=fields.get("clip.projector_type", b"").decode(errors="replace"),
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


def hang_up(host: str, port: int) -> None:
    """llama.cpp stops only when its clients have gone, and its binding has no call to drop them.

    The server's sockets belong to this process, so they can be found among its open files.
    Windows has no such list: there the clients must be closed first.
    """
    with suppress(OSError):
        for entry in list(Path("/dev/fd").iterdir()):
            with suppress(OSError):
                _end_if_accepted(int(entry.name), (host, port))


def _end_if_accepted(descriptor: int, address: tuple[str, int]) -> None:
    if not stat.S_ISSOCK(os.fstat(descriptor).st_mode):
        return
    # Without the flag, a default timeout would make Python switch another owner's socket to non-blocking.
    kind = socket.SOCK_STREAM | getattr(socket, "SOCK_NONBLOCK", 0)
    with socket.fromfd(descriptor, socket.AF_INET, kind) as copy:
        if copy.getsockname() == address and copy.getpeername():
            copy.shutdown(socket.SHUT_RDWR)


# The server can stop only between batches, so a small one keeps Ctrl-C quick.
BATCH, BATCH_ON_GPU = 64, 512
SILENT = -1


def has_gpu() -> bool:
    """Whether this build of xllamacpp finds one. If so, it puts the whole model there."""
    return any(device["type"].name.endswith("GPU") for device in xllamacpp.get_device_info())


@contextmanager
def running(model: Path, api_key: str) -> Iterator[str]:
    """Yields the server's address."""
    # The binding stops only when its last reference goes, so this list alone holds it: no traceback can.
    held: list[Any] = []

    def start() -> None:
        server = _load(model, api_key)
        _wait_for_loop(_port_of(server), api_key)
        held.append(server)

    try:
        # In a thread, so that Ctrl-C cannot fall between loading and the start of the loop.
        with ThreadPoolExecutor(1) as starter:
            starter.submit(start).result()
        yield f"http://{HOST}:{_port_of(held[0])}"
    finally:
        if held:
            hang_up(HOST, _port_of(held[0]))
            held.clear()


def _port_of(server: Any) -> int:
    return int(server.listening_address.rpartition(":")[2])


def _load(model: Path, api_key: str) -> Any:
    header = read_header(model)
    try:
        return xllamacpp.Server(_settings(model, header, api_key))
    except RuntimeError as error:
        raise Unusable(
            msg(
                "llama.cpp cannot load {model}. If the file is incomplete, delete it and fetch it again. "
                'Otherwise memory is short, or the architecture "{architecture}" needs a newer xllamacpp.',
                model,
                header.architecture,
            )
        ) from error


def _settings(model: Path, header: Header, api_key: str) -> Any:
    settings = xllamacpp.CommonParams()
    settings.model.path = str(model)
    settings.model_alias = {model.stem}
    settings.hostnames = [HOST]
    settings.port = 0
    settings.api_keys = [api_key]
    settings.ui = False
    settings.verbosity = SILENT
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = usable_cores()
    settings.n_batch = settings.n_ubatch = BATCH_ON_GPU if has_gpu() else BATCH
    settings.n_ctx = min(CONTEXT, header.context or CONTEXT)
    settings.ctx_shift = False
    settings.fit_params = False
    settings.warmup = False
    # One slot has the whole context. A conversation that loses it waits in RAM for its next turn.
    settings.n_parallel = 1
    settings.cache_ram_mib = PROMPT_CACHE_MIB
    settings.use_jinja = True
    if header.architecture == "smollm3":
        settings.enable_reasoning = 0
    template = template_for(header.architecture)
    if (projector := projector_of(model)).is_file():
        settings.mmproj.path = str(projector)
        template = "smolvlm" if read_header(projector).projector == "idefics3" else template
    if template == "smollm3" or not header.template_has_tools:
        settings.chat_template = chat_template(template)
    return settings


def _wait_for_loop(port: int, api_key: str) -> None:
    """A stop that comes before the server's loop has begun is lost. That loop answers /slots."""
    with closing(HTTPConnection(HOST, port)) as connection:
        connection.request("GET", "/slots", headers={"Authorization": f"Bearer {api_key}"})
        connection.getresponse().read()
