"""Plans and prompts written to a folder and loaded from it."""

from textwrap import dedent

from harness.core.errors import BadInput, Faults
from harness.plan.load import load_plan
from harness.plan.source import PlanSource


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())


def loaded(folder, files):
    """The plan in `plan.md`, which must have no fault."""
    write_files(folder, files)
    faults = Faults()
    plan = load_plan(PlanSource.read(folder / "plan.md"), faults)
    faults.raise_errors()
    return plan


def faults_in(folder, files):
    """Each fault as it is printed, less the folder."""
    try:
        loaded(folder, files)
    except BadInput as bad:
        return [str(fault).replace(f"{folder}/", "") for fault in bad.faults]
    return []
