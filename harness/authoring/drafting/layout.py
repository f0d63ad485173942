"""Where a draft's files go. Only a file that this draft made is ever written again."""

import re
from pathlib import Path

from harness.core.errors import BadInput, Fault, RunStopped
from harness.plan.files import shown

_NAME = re.compile(r"\w[\w.-]{0,79}(?<!\.)")
_VERSION = re.compile(r"[._-]v\d+$")
_SAYS_NOTHING = ("agent", "prompt", "system", "system_prompt", "agent_prompt")


def name_for(agent_prompt: Path) -> str:
    """`triage` for triage.md, triage.v2.md and triage/agent.v1.md."""
    stem = _VERSION.sub("", agent_prompt.stem)
    name = agent_prompt.absolute().parent.name if stem.lower() in _SAYS_NOTHING else stem
    return re.sub(r"[^\w-]+", "-", name)[:80].strip("-") or "agent"


class Layout:
    def __init__(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise BadInput.at(f"--name {name}", "a name has up to 80 letters, digits, dots, - and _.")
        self.plan = Path("plans", f"{name}.md")
        self.evaluator_prompt = Path("prompt_templates", name, "evaluator.v1.md")
        self.dataset = Path("datasets", f"{name}.v1.xlsx")
        self.written: list[Path] = []

    def refuse_if_taken(self, *, with_dataset: bool) -> None:
        paths = [self.plan, self.evaluator_prompt, *([self.dataset] if with_dataset else [])]
        message = "a draft would overwrite this file. Choose another name with --name."
        faults = [Fault(where=shown(p), message=message) for p in paths if p.exists() or p.is_symlink()]
        in_the_way = {folder for path in paths for folder in path.parents if folder.is_file()}
        faults += [Fault(where=shown(p), message="a draft needs a folder of this name.") for p in in_the_way]
        if faults:
            raise BadInput(faults)

    def write(self, path: Path, content: bytes) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb" if path in self.written else "xb") as file:
                file.write(content)
        except OSError as error:
            raise RunStopped(f"{shown(path)} cannot be written: {error.strerror}.") from None
        if path not in self.written:
            self.written.append(path)
