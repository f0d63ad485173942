"""The texts that a plan is made of. A run keeps them, so that later edits cannot reach it."""

import os
import posixpath
from pathlib import Path

from harness.core.errors import BadInput


def shown(path: Path) -> str:
    """A path as its user would type it from the current folder."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would follow links
    return (
        absolute.relative_to(Path.cwd()).as_posix() if absolute.is_relative_to(Path.cwd()) else str(absolute)
    )


def read_text(path: Path, named_at: str = "") -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput.at(
            shown(path), "this file is not UTF-8. Save it again with the encoding UTF-8."
        ) from None
    except UnicodeEncodeError:
        raise BadInput.at(
            named_at, f"this machine's locale cannot spell {shown(path)}. Set PYTHONUTF8=1."
        ) from None
    except OSError as error:
        raise BadInput.at(
            named_at, f"{shown(path)} cannot be read: {error.strerror}. Check the path."
        ) from None


def normal_name(name: str) -> str:
    """A plan written on Windows runs anywhere."""
    return posixpath.normpath(name.replace("\\", "/"))


class Files:
    """Reads each file once, by its name in the plan."""

    def __init__(self, folder: Path, stored: dict[str, str] | None = None) -> None:
        self.folder = folder
        self.texts = dict(stored or {})

    def path(self, name: str) -> Path:
        return self.folder / Path(normal_name(name)).expanduser()

    def label(self, name: str) -> str:
        return shown(self.path(name))

    def read(self, name: str, named_at: str) -> str:
        name = normal_name(name)
        if name not in self.texts:
            self.texts[name] = read_text(self.path(name), named_at)
        return self.texts[name]


def beside(file: str, name: str) -> str:
    return normal_name(posixpath.join(posixpath.dirname(normal_name(file)), normal_name(name)))
