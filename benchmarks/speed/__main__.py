"""Times whole processes against one loopback server: python -m benchmarks.speed --help. Linux only."""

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
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import urlopen

from benchmarks.speed.job import write_job

HERE = Path(__file__).parent
HARNESS = str(Path(sys.executable).with_name("harness"))
PEER = ("pydantic-evals==2.82.0", "pydantic-ai-slim[openai]==2.82.0", "openpyxl")
IN_FLIGHT = 64
PROVIDERS = {"chat": "compatible", "responses": "openai", "messages": "anthropic"}


class Timing(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float

    def __str__(self):
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU {self.peak_mb:5.0f} MB"


def timed(command, folder, variables=()):
    """The process's timing, and what it printed."""
    # With this PYTHONPATH, another installation's command would run this one's code.
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "ANTHROPIC_", "PYTHONPATH"))}
    environment = kept | dict(variables)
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


def run_job(command, folder, root, rows, variables=()):
    timing, printed = timed(command, folder, variables)
    counts = json.load(urlopen(f"{root}/counts"))
    assert counts["calls"] == 2 * rows and counts["most_in_flight"] <= IN_FLIGHT, counts
    return timing, json.loads(printed)


def harness(command, options, folder, root, rows):
    variables = {"OPENAI_BASE_URL": f"{root}/v1", "ANTHROPIC_BASE_URL": root}
    variables |= {"OPENAI_API_KEY": "dummy-key", "ANTHROPIC_API_KEY": "dummy-key"}
    if options.with_sdk:
        variables |= dict.fromkeys(("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"), "X-Team: benchmark")
    if command == HARNESS:
        variables["PYTHONPATH"] = str(HERE.parents[1])
    arguments = [command, "run", "plan.md", "--json", f"--concurrency={IN_FLIGHT}"]
    timing, summary = run_job(arguments, folder, root, rows, variables)
    return timing, [metric["value"] for metric in summary["metrics"][2:5]]


def peer(python, folder, root, rows):
    return run_job([python, HERE / "peer.py", f"{root}/v1", str(IN_FLIGHT)], folder, root, rows)


def install_peer(folder):
    python = folder / "peer/bin/python"
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder / "peer"], check=True)
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *PEER], check=True
    )
    return python


def job_arguments(folder, root, options):
    return folder, PROVIDERS[options.wire], f"{root}/v1" if options.wire == "chat" else None


def side_by_side(folder, options):
    """The contenders take turns within each round, so that a change in the machine's load falls on all."""
    contenders = {"prompt-harness": partial(harness, HARNESS, options)}
    if options.against:
        contenders[options.against] = partial(harness, str(Path(options.against).absolute()), options)
    if options.wire == "chat" and not options.no_peer:
        contenders["pydantic-evals"] = partial(peer, install_peer(folder))
    timings = {name: [] for name in contenders}
    with serving(options.seconds) as root:
        write_job(*job_arguments(folder, root, options), options.rows)
        for _ in range(options.rounds):
            ran = {name: run(folder, root, options.rows) for name, run in contenders.items()}
            for name, (timing, figures) in ran.items():
                assert all(map(math.isclose, figures, ran["prompt-harness"][1])), ran
                timings[name].append(timing)
    limit = math.ceil(options.rows / IN_FLIGHT) * 2 * options.seconds
    for name, each in timings.items():
        walls = ", ".join(f"{timing.wall:.2f}" for timing in each)
        print(f"{name}: {middle(each)}, {middle(each).wall / limit:.2f} times {limit:.1f} s (walls {walls})")
    ours = middle(timings.pop("prompt-harness"))
    for name, each in timings.items():
        print(f"CPU, ours over that of {name}: {ours.cpu / middle(each).cpu:.3f}")
    print(f"harness --help: {middle(timed([HARNESS, '--help'], folder)[0] for _ in range(5))}")


def at_scale(folder, options):
    with serving(0) as root:
        for rows in (2_000, 20_000, 100_000):
            # In another process, as a child starts with its parent's peak memory.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write_job, *job_arguments(folder, root, options), rows).result()
            print(f"{rows:7,} rows: {harness(HARNESS, options, folder, root, rows)[0]}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wire", choices=PROVIDERS, default="chat", help="the peer runs on chat alone")
    parser.add_argument("--with-sdk", action="store_true", help="set a variable that only the SDK reads")
    parser.add_argument("--against", metavar="HARNESS", help="another installation's command, to time too")
    parser.add_argument("--no-peer", action="store_true", help="leave out pydantic-evals")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=0.2, help="that each call takes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", action="store_true", help="up to 100,000 rows, with no delay and no peer")
    options = parser.parse_args()
    compileall.compile_dir(HERE.parents[1] / "harness", quiet=1)  # as an installed package is
    with tempfile.TemporaryDirectory() as temporary:
        (at_scale if options.scale else side_by_side)(Path(temporary), options)
