"""The process in which an agent, a tool or a plan's functions run: a line of JSON in, a line of JSON out.

It is run as a script and imports only the standard library, so that it starts quickly.
"""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source, module_from_spec, spec_from_loader
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any, BinaryIO

_SECONDS_TO_TIDY_UP = 1.0


def main(file: Path, name: str, most_characters: int, parameters: list[str] | None, code_hash: str) -> None:
    requests, replies = _private_pipes()
    lines: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, lines), daemon=True).start()

    def tell(**message: str) -> None:
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()

    try:
        function = _by_name(_module(file, code_hash)) if code_hash else _load(file, name)
        function = function if parameters is None else _as_tool(function, parameters)
    except BaseException as error:
        return tell(error=described(error, file))
    tell()
    while line := lines.get():
        try:
            text = answer_text(_awaited(function(json.loads(line))))
        except BaseException as error:
            tell(error=described(error, file))
        else:
            tell(text=text[:most_characters])
    return None


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """The agent's own prints go to stderr, a C library's too, and it reads an empty stdin."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(requests: BinaryIO, lines: SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent ends, however it ends."""
    for line in requests:
        lines.put(line)
    lines.put(b"")
    time.sleep(_SECONDS_TO_TIDY_UP)
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def _module(file: Path, code_hash: str = "") -> ModuleType:
    sys.argv = [str(file)]
    sys.path.insert(0, str(file.parent))
    module_name = f"agent_{file.stem}" if file.stem in sys.stdlib_module_names else file.stem
    loader = SourceFileLoader(module_name, str(file))
    spec = spec_from_loader(module_name, loader)
    assert spec
    module = sys.modules[module_name] = module_from_spec(spec)
    if not code_hash:
        loader.exec_module(module)
        return module
    import hashlib

    # Results are kept under the hash, so only that very text may give them: no edit, and no cached bytecode.
    if (
        not hashlib.sha256((text := decode_source(file.read_bytes())).encode())
        .hexdigest()
        .startswith(code_hash)
    ):
        raise ImportError("the file has changed since the command began")
    exec(compile(text, str(file), "exec", dont_inherit=True), vars(module))
    return module


def _load(file: Path, name: str) -> Callable[[Any], Any]:
    function: Callable[[Any], Any] = getattr(_module(file), name)
    if not callable(function):
        raise TypeError(f"{name} is not a function")
    return function


def _by_name(module: ModuleType) -> Callable[[Any], Any]:
    """The result goes in a list, so that a text is told from JSON."""

    def call(request: Any) -> list[Any]:
        name, arguments, keywords = request
        return [_awaited(getattr(module, name)(*arguments, **keywords))]

    return call


def _as_tool(function: Callable[..., Any], parameters: list[str]) -> Callable[[Any], Any]:
    """A function of one parameter that the tool does not declare takes all the arguments as a dict."""
    import inspect

    own = list(inspect.signature(function).parameters.values())
    if len(own) == 1 and own[0].name not in parameters and own[0].kind != own[0].VAR_KEYWORD:
        return function
    return lambda arguments: function(**arguments)


def _awaited(value: Any) -> Any:
    return _event_loop().run_until_complete(value) if isinstance(value, Awaitable) else value


def answer_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=_plain)


@cache
def _event_loop() -> Any:
    """One for all calls, as an agent's async client is bound to the loop that it first ran in."""
    import asyncio

    return asyncio.new_event_loop()


def _plain(value: Any) -> Any:
    import dataclasses

    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"the function returned a {type(value).__name__}. Return text, or what JSON can hold")


def described(error: BaseException, file: Path) -> str:
    import traceback

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    where = f"{file.name}:{frames[-1].lineno}" if frames else file.name
    return f"{where}: {type(error).__name__}: {str(error)[:4000]}"


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), json.loads(sys.argv[4]), sys.argv[5])
