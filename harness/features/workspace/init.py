"""A new workspace, from the examples and skills that ship with the package."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

import harness
from harness.core.errors import BadInput
from harness.plan.arguments import PathLike
from harness.plan.front_matter import shown
from harness.plan.source import FILE_NAME as MODELS_FILE

# Claude Code reads the first and other assistants the second. Copies, as links are awkward on Windows.
SKILL_FOLDERS = (".claude/skills", ".agents/skills")


def assistant_files() -> Iterator[tuple[str, bytes]]:
    source = Path(__file__).with_name("skills")
    for folder in SKILL_FOLDERS:
        for skill in sorted(source.glob("*/SKILL.md")):
            yield f"{folder}/{skill.relative_to(source).as_posix()}", skill.read_bytes()
    yield "AGENTS.md", (source / "workspace.md").read_bytes()
    yield "CLAUDE.md", b"@AGENTS.md\n"


_FOLDERS = ("plans", "datasets", "prompt_templates")


class Workspace(BaseModel, frozen=True):
    folder: str
    created: tuple[str, ...]
    kept: tuple[str, ...]
    """Files that were already there, and were left as they are."""


def init(folder: PathLike = ".") -> Workspace:
    """Never overwrites a file."""
    root, created, kept = Path(folder), [], []
    for name, content in _files():
        try:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if (root / name).exists() or (root / name).is_symlink():
                kept.append(name)
            else:
                (root / name).write_bytes(content)
                created.append(name)
        except OSError as error:
            raise BadInput.at(shown(root / name), f"it cannot be written: {error.strerror}.") from None
    return Workspace(folder=shown(root), created=tuple(created), kept=tuple(kept))


def _files() -> Iterator[tuple[str, bytes]]:
    package = Path(harness.__file__).parent
    # A wheel carries the examples inside the package. In a checkout they stand beside it.
    source = package / "examples" if (package / "examples").is_dir() else package.parent
    for path in sorted(path for name in _FOLDERS for path in (source / name).rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield path.relative_to(source).as_posix(), path.read_bytes()
    yield MODELS_FILE, (source / MODELS_FILE).read_bytes()
    yield from assistant_files()
    yield ".gitignore", b"reports/\n"
