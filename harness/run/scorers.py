"""Makes the calls that Checks wait for, to the plan's functions and embedder. They only fill the journal."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from harness.agents.agent import hiding_secrets
from harness.agents.kinds.python import Pool
from harness.core.calls import CallError, Failure, Reply, ScorerCall, Service, before_each_try
from harness.core.case import Case
from harness.core.errors import BadInput, Faults, RunStopped
from harness.core.language import msg
from harness.core.result import Result
from harness.core.secrets import Secrets
from harness.core.strict_json import parse_json, to_json
from harness.core.text import digest, shown
from harness.models.embedded.source import cache_folder
from harness.plan.code import read_code
from harness.plan.load import load_plan, sound_plan
from harness.plan.plan import Plan
from harness.run.caller import Control, RowCaller
from harness.run.connect import check_model
from harness.run.runner import in_thread
from harness.run.session import Session
from harness.scoring.scorer import Scorer
from harness.store.database import journalling
from harness.store.experiments import experiment_of
from harness.store.results import result_of
from harness.store.store import Store
from harness.store.usage import spent

MOST_CALLS = 500
"""For one row. An answer of a thousand sentences must not cost a million."""
_MOST_PROCESSES = 16
_TOO_MANY = Failure(
    code="CALL_FAILED", message=msg("this row's Checks make more than {most_calls} such calls.", MOST_CALLS)
)


def may_run_functions(plan: Plan, store: Store) -> bool:
    """Those of a plan that the user has named: now, or when this very run began with this very file.

    A run's folder cannot vouch for itself, so that is noted outside of it.
    """
    if not (code := plan.source.code):
        return False
    with suppress(BadInput, OSError, ValueError):
        path = plan.path(code.file)
        note = (
            cache_folder() / "functions" / digest(ascii([store.folder.resolve(), path.resolve(), code.hash]))
        )
        if not plan.source.is_named:
            return note.exists() and read_code(code.file, path, "").hash == code.hash
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()
    return plan.source.is_named


def with_runnable_functions(stored: Plan, store: Store, named: Path, faults: Faults) -> Plan:
    """For `resume`. Where it was given a plan, today's functions score every row that they have not yet."""
    is_plan = named.is_file() and named.parent != store.folder
    has_other_file = stored.source.overrides.keys() & {"functions", "functions.path"}  # by --set or a matrix
    if is_plan and not has_other_file and (functions := (live := sound_plan(named, None)).settings.functions):
        keys = {"path": str(live.path(functions.path)), "timeout": functions.timeout}
        today = {"values": stored.source.values | {"functions": keys}, "code": None}
        return load_plan(stored.source.model_copy(update=today).as_named(), faults)
    if not may_run_functions(stored, store):
        plan = shown(stored.source.path)
        faults.warn(
            stored.front.where("functions"),
            "the functions are not called, as their file has changed or this run was not made here. To call "
            "them, name the plan: `harness resume {plan}` for its latest run, "
            "or `harness report {folder} --plan {plan}`.",
            plan,
            shown(experiment_of(store) or store.folder),
        )
    return stored


@dataclass(frozen=True)
class Scorers:
    services: dict[str, Service]

    async def complete(self, scorer: Scorer, case: Case, call: RowCaller) -> Result:
        """A Check stops at the first result that it lacks, so the row is scored until it lacks none."""
        result, tried = result_of(scorer, case, call.journal), set[ScorerCall]()
        counting = before_each_try.set(lambda: None)  # --max-calls is for the agent and the judges
        try:
            while due := {each for each in _wanted(result) - tried if each.scorer in self.services}:
                for request in sorted(due):
                    if len(tried) < MOST_CALLS:
                        await call(request.purpose, self.services[request.scorer], request)
                    else:
                        call.keep(request.purpose, _TOO_MANY, "", [])
                    tried.add(request)
                result = result_of(scorer, case, call.journal)
        finally:
            before_each_try.reset(counting)
        return result


def _wanted(result: Result) -> set[ScorerCall]:
    return {grade.wanted for grade in result.grades.values() if grade.wanted}


async def open_scorers(plan: Plan, store: Store, stack: AsyncExitStack, secrets: Secrets) -> Scorers:
    """Raises BadInput, before any call."""
    services = {}
    if plan.calls_functions and may_run_functions(plan, store):
        services["function"] = await _open_functions(plan, stack, secrets)
    if plan.calls_embedder:
        from harness.models.embedder import open_embedder

        services["embedder"] = await open_embedder(plan.config("embedder"), stack, secrets)
    return Scorers(services)


async def _open_functions(plan: Plan, stack: AsyncExitStack, secrets: Secrets) -> Service:
    code, settings, room = plan.source.code, plan.settings.functions, asyncio.Semaphore(_MOST_PROCESSES)
    assert code and settings
    pool = Pool(plan.path(code.file), plan.source.path.parent, settings.timeout, code_hash=code.hash)
    send = await stack.enter_async_context(pool.opened(plan.front.where("functions")))

    async def call(request: ScorerCall) -> Reply:
        try:
            async with room:
                reply = await send(request)
            return Reply(text=to_json(parse_json(reply.text)[0]), seconds=reply.seconds)
        except ValueError:
            raise CallError("CALL_FAILED", msg("it returned NaN or infinity, or too much to keep.")) from None
        except CallError as error:
            if error.failure.code != "TIMEOUT":
                raise
            message = msg(
                "it was stopped after {timeout:g} s. If it needs longer, raise functions.timeout.",
                settings.timeout,
            )
            raise CallError("TIMEOUT", message) from None

    return Service("functions", hiding_secrets(call, secrets), retries=0)


def compute_missing(store: Store, own: Plan, under: Plan) -> None:
    """What the stored rows lack to be scored `under` a plan that the user has named."""
    scorer, faults, secrets = Scorer(under, own), Faults(), Secrets()
    control = Control(under.settings.budget, spent(store))
    session = Session({}, store, control, secrets, under.settings.concurrency, "")
    repeats = range(own.settings.repeats)
    rows = ((each.case, session.caller("", each.position, n)) for each in store.cases() for n in repeats)
    lacking = ((case, call) for case, call in rows if _wanted(result_of(scorer, case, call.journal)))
    if not (first := next(lacking, None)):
        return
    check_model(under, "embedder", faults, for_run=True)
    faults.raise_errors()

    async def work() -> None:
        async with AsyncExitStack() as stack:
            scorers = await open_scorers(under, store, stack, secrets)
            control.has_begun = True
            await session.each(chain([first], lacking), lambda row: scorers.complete(scorer, *row))

    with journalling(store.connection):
        in_thread(work, control)
    if control.reason:
        raise RunStopped(msg("stopped early: {cause}", control.reason))
