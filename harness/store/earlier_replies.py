"""`reuse`: the replies that the workspace's other runs hold, found by the hash of their request.

The index only says where to look. Whatever is served has been read from its run, and checked there.
"""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from glob import glob
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.core.calls import Purpose, Reply
from harness.core.errors import Faults, HarnessError
from harness.core.strict_json import to_json
from harness.core.values import dig
from harness.models.providers import Endpoint, provider_of
from harness.plan.settings import Settings
from harness.store.database import FILE_NAME, FORMAT
from harness.store.redaction import redacted_keys
from harness.store.runs import REPORTS
from harness.store.store import Store

INDEX = REPORTS / ".replies.db"
_FOLDERS = ("*", "*/*", "*/*/*", f"{REPORTS}/*/*/*")
_MOST_OPEN = 16
_DAMAGE = (sqlite3.Error, OSError, HarnessError, ValueError, TypeError, OverflowError, RecursionError)
_LOW_HALF = 2**32 - 1

# A hash that names no model is half as long. Its agent can change unseen, or the first release stored it.
_ALL = """
SELECT group_concat({hash}, ''), group_concat(repeat << 32 | sequence) FROM journal
WHERE length({hash}) = 32 AND reply IS NOT NULL
"""
_ONE = """
SELECT id, purpose, reply FROM journal JOIN cases USING (position)
WHERE sequence = ? AND {hash} = ? AND repeat = ? AND variant = '' AND reply IS NOT NULL AND NOT is_reused
"""

_Offers = dict[tuple[str, Purpose], Reply]
"""By the id of the case that had the reply, and what for."""


class EarlierReplies:
    """For one run, which takes no reply twice, however many runs hold a copy of it."""

    def __init__(self, store: Store) -> None:
        self._own = _name_of(store)
        own = "SELECT json_extract(reply, '$.reused') AS origin FROM journal WHERE origin IS NOT NULL"
        self._taken = {origin for (origin,) in store.connection.execute(own)}
        self._times = Counter[tuple[str, int]]()
        self._left: dict[tuple[str, int], _Offers] = {}
        self._open: dict[int, _EarlierRun] = {}
        runs = sorted(_indexed(store.folder), key=lambda run: run.started, reverse=True)
        self._paths = [run.path for run in runs]
        self._ends = np.cumsum([len(run.entries) for run in runs])
        entries = np.concatenate([np.empty((0, 2), np.uint32), *(run.entries for run in runs)])
        self._sequences = entries[:, 1]
        # Each key with its place in one number, which sorts several times faster than `argsort` does.
        self._keys = entries[:, 0].astype(np.uint64) << np.uint64(32)
        self._keys |= np.arange(len(entries), dtype=np.uint64)
        self._keys.sort()

    def take(self, case_id: str, repeat: int, purpose: Purpose, request_hash: str) -> Reply | None:
        """From the latest run that has one to spare, and there from the same case and judge if it can be."""
        asked = request_hash, repeat
        if not (offers := self._left.pop(asked, None) or self._offers(*asked)):
            return None
        reply = offers.pop((case_id, purpose), None) or offers.popitem()[1]
        self._taken.add(reply.reused)
        self._times[asked] += 1
        if offers:
            self._left[asked] = offers
        return reply

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _offers(self, request_hash: str, repeat: int) -> _Offers:
        key = (int(request_hash[:8], 16) ^ int(request_hash[16:24], 16) ^ repeat) << 32
        start, end = self._keys.searchsorted(np.array([key, key | _LOW_HALF], np.uint64))
        places = (self._keys[start:end] & np.uint64(_LOW_HALF)).astype(np.intp)
        runs = self._ends.searchsorted(places, "right").tolist()
        for run, held in groupby(zip(runs, self._sequences[places].tolist(), strict=True), lambda x: x[0]):
            sequences = [sequence for _, sequence in held]
            if len(sequences) <= self._times[request_hash, repeat]:  # most likely, copies of those taken
                continue
            with suppress(*_DAMAGE):
                found = self._run(run).replies(sequences, request_hash, repeat)
                if offers := {place: reply for place, reply in found.items() if self._is_new(reply)}:
                    return offers
        return {}

    def _is_new(self, reply: Reply) -> bool:
        """A run that is resumed may meet its own replies, in a later run that reused them."""
        return reply.reused not in self._taken and not reply.reused.startswith(f"{self._own} ")

    def _run(self, place: int) -> "_EarlierRun":
        if place not in self._open:
            if len(self._open) == _MOST_OPEN:
                self.close()
            self._open[place] = _EarlierRun(self._paths[place])
        return self._open[place]


class _EarlierRun:
    """Opened read-only, and never waited for."""

    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", 0, uri=True)
        self.store, self.close = Store(path.parent, self._connection), self._connection.close

    def entries(self) -> NDArray[np.uint32]:
        """A key and a sequence number for each reply that may serve."""
        if self._connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise ValueError("a later version wrote it")
        self._connection.execute("PRAGMA cache_size = 16")  # each page is read once, and fresh memory is slow
        hashes, places = self._connection.execute(_ALL.format(hash=self._hash)).fetchone()
        words = np.frombuffer(bytes.fromhex(hashes or ""), ">u4").reshape(-1, 4)
        repeats, sequences = np.divmod(np.fromstring(places or "", np.int64, sep=","), 2**32)
        return np.column_stack([words[:, 0] ^ words[:, 2] ^ repeats, sequences]).astype(np.uint32)

    def replies(self, sequences: list[int], request_hash: str, repeat: int) -> _Offers:
        """Of a call that was made again, the last."""
        found, query = {}, _ONE.format(hash=self._hash)
        for sequence in sorted(sequences):
            for case_id, purpose, text in self._connection.execute(query, (sequence, request_hash, repeat)):
                origin = {"reused": f"{self._name} {sequence}"}
                found[case_id, purpose] = Reply.model_validate(origin | json.loads(text))
        return found

    @cached_property
    def _name(self) -> str:
        return _name_of(self.store)

    @cached_property
    def _hash(self) -> str:
        """As SQL."""
        model = "" if self.store.facts.plan else self._agent_of_release()
        return f"request_hash || iif(purpose = 'agent', '{model}', '')" if model else "request_hash"

    def _agent_of_release(self) -> str:
        """The first release hashed no model. Its plan tells which was the agent, if nothing was left open."""
        source = self.store.plan_source
        front = source.front_matter()
        agent, faults = dig(front.values, ("agent",)), Faults()
        connection = front.validated(Settings, faults).agent
        said = [dig(agent, (key,)) for key in ("base_url", "params", "headers")]
        may_have_changed = any("params" in key for key in source.overrides)  # as `resume --set` allows
        is_open = "$" in to_json(said) or any(redacted_keys(said)) or may_have_changed
        if is_open or faults.errors or not (connection.model and connection.base_url):
            return ""
        return Endpoint("agent", connection, provider_of(connection), connection.base_url, None).identity


def _name_of(store: Store) -> str:
    """Which a copy of its folder has too."""
    return store.facts.started.isoformat()


class _Indexed(NamedTuple):
    path: Path
    started: float
    entries: NDArray[np.uint32]


def _indexed(own: Path) -> Iterator[_Indexed]:
    """Every other run that can be read. The file spares reading those that have not changed."""
    known, fresh, seen = _read_index(), [], set()
    for name in sorted({name for folders in _FOLDERS for name in glob(f"{folders}/{FILE_NAME}")}):  # noqa: PTH207
        with suppress(*_DAMAGE):
            if not (path := Path(name)).is_file() or path.samefile(own / FILE_NAME):
                continue
            seen.add(stamp := _stamp(name))
            if stamp not in known:
                with closing(_EarlierRun(path)) as run:
                    known[stamp] = run.store.facts.started.timestamp(), run.entries().tobytes()
                fresh.append((stamp, *known[stamp]))
            started, entries = known[stamp]
            yield _Indexed(path, float(started), np.frombuffer(entries, np.uint32).reshape(-1, 2))
    with suppress(sqlite3.Error), closing(sqlite3.connect(INDEX, 0)) as index, index:
        index.execute("PRAGMA synchronous = OFF")
        index.execute("CREATE TABLE IF NOT EXISTS runs (stamp TEXT PRIMARY KEY, started REAL, entries BLOB)")
        index.executemany("DELETE FROM runs WHERE stamp = ?", ((stamp,) for stamp in known.keys() - seen))
        index.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", fresh)


def _read_index() -> dict[str, tuple[float, bytes]]:
    try:
        with closing(sqlite3.connect(INDEX, 0)) as index:
            return {stamp: (started, rest) for stamp, started, rest in index.execute("SELECT * FROM runs")}
    except (sqlite3.Error, ValueError):
        with suppress(OSError):
            INDEX.unlink()
        return {}


def _stamp(name: str) -> str:
    """A run that is going, or was killed, has its latest replies in the log."""
    files = map(os.stat, filter(os.path.exists, (name, f"{name}-wal")))
    return ascii([name, *((file.st_size, file.st_mtime_ns) for file in files)])
