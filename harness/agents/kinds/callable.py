"""An agent that is handed to `api.run`. It runs in this process, so it may be a closure or a lambda."""

import asyncio
import json
import threading
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import InstanceOf

from harness.agents import worker
from harness.agents.agent import AgentKind, InputRequest, Inputs, answered
from harness.core.calls import CallError, Reply
from harness.core.errors import Faults
from harness.core.text import well_formed

Function = Callable[[Inputs], Any]


class NamedFunction(str):
    """To a plan it is the function's name, which is all that a run stores of it."""

    function: Function

    @classmethod
    def of(cls, function: Function) -> Self:
        inner = getattr(function, "func", function)  # of a partial
        named = cls(getattr(inner, "__qualname__", type(inner).__qualname__).replace("<locals>.", ""))
        named.function = function
        return named

    def __deepcopy__(self, _: object) -> Self:
        return self


class CallableAgent(AgentKind[str]):
    setting = InstanceOf[str]
    about: ClassVar = {"callable": "Not typed in a plan: `api.run(plan, agent=function)` sets it."}
    may_hold_secrets = False

    @property
    def label(self) -> str:
        return str(self.value)

    def check(self, faults: Faults, *, for_run: bool) -> None:
        if not isinstance(self.value, NamedFunction):
            faults.error(
                "agent.callable",
                "the function {name} can only be given from Python, as api.resume(run, agent=function) or "
                "api.run(plan, agent=function). A plan names one with `python: file.py:function`.",
                self.value,
            )

    async def call(self, request: InputRequest) -> Reply:
        assert isinstance(self.value, NamedFunction)
        value = await _in_a_thread(self.value.function, json.loads(request.text))
        try:
            return answered(worker.answer_text(await value if isinstance(value, Awaitable) else value))
        except BaseException as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise _failed(error) from None


async def _in_a_thread(function: Function, inputs: Inputs) -> Any:
    """A daemon of its own: one that hangs must not hold up other rows, or the end of the process."""
    done: Future[Any] = Future()
    done.set_running_or_notify_cancel()

    def work() -> None:
        try:
            done.set_result(function(inputs))
        except BaseException as error:
            done.set_exception(_failed(error))

    threading.Thread(target=copy_context().run, args=[work], name="harness-agent", daemon=True).start()
    return await asyncio.wrap_future(done)


def _failed(error: BaseException) -> CallError:
    files = (frame.filename for frame in traceback.extract_tb(error.__traceback__))
    own = next((file for file in files if file not in (__file__, worker.__file__)), None)
    message = worker.described(error, Path(own or "agent"))
    return CallError("CALL_FAILED", well_formed(message), may_pass=True)
