"""Ends the connections that the embedded server has accepted."""

import os
import socket
import stat
from contextlib import suppress
from pathlib import Path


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
