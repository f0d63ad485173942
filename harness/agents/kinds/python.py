"""An agent that is a Python function. It runs in worker processes, so a hang or a crash costs one row."""

import ast
import asyncio
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from importlib.util import decode_source
from pathlib import Path
from symtable import symtable
from typing import ClassVar

from harness.agents.agent import DEFAULT_TIMEOUT, AgentConfig, AgentKind, InputRequest, Send, answered
from harness.agents.child import Child, how_it_ended
from harness.core.calls import CallError, Reply, within
from harness.core.errors import BadInput, Faults, suggestion
from harness.core.language import msg
from harness.core.limits import MAX_TEXT_BYTES
from harness.core.secrets import Secrets
from harness.core.text import shown, well_formed

_WORKER = Path(__file__).parent.with_name("worker.py")
_SECONDS_TO_EXIT = 2.0


class PythonAgent(AgentKind[str]):
    about: ClassVar = {"python": "`file.py:function`, sync or async, given the input as a dict."}
    is_path = True
    needs_plan_folder = True

    @property
    def label(self) -> str:
        return self.value

    def check(self, faults: Faults, *, for_run: bool) -> None:
        check_function(self.config, self.value, self.config.where("python"), faults)

    @asynccontextmanager
    async def open(self, secrets: Secrets) -> AsyncIterator[Send]:
        async with open_function(self.config, self.value) as send:
            yield send


def check_function(config: AgentConfig, reference: str, where: str, faults: Faults) -> None:
    """Reads the file without importing it, which would run it."""
    try:
        file, name = locate_function(config, reference)
        source = decode_source(file.read_bytes())
        symbols = symtable(source, str(file), "exec").get_symbols()
    except OSError as error:
        faults.error(where, "{file} cannot be read: {cause}. Check the path.", shown(file), error.strerror)
    except SyntaxError as error:
        faults.error(f"{shown(file)}:{error.lineno or 1}", "this is not Python: {cause}.", error.msg)
    except ValueError as error:
        faults.error(where, str(error))
    else:
        names = [symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()]
        imports_all = any(isinstance(n, ast.alias) and n.name == "*" for n in ast.walk(ast.parse(source)))
        if name not in names and not imports_all:
            faults.error(
                where, '{file} has no function "{name}".{advice}', shown(file), name, suggestion(name, names)
            )


def locate_function(config: AgentConfig, reference: str) -> tuple[Path, str]:
    """Raises ValueError. The last colon divides, as a drive letter has one too."""
    file, _, name = reference.replace("：", ":").rpartition(":")
    if not file.strip() or not name.strip().isidentifier():
        raise ValueError(
            msg('"{reference}" must name a file and its function, such as agent.py:answer.', reference)
        )
    return config.path(file.strip()), name.strip()


def open_function(
    config: AgentConfig, reference: str, parameters: Sequence[str] | None = None
) -> AbstractAsyncContextManager[Send]:
    """With `parameters` it is a tool, which is given keyword arguments."""
    file, name = locate_function(config, reference)
    pool = Pool(file, config.folder, config.settings.timeout or DEFAULT_TIMEOUT, name, parameters)
    return pool.opened(config.where("python" if parameters is None else "tools"))


class Pool:
    """A worker takes one call at a time, so there are as many as there were calls in flight."""

    def __init__(
        self,
        file: Path,
        folder: Path,
        timeout: float,
        name: str = "",
        parameters: Sequence[str] | None = None,
        code_hash: str = "",
    ) -> None:
        """With a `code_hash` in place of a `name`, each request names its function."""
        arguments = [str(file), name, str(MAX_TEXT_BYTES + 1), json.dumps(parameters), code_hash]
        # -P keeps this package's modules off the agent's import path, and -u shows its prints at once.
        self._arguments = [sys.executable, "-P", "-u", str(_WORKER), *arguments]
        self._folder = folder
        self._timeout = timeout
        self._owner = file.name if code_hash else msg("the agent")
        self._idle: list[Child] = []

    @asynccontextmanager
    async def opened(self, where: str) -> AsyncIterator[Send]:
        try:
            self._idle.append(await self._started())
        except CallError as error:
            raise BadInput.at(where, str(error)) from None
        try:
            yield self.send
        finally:
            await self.close()

    async def send(self, request: InputRequest) -> Reply:
        worker = await self._free_worker()
        try:
            return await within(self._timeout, self._call(worker, request.text))
        finally:
            if worker not in self._idle:
                await worker.end()

    async def close(self) -> None:
        """An idle worker may run its exit handlers first."""
        try:
            for worker in self._idle:
                worker.close_stdin()
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_EXIT):
                    for worker in self._idle:
                        await worker.exited()
        finally:
            await asyncio.gather(*(worker.end() for worker in self._idle))

    async def _call(self, worker: Child, text: str) -> Reply:
        worker.write(f"{text}\n".encode())
        message = await _message(worker, self._owner)
        self._idle.append(worker)
        if "error" in message:
            raise CallError("CALL_FAILED", well_formed(message["error"]), may_pass=True)
        return answered(message["text"])

    async def _free_worker(self) -> Child:
        while self._idle:
            if (worker := self._idle.pop()).exit_code is None:
                return worker
            await worker.end()
        return await self._started()

    async def _started(self) -> Child:
        """Importing is not part of a call, so it is in neither a row's latency nor its deadline."""
        seconds = max(self._timeout, DEFAULT_TIMEOUT)
        try:
            worker = await Child.start(self._arguments, self._folder, keep_stderr=False)
        except OSError as error:
            raise _not_loaded(self._owner, msg("{cause}. Lower `concurrency`.", error.strerror)) from None
        try:
            async with asyncio.timeout(seconds):
                problem = (await _message(worker, self._owner)).get("error")
        except TimeoutError:
            problem = msg(
                "importing it took over {seconds:g} s. If it needs longer, raise `timeout`.", seconds
            )
        except BaseException:
            await worker.end()
            raise
        if problem:
            await worker.end()
            raise _not_loaded(self._owner, problem)
        return worker


def _not_loaded(owner: str, problem: str) -> CallError:
    return CallError(
        "CALL_FAILED", msg("{owner} cannot be loaded: {problem}", owner, well_formed(problem)), may_pass=True
    )


async def _message(worker: Child, owner: str) -> dict[str, str]:
    await worker.until(lambda: worker.stdout.endswith(b"\n") or worker.is_finished)
    if not worker.stdout.endswith(b"\n"):
        raise CallError(
            "CALL_FAILED",
            msg("{owner}'s process {problem}.", owner, how_it_ended(worker.exit_code)),
            may_pass=True,
        )
    message: dict[str, str] = json.loads(worker.stdout.splitlines()[-1])
    worker.stdout.clear()
    return message
