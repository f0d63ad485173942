"""An agent that is a program: the input on stdin, the answer on stdout."""

import re
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from harness.agents.agent import AgentKind, InputRequest, answered, too_large
from harness.agents.child import Child, how_it_ended
from harness.core.calls import CallError, Reply
from harness.core.errors import Faults, RunStopped
from harness.core.language import msg
from harness.core.limits import MAX_TEXT_BYTES
from harness.core.secrets import expanded, variable_faults
from harness.core.text import shown

_MOST_BYTES = MAX_TEXT_BYTES + len("\r\n")


def _arguments(value: Any) -> Any:
    if not isinstance(value, list | tuple) or not value:
        raise ValueError(msg('must be a list of arguments, such as ["python", "agent.py"]. No shell is used'))
    return value


class CommandAgent(AgentKind[tuple[str, ...]]):
    setting = Annotated[tuple[str, ...], BeforeValidator(_arguments)]
    about: ClassVar = {
        "command": "A list of arguments, run with no shell. "
        "The input goes to stdin as JSON; stdout is the answer."
    }
    needs_plan_folder = True
    reads_environment = True

    @property
    def label(self) -> str:
        return PureWindowsPath(self.value[0]).name

    def check(self, faults: Faults, *, for_run: bool) -> None:
        config, where, program = self.config, self.config.where("command"), self.value[0]
        if not self._program:
            if config.path(program).is_file():
                advice = msg(
                    "Make it executable and write ./{program}, or name its interpreter first.",
                    program.removeprefix("./"),
                )
            elif " " in program:
                advice = msg('No shell is used: give each argument apart, as in ["python", "agent.py"].')
            else:
                advice = msg("Install it, or give its path from the plan's folder.")
            faults.error(where, 'there is no program "{program}" to run. {advice}', program, advice)
        for script in self.value[1:2]:
            if script.endswith((".py", ".js", ".mjs", ".sh", ".rb")) and not config.path(script).exists():
                faults.error(
                    where,
                    "there is no file {script}. Paths start at the plan's folder.",
                    shown(config.path(script)),
                )
        for problem in variable_faults([self.value[place] for place in self._places_of_secrets]):
            (faults.error if for_run else faults.warn)(where, problem)

    async def call(self, request: InputRequest) -> Reply:
        arguments = [self._program or self.value[0], *self.value[1:]]
        for place in self._places_of_secrets:
            arguments[place] = str(expanded(arguments[place]))
        return await _run(arguments, self.config.folder, request.text)

    @cached_property
    def _places_of_secrets(self) -> list[int]:
        """Any other `${NAME}` is the program's to read, as is one in the script of `sh -c`."""
        places = (int(each.keys[-1]) for each in self.credentials())
        return [place for place in places if not re.fullmatch(r"-\w?c", self.value[place - 1])]

    @cached_property
    def _program(self) -> str | None:
        """A bare name is looked up on the PATH, and a path starts at the plan's folder."""
        name = self.value[0]
        found = shutil.which(str(self.config.path(name)) if "/" in name or "\\" in name else name)
        return found and str(Path(found).absolute())


async def _run(arguments: Sequence[str], folder: Path, text: str) -> Reply:
    try:
        child = await Child.start(arguments, folder, keep_stderr=True)
    except OSError as error:
        raise RunStopped(
            msg(
                "{program} cannot be started: {cause}. Check agent.command. A script needs a #! line, "
                'or its interpreter before it: ["python", "agent.py"].',
                arguments[0],
                error.strerror,
            )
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
        said = child.stderr_end.decode(errors="replace").strip() or msg("it wrote nothing to stderr.")
        raise CallError(
            "CALL_FAILED",
            msg("the command {problem}: {said}", how_it_ended(child.exit_code), said),
            may_pass=True,
        )
    try:
        return answered(child.stdout.decode("utf-8-sig").rstrip("\r\n"))
    except UnicodeDecodeError:
        raise CallError(
            "CALL_FAILED", msg("the command's output is not UTF-8. Make it write UTF-8.")
        ) from None
