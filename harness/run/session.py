"""Runs a job in a thread and loop of its own, so that it works inside a notebook's loop and hears Ctrl-C."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from harness.core.errors import RunStopped
from harness.core.run_facts import RunFacts
from harness.run.control import GRACE_SECONDS, Control
from harness.run.job import Job
from harness.run.runner import fill
from harness.store.database import journalling
from harness.store.usage import spent

INTERRUPTED = "it was interrupted."
_UNENDED = "its process ended before it did."
_SECONDS_TO_CLOSE = 5


def execute(job: Job) -> RunFacts:
    """The facts as they now stand, which a full disk may have kept out of the store."""
    store, started = job.store, time.monotonic()
    facts = store.facts
    control = Control(job.plan.settings.budget, spent(store) + job.spent_elsewhere)
    with journalling(store.connection):
        store.keep_facts(facts.model_copy(update={"stopped": _UNENDED}))
        if job.roles:
            in_thread(lambda: fill(job, control), control)
        seconds = round(facts.seconds + time.monotonic() - started, 3)
        facts = facts.model_copy(update={"stopped": control.reason, "seconds": seconds})
        with suppress(RunStopped):
            store.keep_facts(facts)
    return facts


def in_thread(begin: Callable[[], Coroutine[Any, Any, None]], control: Control) -> None:
    """Where the work stops early, `control` has the reason."""
    loop = asyncio.new_event_loop()
    done: Future[None] = Future()

    def work() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            try:
                done.set_result(runner.run(control.oversee(begin())))
            except BaseException as error:
                done.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], name="harness-run", daemon=True).start()
    grace, deadline = GRACE_SECONDS, float("inf")
    while not done.done() and time.monotonic() < deadline:
        try:
            wait([done], timeout=0.2)  # Windows delivers Ctrl-C only between waits
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(control.stop, INTERRUPTED, grace)
            deadline = time.monotonic() + (grace + _SECONDS_TO_CLOSE if control.has_begun else 0.5)
            grace = 0
    if done.done():
        done.result()
    else:
        control.reason = control.reason or INTERRUPTED
