"""What finding replies among 200 earlier runs costs: python -m benchmarks.reuse [CASES…]

The runs are made up: three replies a case, and each tenth run has the same requests. They are hard links to
ten files, so they are read from memory, as a workspace's recent runs are.
"""

import os
import sys
import tempfile
import time
from contextlib import chdir, closing
from datetime import datetime
from pathlib import Path

from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.text import digest
from harness.store.earlier_replies import EarlierReplies
from harness.store.journal import Entry, Place
from harness.store.store import RunFacts, Store

RUNS, KINDS = 200, 10
PURPOSES = ("tool_turn", "agent", "verdict")


def request_hash(kind, case, purpose):
    return digest(f"{case} {purpose}") + digest(f"model {kind}")


def made_up(folder, kind, cases):
    with Store.of_calls(folder / "run.db") as store:
        store.connection.execute("BEGIN")
        about = {"harness_version": "", "plan": "plan.md", "dataset": "", "dataset_hash": "", "cases": cases}
        store.keep_facts(RunFacts(started=datetime.now().astimezone(), **about))
        for case in range(1, cases + 1):
            store.add_case(Case(id=str(case)))
            for purpose in PURPOSES:
                said = (("user", "question " * 40),), Reply(text="answer " * 30)
                store.append(Place(case, 0), Entry(purpose, 0, 0, request_hash(kind, case, purpose), *said))
        store.connection.execute("COMMIT")


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def found(earlier, kind, cases):
    asked = ((case, purpose) for case in range(1, cases + 1) for purpose in PURPOSES)
    return sum(bool(earlier.take(str(c), 0, purpose, request_hash(kind, c, purpose))) for c, purpose in asked)


def measure(cases):
    for number in range(RUNS):
        folder = Path(f"reports/plan/{number}")
        if number < KINDS:
            made_up(folder, number, cases)
        else:
            folder.mkdir()
            os.link(f"reports/plan/{number % KINDS}/run.db", folder / "run.db")
    made_up(Path("new"), KINDS, 0)
    with Store.open(Path("new")) as store:
        _, first = timed(EarlierReplies, store)
        earlier, later = timed(EarlierReplies, store)
        with closing(earlier):
            (hits, hit), (none, miss) = timed(found, earlier, 0, cases), timed(found, earlier, KINDS, cases)
    calls = cases * len(PURPOSES)
    assert (hits, none) == (calls, 0)
    print(
        f"{RUNS} runs of {cases:,} cases: {first:.2f} s of CPU without the index, {later:.2f} s with it. "
        f"A reply takes {hit / calls * 1000:.3f} ms to fetch, and {miss / calls * 1000:.3f} ms to miss."
    )


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (500, 5000)):
        with tempfile.TemporaryDirectory() as workspace, chdir(workspace):
            measure(size)
