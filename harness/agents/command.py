"""An agent that is a program: the input on stdin, the answer on stdout."""

import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from harness.agents.agent import DEFAULT_TIMEOUT, InputRequest, Send, answered, too_large
from harness.agents.child import Child, how_it_ended
from harness.core.calls import CallError, Reply, within
from harness.core.errors import RunStopped
from harness.core.limits import MAX_TEXT_BYTES
from harness.plan.plan import Plan

_MOST_BYTES = MAX_TEXT_BYTES + len("\r\n")


def find_program(plan: Plan, name: str) -> str | None:
    """A bare name is looked up on the PATH, and a path starts at the plan's folder."""
    is_path = "/" in name or "\\" in name
    found = shutil.which(str(plan.path(name)) if is_path else name)
    return found and str(Path(found).absolute())


@asynccontextmanager
async def open_command(plan: Plan, command: Sequence[str]) -> AsyncIterator[Send]:
    settings = plan.settings.agent
    arguments = [find_program(plan, command[0]) or command[0], *command[1:]]

    async def send(request: InputRequest) -> Reply:
        call = _run(arguments, plan.source.path.parent, request.text)
        return await within(settings.timeout or DEFAULT_TIMEOUT, call)

    yield send


async def _run(arguments: Sequence[str], folder: Path, text: str) -> Reply:
    try:
        child = await Child.start(arguments, folder, keep_stderr=True)
    except OSError as error:
        raise RunStopped(
            f"{arguments[0]} cannot be started: {error.strerror}. Check agent.command. "
            'A script needs a #! line, or its interpreter before it: ["python", "agent.py"].'
        ) from None
    try:
        child.write(f"{text}\n".encode())
        child.close_stdin()
        await child.until(lambda: child.is_finished or len(child.stdout) > _MOST_BYTES)
    finally:
        await child.end()
    return _reply(child)


def _reply(child: Child) -> Reply:
    if len(child.stdout) > _MOST_BYTES:
        return too_large(child.stdout.decode(errors="replace"))
    if child.exit_code:
        said = child.stderr_end.decode(errors="replace").strip() or "it wrote nothing to stderr."
        raise CallError("CALL_FAILED", f"the command {how_it_ended(child.exit_code)}: {said}", may_pass=True)
    try:
        return answered(child.stdout.decode("utf-8-sig").rstrip("\r\n"))
    except UnicodeDecodeError:
        raise CallError("CALL_FAILED", "the command's output is not UTF-8. Make it write UTF-8.") from None
