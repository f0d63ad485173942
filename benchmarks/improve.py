"""How often `improve` claims a gain that is none: python -m benchmarks.improve [TRIES]

The agent is right seven times in ten whatever its prompt says, and the writer only changes a number.
"""

import itertools
import os
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import api
from tests.support.improving import PROMPT, block, models, noisy, ticket_plan
from tests.support.model_server import ModelServer
from tests.support.workspace import KEY, Workspace


def one_try(seed: int) -> dict[str, bool]:
    numbers = itertools.count()
    respond = models(noisy(seed), lambda _: block(f"{PROMPT} {next(numbers)}"))
    with TemporaryDirectory() as folder, chdir(folder), ModelServer(respond) as server:
        plan = ticket_plan(Workspace(Path(folder)), server)
        found = api.improve(plan, out="new.md", max_calls=600)
    return {"looked better at first": found.comparison is not None, "claimed a gain": found.improved}


def main(tries: int = 200) -> None:
    os.environ["TEST_KEY"] = KEY
    counts = Counter[str]()
    for seed in range(tries):
        counts.update({name: int(holds) for name, holds in one_try(seed).items()})
    for name, count in counts.items():
        print(f"{name}: {count} of {tries}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
