"""Starts and stops llama.cpp's server inside this process."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from importlib.resources import files
from pathlib import Path
from typing import Any

import xllamacpp

from harness.models.local.connections import hang_up
from harness.models.local.cores import usable_cores
from harness.models.local.header import Header, read_header
from harness.models.local.unusable import Unusable

HOST = "127.0.0.1"
CONTEXT = 8192
PROMPT_CACHE_MIB = 2048
# The server can stop only between batches, so a small one keeps Ctrl-C quick.
BATCH = 64
SILENT = -1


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
            f"llama.cpp cannot load {model}. If the file is incomplete, delete it and fetch it again. "
            f'Otherwise memory is short, or the architecture "{header.architecture}" needs a newer xllamacpp.'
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
    settings.n_batch = settings.n_ubatch = BATCH
    settings.n_ctx = min(CONTEXT, header.context or CONTEXT)
    settings.ctx_shift = False
    settings.fit_params = False
    settings.warmup = False
    # One slot has the whole context. A conversation that loses it waits in RAM for its next turn.
    settings.n_parallel = 1
    settings.cache_ram_mib = PROMPT_CACHE_MIB
    settings.use_jinja = True
    if not header.template_has_tools:
        settings.chat_template = files(__package__).joinpath("chat.jinja").read_text(encoding="utf-8")
    return settings


def _wait_for_loop(port: int, api_key: str) -> None:
    """A stop that comes before the server's loop has begun is lost. That loop answers /slots."""
    with closing(HTTPConnection(HOST, port)) as connection:
        connection.request("GET", "/slots", headers={"Authorization": f"Bearer {api_key}"})
        connection.getresponse().read()
