"""Calls to the agent, made on Dask workers: each try is one task. All else stays with the coordinator."""

import asyncio
import pickle
import sys
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from harness.agents.agent import Send
from harness.core.calls import CallError, Failure, Reply, Request
from harness.core.errors import BadInput, Fault, Faults, RunStopped
from harness.core.language import msg
from harness.core.secrets import Secrets
from harness.plan.plan import Plan
from harness.plan.source import PlanSource

_OF_THE_COORDINATOR = {"prompt", "user", "rpm", "tpm", "retries", "tools", "max_steps", "trace"}


def own_version() -> str:
    return version("prompt-harness")


@dataclass(frozen=True)
class AgentSpec:
    source: PlanSource
    """A plan with the agent's keys and no others."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    version: str = field(default_factory=own_version)

    @classmethod
    def of(cls, plan: Plan) -> "AgentSpec":
        agent = plan.settings.agent.model_dump(
            mode="json", exclude_defaults=True, exclude=_OF_THE_COORDINATOR
        )
        places = {".".join(keys): where for keys, where in plan.front.places.items() if keys[0] == "agent"}
        values = {"dataset": "unread", "agent": agent}
        return cls(PlanSource(path=plan.source.path, values=values, body="", places=places))


@dataclass(frozen=True)
class Message:
    """Without a request, it only starts the agent."""

    spec: AgentSpec
    request: Request | None = None
    is_last: bool = False


@dataclass(frozen=True)
class FailedTry:
    failure: Failure
    may_pass: bool
    retry_after: float | None


@dataclass(frozen=True)
class CannotRun:
    """The worker cannot call the agent, for this row or any other."""

    faults: tuple[Fault, ...]


Outcome = Reply | FailedTry | CannotRun | None


def check_cluster(plan: Plan, faults: Faults, *, for_run: bool) -> None:
    where, agent = plan.front.where, plan.settings.agent
    if not find_spec("distributed"):
        report = faults.error if for_run else faults.warn
        report(
            where("cluster"), msg("a cluster needs Dask. Install it: pip install 'prompt-harness[cluster]'")
        )
    if "callable" in agent.kinds:
        faults.error(where("cluster"), "a function in memory cannot go to a cluster. Use agent.python.")
    if plan.settings.batch and agent.model:
        faults.error(where("cluster"), "a batch leaves the workers nothing to do. Drop --cluster or --batch.")
    for found in (*agent.credentials(), *(kind.credentials() if (kind := plan.agent_kind) else ())):
        secrets = Secrets()
        secrets.add_all([found])
        if any(secrets.hide(part) != part for part in found.typed):  # not a placeholder such as "EMPTY"
            faults.error(
                where("agent", *found.keys),
                "{name} looks like a secret, and none is sent to a cluster. "
                "Keep it in the workers' environment, and write ${NAME} here.",
                found.name,
            )


SECONDS_TO_CONNECT = 10.0
SECONDS_WITHOUT_WORKERS = 30.0
_SECONDS_TO_CLOSE = 4.0
_SUBMISSIONS = 2  # each outlives as many lost workers as the scheduler's `allowed-failures`


@asynccontextmanager
async def open_on_cluster(plan: Plan, address: str) -> AsyncIterator[Send]:
    """Raises BadInput unless every worker can start the agent."""
    where = plan.front.where("cluster")
    client = await _connected(address, where)
    cluster = _Cluster(client, address, AgentSpec.of(plan))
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
            "no Dask scheduler answers at {address} ({problem}). Start one with `dask scheduler`, "
            "and give the address that it prints.",
            address,
            error,
        ) from None


def _entry() -> Callable[..., Awaitable[tuple[str, bytes | str]]]:
    """A nested function travels as its code, so the scheduler needs no prompt-harness to read a task."""

    async def call_agent(message: bytes, dask_worker: Any = None) -> tuple[str, bytes | str]:
        from distributed import get_worker

        worker = dask_worker or get_worker()
        try:
            from harness.run.cluster_worker import handle

            return worker.address, await handle(message, worker)
        except Exception as error:
            return worker.address, f"{type(error).__name__}: {error}"

    return call_agent


class _Cluster:
    def __init__(self, client: Any, address: str, spec: AgentSpec) -> None:
        self._client = client
        self._address = address
        self._spec = spec
        self._entry = _entry()
        self._watch: asyncio.Task[str] | None = None

    async def start(self, where: str) -> None:
        try:
            await self._client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
            await self._check_python(where)
            self._watch = asyncio.create_task(self._why_it_is_lost())
            started = await self._on_every_worker(Message(self._spec))
        except TimeoutError:
            raise BadInput.at(where, self._no_workers) from None
        except OSError:
            raise BadInput.at(where, self._no_scheduler) from None
        outcomes = [_unpacked(*result) for result in started.values()]
        if faults := [fault for each in outcomes if isinstance(each, CannotRun) for fault in each.faults]:
            raise BadInput(faults)

    async def send(self, request: Request) -> Reply:
        assert self._watch
        call = asyncio.create_task(self._outcome(Message(self._spec, request)))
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
            case CannotRun(faults):
                raise RunStopped(" ".join(map(str, faults)))
        raise CallError(
            "CALL_FAILED", msg("one worker after another was lost during this call. See their logs.")
        )

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
            with suppress(OSError):
                async with asyncio.timeout(_SECONDS_TO_CLOSE):
                    if self._client.status == "running":
                        await self._on_every_worker(Message(self._spec, is_last=True))
        await self._client.close()

    async def _outcome(self, message: Message) -> Outcome:
        for _ in range(_SUBMISSIONS):
            if outcome := await self._submitted(message):
                return outcome
        return None

    async def _submitted(self, message: Message) -> Outcome:
        """None if the call ended with its worker."""
        from distributed import KilledWorker

        if self._client.status != "running":
            raise RunStopped(self._no_scheduler)
        task = self._client.submit(self._entry, pickle.dumps(message), key=f"agent-{uuid.uuid4().hex}")
        try:
            return _unpacked(*await task)
        except KilledWorker:
            return None
        except (CancelledError, OSError):
            raise RunStopped(self._no_scheduler) from None
        finally:
            task.release()

    async def _on_every_worker(self, message: Message) -> dict[str, tuple[str, bytes | str]]:
        """A worker that is lost meanwhile is left out."""
        return dict(await self._client.run(self._entry, pickle.dumps(message), on_error="ignore"))

    async def _check_python(self, where: str) -> None:
        own, versions = "{}.{}".format(*sys.version_info), await self._client.get_versions()
        workers = {f"worker {address}": each for address, each in versions["workers"].items()}
        for name, each in {msg("the scheduler"): versions["scheduler"], **workers}.items():
            if not (python := each["packages"]["python"]).startswith(f"{own}."):
                raise BadInput.at(
                    where,
                    "{name} runs Python {python}. Start it with Python {own}, as here.",
                    name,
                    python,
                    own,
                )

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
        return msg("the cluster has no workers. Start some: dask worker {address}", self._address)

    @property
    def _no_scheduler(self) -> str:
        return msg("the scheduler at {address} was lost. Start it again.", self._address)


def _unpacked(worker: str, result: bytes | str) -> Outcome:
    if isinstance(result, str):
        advice = msg("Install prompt-harness[cluster] {own} there.", own_version())
        outcome: Outcome = CannotRun(
            (Fault(where="", message=msg("it cannot run the agent ({result}). {advice}", result, advice)),)
        )
    else:
        outcome = pickle.loads(result)
    if not isinstance(outcome, CannotRun):
        return outcome
    return CannotRun(tuple(Fault(where=f"worker {worker}", message=str(fault)) for fault in outcome.faults))
