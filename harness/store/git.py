"""The git commit that a run was made at. A repository may name programs for git to run, and none is run."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

_SECONDS = 1.0
_NO_LAZY_FETCH = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}


class GitState(BaseModel, frozen=True):
    commit: str
    changed: bool | None = None
    """Whether a tracked file differs from the commit, or one of the run's is untracked. None if unknown."""


def git_state(files: Sequence[Path]) -> GitState | None:
    """Of the repository that holds the first of a run's files, or else the workspace."""
    files = [Path(os.path.realpath(file)) for file in files]
    folders = (*files[0].parents, Path.cwd(), *Path.cwd().parents)
    if not (top := next((folder for folder in folders if os.path.lexists(folder / ".git")), None)):
        return None
    state = None
    with suppress(OSError, subprocess.SubprocessError):
        state = GitState(commit=_git(top, "rev-parse", "--verify", "HEAD").strip())
        own = [str(file) for file in files if file.is_relative_to(top)]
        state = state.model_copy(update={"changed": _is_changed(top, own)})
    return state


def _is_changed(top: Path, own: Sequence[str]) -> bool | None:
    keys = _git(top, "config", "--list", "--name-only", "-z").split("\0")
    filters = [key for key in keys if key.startswith("filter.")]
    if any("=" in key for key in filters):  # `-c` cannot turn such a filter off
        return None
    off = [word for key in filters for word in ("-c", f"{key}=")]
    tracked = ("status", "--porcelain", "--untracked-files=no", "--ignore-submodules=dirty", "--no-renames")
    untracked = ("ls-files", "--others", "--exclude-standard", "--", *own)
    return bool(_git(top, *off, *tracked) or (own and _git(top, *untracked)))


def _git(top: Path, *arguments: str) -> str:
    # Without its optional locks, git leaves the index as it is, and so calls no hook.
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=", *arguments]
    done = subprocess.run(
        command,
        cwd=top,
        env=os.environ | _NO_LAZY_FETCH,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS,
        check=True,
    )
    return os.fsdecode(done.stdout)
