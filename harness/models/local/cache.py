"""Converted models. A file under its final name is always whole."""

import errno
import os
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from harness.models.local.unusable import Unusable


def cache_folder() -> Path:
    if chosen := os.environ.get("HARNESS_CACHE"):
        return Path(chosen).expanduser()
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Caches"
    else:
        base = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(base).expanduser() / "prompt-harness"


def cached(key: str, write: Callable[[Path], None]) -> Path:
    """The file kept under `key`. If there is none, one process calls `write` and the others wait."""
    path = cache_folder() / "models" / f"{key}.Q8_0.gguf"
    try:
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            _write_once(path, write)
    except OSError as error:
        fix = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Check the folder"
        raise Unusable(
            f"the converted model cannot be written to {path.parent}: {error.strerror or error}. "
            f"{fix}, or set HARNESS_CACHE to another folder."
        ) from error
    return path


def _write_once(path: Path, write: Callable[[Path], None]) -> None:
    lock = FileLock(path.with_suffix(".lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another process to prepare {path.name}", file=sys.stderr)
        held = lock.acquire()
    with held:
        if path.is_file():
            return
        # One fixed name, so that what a killed process left is overwritten and does not pile up.
        partial = path.with_suffix(".partial")
        try:
            write(partial)
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
