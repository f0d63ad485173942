"""The coordinator's side: each try is one Dask task. The scheduler runs a lost worker's tasks again."""

import asyncio
import pickle
import sys
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from typing import Any

from harness.agents.agent import Send
from harness.agents.cluster.orders import Assignment, FailedTry, Order, Outcome, Unfit, own_version
from harness.core.calls import CallError, Reply, Request
from harness.core.errors import BadInput, Fault, RunStopped
from harness.plan.plan import Plan

SECONDS_TO_CONNECT = 10.0
SECONDS_WITHOUT_WORKERS = 30.0
_SECONDS_TO_CLOSE = 4.0
_SUBMISSIONS = 2  # each outlives as many lost workers as the scheduler's `allowed-failures`


@asynccontextmanager
async def open_on_cluster(plan: Plan, address: str) -> AsyncIterator[Send]:
    """Raises BadInput unless every worker can start the agent."""
    where = plan.front.where("cluster")
    client = await _connected(address, where)
    cluster = _Cluster(client, address, Assignment.of(plan))
    try:
        await cluster.start(where)
        yield cluster.send
    finally:
        await cluster.close()


async def _connected(address: str, where: str) -> Any:
    from distributed import Client

    make: Any = Client
    client = None
    try:
        client = make(address, asynchronous=True, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        return await client
    except (OSError, ValueError, TypeError) as error:
        if client:
            await client.close()
        raise BadInput.at(
            where,
            f"no Dask scheduler answers at {address} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints.",
        ) from None


def _entry() -> Callable[..., Awaitable[tuple[str, bytes | str]]]:
    """A nested function travels as its code, so the scheduler needs no prompt-harness to read a task."""

    async def call_agent(order: bytes, dask_worker: Any = None) -> tuple[str, bytes | str]:
        from distributed import get_worker

        worker = dask_worker or get_worker()
        try:
            from harness.agents.cluster.hosting import carry_out

            return worker.address, await carry_out(order, worker)
        except Exception as error:
            return worker.address, f"{type(error).__name__}: {error}"

    return call_agent


class _Cluster:
    def __init__(self, client: Any, address: str, assignment: Assignment) -> None:
        self._client = client
        self._address = address
        self._assignment = assignment
        self._entry = _entry()
        self._watch: asyncio.Task[str] | None = None

    async def start(self, where: str) -> None:
        try:
            await self._client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
            await self._check_python(where)
            self._watch = asyncio.create_task(self._why_it_is_lost())
            started = await self._on_every_worker(Order(self._assignment))
        except TimeoutError:
            raise BadInput.at(where, self._no_workers) from None
        except OSError:
            raise BadInput.at(where, self._no_scheduler) from None
        outcomes = [_unpacked(*result) for result in started.values()]
        if faults := [fault for each in outcomes if isinstance(each, Unfit) for fault in each.faults]:
            raise BadInput(faults)

    async def send(self, request: Request) -> Reply:
        assert self._watch
        call = asyncio.create_task(self._outcome(Order(self._assignment, request)))
        try:
            await asyncio.wait([call, self._watch], return_when=asyncio.FIRST_COMPLETED)
        finally:
            call.cancel()
        if not call.done():
            raise RunStopped(self._watch.result())
        match call.result():
            case Reply() as reply:
                return reply
            case FailedTry(failure, may_pass, retry_after):
                raise CallError(failure.code, failure.message, may_pass=may_pass, retry_after=retry_after)
            case Unfit(faults):
                raise RunStopped(" ".join(map(str, faults)))
        raise CallError("CALL_FAILED", "one worker after another was lost during this call. See their logs.")

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
            with suppress(OSError):
                async with asyncio.timeout(_SECONDS_TO_CLOSE):
                    if self._client.status == "running":
                        await self._on_every_worker(Order(self._assignment, is_last=True))
        await self._client.close()

    async def _outcome(self, order: Order) -> Outcome:
        for _ in range(_SUBMISSIONS):
            if outcome := await self._submitted(order):
                return outcome
        return None

    async def _submitted(self, order: Order) -> Outcome:
        """None if the call ended with its worker."""
        from distributed import KilledWorker

        if self._client.status != "running":
            raise RunStopped(self._no_scheduler)
        task = self._client.submit(self._entry, pickle.dumps(order), key=f"agent-{uuid.uuid4().hex}")
        try:
            return _unpacked(*await task)
        except KilledWorker:
            return None
        except (CancelledError, OSError):
            raise RunStopped(self._no_scheduler) from None
        finally:
            task.release()

    async def _on_every_worker(self, order: Order) -> dict[str, tuple[str, bytes | str]]:
        """A worker that is lost meanwhile is left out."""
        return dict(await self._client.run(self._entry, pickle.dumps(order), on_error="ignore"))

    async def _check_python(self, where: str) -> None:
        own, versions = "{}.{}".format(*sys.version_info), await self._client.get_versions()
        workers = {f"worker {address}": each for address, each in versions["workers"].items()}
        for name, each in {"the scheduler": versions["scheduler"], **workers}.items():
            if not (python := each["packages"]["python"]).startswith(f"{own}."):
                raise BadInput.at(where, f"{name} runs Python {python}. Start it with Python {own}, as here.")

    async def _why_it_is_lost(self) -> str:
        """Dask would keep a task waiting for a worker for ever."""
        try:
            while self._client.status == "running":
                await self._client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
                await asyncio.sleep(1)
        except TimeoutError:
            return self._no_workers
        except OSError:
            pass
        return self._no_scheduler

    @property
    def _no_workers(self) -> str:
        return f"the cluster has no workers. Start some: dask worker {self._address}"

    @property
    def _no_scheduler(self) -> str:
        return f"the scheduler at {self._address} was lost. Start it again."


def _unpacked(worker: str, result: bytes | str) -> Outcome:
    if isinstance(result, str):
        advice = f"Install prompt-harness[cluster] {own_version()} there."
        outcome: Outcome = Unfit((Fault(where="", message=f"it cannot run the agent ({result}). {advice}"),))
    else:
        outcome = pickle.loads(result)
    if not isinstance(outcome, Unfit):
        return outcome
    return Unfit(tuple(Fault(where=f"worker {worker}", message=str(fault)) for fault in outcome.faults))
