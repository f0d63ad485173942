"""How well a run keeps to a server's rate limit: python -m benchmarks.pacing [second | minute]

The real command, against a loopback model that takes 200 ms a call.
"""

import json
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.support.model_server import ModelServer, Say, error
from tests.support.workspace import Workspace

A_SECOND = 30
TOKENS_A_CALL = 500
LATENCY = 0.2
A_MINUTE, ROWS_BY_THE_MINUTE = 60, 150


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
    """Counts the calls of the last so many seconds."""

    def __init__(self, calls=A_SECOND, seconds=1, *, counts_refused=False):
        self._counted = deque([-float("inf")] * calls, maxlen=calls)
        self._seconds, self._counts_refused = seconds, counts_refused

    def admits(self, now):
        has_room = now - self._counted[0] >= self._seconds
        if has_room or self._counts_refused:
            self._counted.append(now)
        return has_room


class FixedWindow:
    """Counts the calls of each minute, from the first call."""

    def __init__(self):
        self._start, self._counted = None, Counter()

    def admits(self, now):
        self._start = self._start or now
        minute = (now - self._start) // 60
        self._counted[minute] += 1
        return self._counted[minute] <= A_MINUTE


BY_THE_MINUTE = {
    "fixed window": FixedWindow,
    "sliding window": partial(SlidingWindow, A_MINUTE, 60),
    "sliding window that counts refused calls": partial(SlidingWindow, A_MINUTE, 60, counts_refused=True),
}


def measure(limit, headers, keys, rows, concurrency=64):
    """When each call was taken, how many were refused, and how many rows were lost."""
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
        out, _ = space.start("run", space.plan(agent=agent, concurrency=concurrency), "--json").communicate()
    return taken, len(server.requests) - len(taken), rows - json.loads(out)["rows"]["passed"]


def by_the_second(seconds=20):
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
            taken, refused, lost = measure(limit(), headers, keys, seconds * A_SECOND)
            # A second's calls are left out at each end: a server may let them through at once.
            share = (len(taken) - 2 * A_SECOND) / (taken[-A_SECOND] - taken[A_SECOND]) / A_SECOND
            print(f"| {name} | {given} | {share:.0%} | {refused} | {lost} |", flush=True)


def by_the_minute():
    """The runs wait nearly all the time, so they go side by side."""
    least = (ROWS_BY_THE_MINUTE - 1) // A_MINUTE * 60 + LATENCY

    def line(name, concurrency):
        taken, refused, lost = measure(BY_THE_MINUTE[name](), {}, {}, ROWS_BY_THE_MINUTE, concurrency)
        seconds = taken[-1] + LATENCY - taken[0]
        return f"| {name} | {concurrency} | {seconds:.0f} | {seconds / least:.2f} | {refused} | {lost} |"

    print("| Server | In flight | Seconds | Times the least | 429s | Rows lost |\n|---|---|---|---|---|---|")
    settings = [(name, concurrency) for name in BY_THE_MINUTE for concurrency in (8, 64)]
    with ThreadPoolExecutor(len(settings)) as pool:
        print(*pool.map(line, *zip(*settings, strict=True)), sep="\n", flush=True)


if __name__ == "__main__":
    for unit in sys.argv[1:] or ("second", "minute"):
        {"second": by_the_second, "minute": by_the_minute}[unit]()
