"""A worker's side: it opens the agent as a plain run does, and keeps it open between calls."""

import asyncio
import pickle
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from distributed import Worker

from harness.agents.agent import Send
from harness.core.calls import CallError, Request
from harness.core.errors import BadInput, Fault, Faults, RunStopped
from harness.core.language import msg
from harness.core.secrets import Secrets
from harness.plan.load import load_plan
from harness.run.cluster import AgentSpec, CannotRun, FailedTry, Message, Outcome, own_version
from harness.run.connect import check_model, open_agent, open_models

IDLE_SECONDS = 600.0
"""After these an agent is closed, as its coordinator may have been killed. A later call opens it again."""


async def handle(packed: bytes, worker: Worker) -> bytes:
    message: Message = pickle.loads(packed)
    hosts: dict[str, _Host] = vars(worker).setdefault("prompt_harness_hosts", {})
    run, outcome = message.spec.id, None
    if message.is_last:
        if run in hosts:
            await hosts[run].close()
    else:
        if run not in hosts:
            hosts[run] = _Host(message.spec)
            hosts[run].life.add_done_callback(lambda _: hosts.pop(run))
        outcome = await hosts[run].outcome(message.request)
    return pickle.dumps(outcome)


class _Host:
    """One run's agent on this worker."""

    def __init__(self, spec: AgentSpec) -> None:
        self._send: asyncio.Future[Send] = asyncio.get_running_loop().create_future()
        self._calls: set[asyncio.Task[Outcome]] = set()
        self._was_used = True
        self.life = asyncio.create_task(self._live(spec))

    async def outcome(self, request: Request | None) -> Outcome:
        call = asyncio.create_task(self._try(request))
        self._calls.add(call)
        await asyncio.wait([call])
        self._calls.discard(call)
        self._was_used = True
        return None if call.cancelled() else call.result()

    async def close(self) -> None:
        """Dask cannot cancel a task that has started, so the calls in flight are ended here."""
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)
        self.life.cancel()
        with suppress(asyncio.CancelledError):
            await self.life

    async def _live(self, spec: AgentSpec) -> None:
        try:
            async with _opened(spec) as send:
                self._send.set_result(send)
                while self._was_used or self._calls:
                    self._was_used = False
                    await asyncio.sleep(IDLE_SECONDS)
        except Exception as error:
            if self._send.done():
                raise
            self._send.set_exception(error)

    async def _try(self, request: Request | None) -> Outcome:
        try:
            send = await asyncio.shield(self._send)
            return await send(request) if request else None
        except CallError as error:
            return FailedTry(error.failure, error.may_pass, error.retry_after)
        except BadInput as bad:
            return CannotRun(bad.faults)
        except RunStopped as stop:
            return CannotRun((Fault(where="", message=str(stop)),))


@asynccontextmanager
async def _opened(spec: AgentSpec) -> AsyncIterator[Send]:
    if spec.version != own_version():
        raise RunStopped(
            msg("it has prompt-harness {own}. Install {version} there.", own_version(), spec.version)
        )
    faults, secrets = Faults(), Secrets()
    plan = load_plan(spec.source, faults)
    kind, folder = plan.agent_kind, plan.source.path.parent
    if kind and kind.needs_plan_folder and not folder.is_dir():
        raise RunStopped(
            msg("it has no folder {folder}. Put the agent's files there, at the same path.", folder)
        )
    check_model(plan, "agent", faults, for_run=True)
    faults.raise_errors()
    async with (
        open_models(plan, ["agent"], secrets) as models,
        open_agent(plan, models.get("agent"), secrets) as opened,
    ):
        yield opened.service.send
