"""Times whole processes against one loopback server: python -m benchmarks.speed [--scale]. Linux only."""

import argparse
import compileall
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import urlopen

from benchmarks.speed.job import write_job

HERE = Path(__file__).parent
HARNESS = str(Path(sys.executable).with_name("harness"))
PEER = ("pydantic-evals==2.82.0", "pydantic-ai-slim[openai]==2.82.0", "openpyxl")
ROWS, SECONDS_A_CALL, IN_FLIGHT = 1000, 0.2, 64


class Timing(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float

    def __str__(self):
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU {self.peak_mb:5.0f} MB"


def timed(command, folder):
    """The process's timing, and what it printed."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "ANTHROPIC_"))}
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Timing(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    ), printed


def middle(timings):
    return Timing(*map(median, zip(*timings, strict=True)))


@contextmanager
def serving(seconds):
    with subprocess.Popen(
        [sys.executable, HERE / "server.py", str(seconds)], stdout=subprocess.PIPE
    ) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def run_job(command, folder, root, rows):
    timing, printed = timed(command, folder)
    counts = json.load(urlopen(f"{root}/counts"))
    assert counts["calls"] == 2 * rows and counts["most_in_flight"] <= IN_FLIGHT, counts
    return timing, json.loads(printed)


def ours(folder, root, rows):
    timing, summary = run_job(
        [HARNESS, "run", "plan.md", "--json", f"--concurrency={IN_FLIGHT}"], folder, root, rows
    )
    return timing, [metric["value"] for metric in summary["metrics"][2:5]]


def beside_the_peer(folder, rounds):
    python = folder / "peer/bin/python"
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder / "peer"], check=True)
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *PEER], check=True
    )
    timings = {"prompt-harness": [], "pydantic-evals": []}
    with serving(SECONDS_A_CALL) as root:
        write_job(folder, f"{root}/v1", ROWS)
        for _ in range(rounds):
            timing, figures = ours(folder, root, ROWS)
            peer, theirs = run_job(
                [python, HERE / "peer.py", f"{root}/v1", str(IN_FLIGHT)], folder, root, ROWS
            )
            assert all(map(math.isclose, figures, theirs)), (figures, theirs)
            timings["prompt-harness"].append(timing)
            timings["pydantic-evals"].append(peer)
    limit = math.ceil(ROWS / IN_FLIGHT) * 2 * SECONDS_A_CALL
    for name, each in timings.items():
        walls = ", ".join(f"{timing.wall:.2f}" for timing in each)
        print(f"{name}: {middle(each)}, {middle(each).wall / limit:.2f} times {limit:.1f} s (walls {walls})")
    our_cpu, their_cpu = (middle(each).cpu for each in timings.values())
    print(f"CPU, ours over theirs: {our_cpu / their_cpu:.3f}")
    for name, command in {
        "harness --help": [HARNESS, "--help"],
        "import openai": [sys.executable, "-c", "import openai"],
    }.items():
        print(f"{name}: {middle(timed(command, folder)[0] for _ in range(5))}")


def at_scale(folder):
    with serving(0) as root:
        for rows in (2_000, 20_000, 100_000):
            # In another process, as a child starts with its parent's peak memory.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write_job, folder, f"{root}/v1", rows).result()
            print(f"{rows:7,} rows: {ours(folder, root, rows)[0]}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", action="store_true", help="up to 100,000 rows, with no delay and no peer")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    compileall.compile_dir(HERE.parents[1] / "harness", quiet=1)  # as an installed package is
    with tempfile.TemporaryDirectory() as temporary:
        at_scale(Path(temporary)) if arguments.scale else beside_the_peer(Path(temporary), arguments.rounds)
