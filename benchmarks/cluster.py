"""The rate at which a cluster's coordinator becomes the limit: python -m benchmarks.cluster [ROWS]

The real command, two workers and a loopback model that answers at once. Coordinator and scheduler each use
one core, so the CPU that a call costs them bounds the rate, however many workers there are.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.cluster import Cluster
from tests.support.model_server import ModelServer
from tests.support.workspace import Workspace

WARM_UP = 200


def main(rows=2000):
    count, watched, readings = itertools.count(1), {}, []

    def respond(seen):
        if next(count) in (WARM_UP, WARM_UP + rows):
            readings.append({name: sum(map(cpu_seconds, group)) for name, group in watched.items()})
            readings[-1]["wall"] = time.monotonic()
        return "{}"

    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(Path(folder)) as cluster,
        ModelServer(respond) as server,
    ):
        workers = cluster.add_workers(2, threads=32)
        space = Workspace(Path(folder))
        space.cases([{"n": n} for n in range(rows + 2 * WARM_UP)])
        plan = space.plan(agent={"model": "compatible/m", "base_url": server.url_for("compatible")})
        run = space.start("run", plan, "--cluster", cluster.address, "--concurrency", 64)
        watched.update(coordinator=[run], scheduler=[cluster.scheduler], worker=workers)
        _, said = run.communicate()
        assert run.returncode == 0, said
    first, last = readings
    print("| Process | CPU a call, ms | Calls a second on a core of its own |\n|---|---|---|")
    for name in watched:
        each = (last[name] - first[name]) / rows
        print(f"| {name} | {each * 1000:.1f} | {1 / each:.0f} |")
    print(f"\nAll on this machine: {rows / (last['wall'] - first['wall']):.0f} calls a second.")


def cpu_seconds(process):
    times = psutil.Process(process.pid).cpu_times()
    return times.user + times.system


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
