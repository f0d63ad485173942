"""How often a search claims a gain that is none: python -m benchmarks.improve [improve|tune] [TRIES]

The writer only changes a number. Whatever their prompts say, the agent is right seven times in ten,
and the judge gives people's level half of the time and else any.
"""

import itertools
import os
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import api
from tests.support import improving, tuning
from tests.support.model_server import ModelServer
from tests.support.workspace import KEY, Workspace


def idle(prompt):
    numbers = itertools.count()
    return lambda _: improving.block(f"{prompt} {next(numbers)}")


def improve(space, seed):
    with ModelServer(improving.models(improving.noisy(seed), idle(improving.PROMPT))) as server:
        return api.improve(improving.ticket_plan(space, server), out="new.md", max_calls=600)


def tune(space, seed):
    with ModelServer(tuning.models(tuning.erratic(seed), idle(tuning.RUBRIC))) as server:
        tuning.labelled_run(space, server)
        return api.calibrate("run", labels="labels.csv", tune=True, out="new.md", max_calls=120)


def main(command="improve", tries=200):
    os.environ["TEST_KEY"] = KEY
    counts = Counter()
    for seed in range(int(tries)):
        with TemporaryDirectory() as folder, chdir(folder):
            found = {"improve": improve, "tune": tune}[command](Workspace(Path(folder)), seed)
        counts["looked better at first"] += found.comparison is not None
        counts["claimed a gain"] += found.improved
    for name, count in counts.items():
        print(f"{name}: {count} of {tries}")


if __name__ == "__main__":
    main(*sys.argv[1:])
