"""The share of a server's rate limit that a run holds: python -m benchmarks.pacing [SECONDS]

The real command, with 64 rows in flight, against a loopback model that takes 200 ms a call.
"""

import json
import sys
import tempfile
import threading
import time
from collections import deque
from pathlib import Path

from tests.support.model_server import ModelServer, Say, error
from tests.support.workspace import Workspace

A_SECOND = 30
TOKENS_A_CALL = 500
LATENCY = 0.2


class Bucket:
    """Fills evenly, and holds one second's calls."""

    def __init__(self):
        self._left, self._at = A_SECOND, time.monotonic()

    def admits(self, now):
        self._left, self._at = min(A_SECOND, self._left + (now - self._at) * A_SECOND), now
        if self._left < 1:
            return False
        self._left -= 1
        return True


class SlidingWindow:
    """Counts the calls of the last second."""

    def __init__(self):
        self._taken = deque([-1.0] * A_SECOND, maxlen=A_SECOND)

    def admits(self, now):
        if now - self._taken[0] < 1:
            return False
        self._taken.append(now)
        return True


def measure(limit, headers, keys, rows):
    lock, taken = threading.Lock(), []

    def respond(seen):
        with lock:
            if not limit.admits(now := time.monotonic()):
                return error(429, "Rate limit reached.", headers)
            taken.append(now)
        time.sleep(LATENCY)
        return Say("{}", input_tokens=TOKENS_A_CALL - 20, output_tokens=20)

    with tempfile.TemporaryDirectory() as folder, ModelServer(respond) as server:
        space = Workspace(Path(folder))
        space.cases([{"n": n} for n in range(rows)])
        agent = {"model": "compatible/m", "base_url": server.url_for("compatible"), **keys}
        out, _ = space.start("run", space.plan(agent=agent, concurrency=64), "--json").communicate()
    # A second's calls are left out at each end: a server may let them through at once.
    share = (len(taken) - 2 * A_SECOND) / (taken[-A_SECOND] - taken[A_SECOND]) / A_SECOND
    return share, len(server.requests) - len(taken), rows - json.loads(out)["rows"]["passed"]


def main(seconds=20):
    rpm = 60 * A_SECOND
    settings = [
        ("`rpm`", {}, {"rpm": rpm}),
        ("`tpm`", {}, {"tpm": rpm * TOKENS_A_CALL}),
        ("neither", {}, {}),
        ("neither; `Retry-After: 1`", {"retry-after": "1"}, {}),
    ]
    print("| Server | The plan gives | Share of the limit | 429s | Rows lost |\n|---|---|---|---|---|")
    for name, limit in (("token bucket", Bucket), ("sliding window", SlidingWindow)):
        for given, headers, keys in settings:
            share, refused, lost = measure(limit(), headers, keys, seconds * A_SECOND)
            print(f"| {name} | {given} | {share:.0%} | {refused} | {lost} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
