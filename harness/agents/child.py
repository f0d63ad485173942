"""A process of the agent's, which ends together with all that it started."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from harness.core.language import msg

_KEPT_OF_STDERR = 1200


class Child(asyncio.SubprocessProtocol):
    """A protocol rather than asyncio's Process, whose `wait` hangs while a grandchild holds a pipe."""

    _transport: asyncio.SubprocessTransport

    def __init__(self) -> None:
        self.stdout = bytearray()
        self.stderr_end = b""
        self._is_disconnected = False
        self._changed = asyncio.Event()

    @classmethod
    async def start(cls, arguments: Sequence[str], folder: Path, *, keep_stderr: bool) -> "Child":
        """Raises OSError."""
        _, child = await asyncio.get_running_loop().subprocess_exec(
            cls,
            *arguments,
            cwd=folder,
            env={**os.environ, "PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"},
            stderr=subprocess.PIPE if keep_stderr else None,
            start_new_session=True,
        )
        return child

    @property
    def exit_code(self) -> int | None:
        return self._transport.get_returncode()

    @property
    def is_finished(self) -> bool:
        """It has exited, and all that it wrote has been read."""
        return self._is_disconnected

    def write(self, data: bytes) -> None:
        self._stdin.write(data)

    def close_stdin(self) -> None:
        self._stdin.close()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    async def exited(self) -> None:
        await self.until(lambda: self.exit_code is not None)

    async def end(self) -> None:
        if self.exit_code is None:
            _kill_tree(self._transport.get_pid())
        try:
            await self.exited()
        finally:
            self._transport.close()

    @property
    def _stdin(self) -> asyncio.WriteTransport:
        return self._transport.get_pipe_transport(0)  # type: ignore[return-value]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport  # type: ignore[assignment]

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 1:
            self.stdout += data
        else:
            self.stderr_end = (self.stderr_end + data)[-_KEPT_OF_STDERR:]
        self._changed.set()

    def process_exited(self) -> None:
        if sys.platform != "win32":  # there, a tree cannot be found once its root is gone
            _kill_tree(self._transport.get_pid())  # what it left behind would hold its pipes open
        self._changed.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_disconnected = True
        self._changed.set()


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def how_it_ended(exit_code: int | None) -> str:
    if exit_code is not None and exit_code < 0:
        return msg("was killed by signal {number} ({name})", -exit_code, signal.strsignal(-exit_code))
    return msg("exited with code {exit_code}", exit_code)
