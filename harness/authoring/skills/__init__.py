"""What a coding assistant reads in a workspace: a skill for each step, and AGENTS.md."""

from collections.abc import Iterator
from pathlib import Path

# Claude Code reads the first and other assistants the second. Copies, as links are awkward on Windows.
SKILL_FOLDERS = (".claude/skills", ".agents/skills")


def assistant_files() -> Iterator[tuple[str, bytes]]:
    source = Path(__file__).parent
    for folder in SKILL_FOLDERS:
        for skill in sorted(source.glob("*/SKILL.md")):
            yield f"{folder}/{skill.relative_to(source).as_posix()}", skill.read_bytes()
    yield "AGENTS.md", (source / "workspace.md").read_bytes()
    yield "CLAUDE.md", b"@AGENTS.md\n"
