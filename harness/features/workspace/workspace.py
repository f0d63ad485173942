"""`harness init`, `check` and `export`: the verbs that make or read a workspace, and call no model."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from harness.core.errors import BadInput, Fault, Faults
from harness.core.text import shown
from harness.dataset.columns import SheetColumn
from harness.evaluator.messages import standalone_prompt
from harness.features.history import check_versions
from harness.plan.library import examples_folder
from harness.plan.load import Overrides, PathLike, load_variants, sound_plan
from harness.plan.plan import ROLES, Plan
from harness.plan.source import FILE_NAME as MODELS_FILE
from harness.plan.source import PlanSource
from harness.run.estimate import Estimate, estimate, together
from harness.run.preflight import check_readiness, checked_cases
from harness.scoring.shapes import Shape, Shapes


class FirstCase(BaseModel, frozen=True):
    id: str
    input: dict[str, Any]
    """All that the agent is given."""


class Destination(BaseModel, frozen=True):
    column: str
    key: str
    reaches_agent: bool

    @classmethod
    def of(cls, column: SheetColumn) -> "Destination":
        part, path = column.route
        key = ".".join(path if part == "input" else (part, *path))
        return cls(column=column.header, key=key, reaches_agent=part in ("input", "turns"))


class Checked(BaseModel, frozen=True):
    ok: bool
    errors: tuple[Fault, ...]
    warnings: tuple[Fault, ...] = ()
    first_case: FirstCase | None = None
    estimate: Estimate | None = None
    shapes: tuple[Shape, ...] = ()
    """Of each field that is compared as a label."""
    variants: int = Field(default=1, exclude_if=lambda variants: variants == 1)
    """Of a matrix. The estimate is of all together."""
    columns: tuple[Destination, ...] = ()
    """Of a sheet, without system.question."""

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 2


def check(plan: PathLike, *, overrides: Overrides = None) -> Checked:
    """Finds every fault in a plan, its prompts and its dataset. Calls nothing, and raises no BadInput."""
    faults = Faults()
    try:
        variants = load_variants(PlanSource.read(Path(plan)).overridden(overrides or {}), faults)
    except BadInput as bad:
        return Checked(ok=False, errors=bad.faults)
    found = [_checked(each, faults) for each in variants]  # the last has the faults of all
    total = None if faults.errors else together([each.estimate for each in found if each.estimate])
    return found[-1].model_copy(update={"estimate": total, "variants": len(found)})


def _checked(loaded: Plan, faults: Faults) -> Checked:
    check_readiness(loaded, [role for role in ROLES if loaded.calls(role)], faults, for_run=False)
    check_versions(loaded, faults)
    shapes, columns = Shapes(loaded), list[SheetColumn]()
    cases = checked_cases(loaded, faults, shapes=shapes, columns=columns)
    first = list(islice(cases, 1))
    forecast = estimate(loaded, chain(first, cases))
    return Checked(
        ok=not faults.errors,
        errors=tuple(faults.listed()),
        warnings=tuple(faults.warnings),
        first_case=FirstCase(id=first[0].id, input=first[0].input) if first else None,
        estimate=None if faults.errors else forecast,
        shapes=tuple(map(shapes.of, shapes.cells)),
        columns=tuple(map(Destination.of, columns)),
    )


def export(plan: PathLike, *, overrides: Overrides = None) -> str:
    """The evaluator prompt as one standalone text."""
    loaded = sound_plan(plan, overrides)
    if not loaded.prompt.file:
        raise BadInput.at(
            loaded.front.where("evaluator"), "there is no prompt to export. Add evaluator.prompt."
        )
    return standalone_prompt(loaded)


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
            raise BadInput.at(shown(root / name), "it cannot be written: {cause}.", error.strerror) from None
    return Workspace(folder=shown(root), created=tuple(created), kept=tuple(kept))


def _files() -> Iterator[tuple[str, bytes]]:
    source = examples_folder()
    for path in sorted(path for name in _FOLDERS for path in (source / name).rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield path.relative_to(source).as_posix(), path.read_bytes()
    yield MODELS_FILE, (source / MODELS_FILE).read_bytes()
    yield from assistant_files()
    yield ".gitignore", b"reports/\n"
