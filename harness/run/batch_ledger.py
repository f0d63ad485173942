"""The batches that may be with a provider, and the requests that are waiting to go in one."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from harness.core.calls import Failure, Purpose, Reply
from harness.core.errors import BadInput, Faults, suggestion
from harness.core.language import msg
from harness.core.strict_json import to_json
from harness.core.text import digest, well_formed
from harness.models.settings import Connection
from harness.models.wires import Form
from harness.plan.plan import Plan, Role
from harness.store.database import FILE_NAME, explained
from harness.store.journal import Entry, Place
from harness.store.store import Store

_ITEM = "position, repeat, purpose, step, request_hash, sent, form"
_BATCH = "name, role, asked, requests, bytes, forecast, intended, after_id, after_created, id"
# The spool is temporary: SQLite keeps it in a file that goes with the process, however that ends.
_TABLES = f"""
CREATE TABLE IF NOT EXISTS batches ({_BATCH}, PRIMARY KEY (name));
CREATE TABLE IF NOT EXISTS batch_items (custom_id TEXT PRIMARY KEY, batch, {_ITEM});
CREATE INDEX IF NOT EXISTS batch_items_by_batch ON batch_items (batch);
CREATE TEMP TABLE IF NOT EXISTS spool (number INTEGER PRIMARY KEY, role, tokens, {_ITEM}, body BLOB);
"""
_OF_CHUNK = "FROM spool WHERE role = ? AND number <= ?"
_LINE_BYTES = 128
"""More than either provider wraps a body in."""


class Item(NamedTuple):
    """A call that a row waits for."""

    place: Place
    purpose: Purpose
    step: int
    request_hash: str
    sent: tuple[tuple[str, str], ...]
    form: Form | None
    """None where no schema is asked for."""


class Chunk(NamedTuple):
    """A role's first requests in the spool."""

    role: Role
    last: int
    requests: int
    bytes: int
    tokens: int


class Batch(NamedTuple):
    name: str
    role: Role
    asked: str
    """A hash of the model and its parameters."""
    requests: int
    bytes: int
    forecast: float
    intended: float = 0
    after_id: str = ""
    after_created: float = 0
    """With `after_id`, the provider's newest batch before this one."""
    id: str | None = None
    """None until the provider is known to have it."""


def open_batches(store: Store) -> list[Batch]:
    if not store.connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'batches'").fetchone():
        return []
    return [Batch(*row) for row in store.connection.execute(f"SELECT {_BATCH} FROM batches ORDER BY rowid")]


class Ledger:
    """A request is in `batch_items` from just before it is sent until its outcome is journalled."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.connection
        with _writing():
            self._database.executescript(_TABLES)

    def spool(self, role: Role, item: Item, tokens: int, body: bytes) -> None:
        sent = well_formed(to_json(item.sent))
        call = (*item.place[:2], item.purpose, item.step, item.request_hash, sent, item.form)
        with _writing():
            self._database.execute(
                "INSERT INTO spool VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (role, tokens, *call, body)
            )

    def chunk(self, role: Role, most_requests: int, most_bytes: int) -> Chunk | None:
        """It holds one request at least, however large."""
        last = requests = size = tokens = 0
        query = "SELECT number, length(body) + ?, tokens FROM spool WHERE role = ? ORDER BY number LIMIT ?"
        for number, length, more in self._database.execute(query, (_LINE_BYTES, role, most_requests)):
            if requests and size + length > most_bytes:
                break
            last, requests, size, tokens = number, requests + 1, size + length, tokens + more
        return Chunk(role, last, requests, size, tokens) if requests else None

    def bodies(self, chunk: Chunk, name: str) -> Iterator[tuple[str, bytes]]:
        """With their custom ids."""
        return self._database.execute(f"SELECT ? || '-' || number, body {_OF_CHUNK}", (name, *chunk[:2]))

    def first_item(self, chunk: Chunk) -> Item:
        return _item(self._database.execute(f"SELECT {_ITEM} {_OF_CHUNK}", chunk[:2]).fetchone())

    def unspool(self, chunk: Chunk | None = None) -> None:
        """By default, everything."""
        with _writing():
            if chunk:
                self._database.execute(f"DELETE {_OF_CHUNK}", chunk[:2])
            else:
                self._database.execute("DELETE FROM spool")

    def intend(self, batch: Batch, chunk: Chunk) -> Batch:
        """On the disk itself when this returns: a power cut must not forget what is about to be paid for."""
        batch = batch._replace(intended=time.time())
        (usual,) = self._database.execute("PRAGMA synchronous").fetchone()
        self._database.execute("PRAGMA synchronous = FULL")
        with self._at_once():
            self._database.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", batch)
            self._database.execute(
                f"INSERT INTO batch_items SELECT ? || '-' || number, ?, {_ITEM} {_OF_CHUNK}",
                (batch.name, batch.name, *chunk[:2]),
            )
        self._database.execute(f"PRAGMA synchronous = {usual}")
        return batch

    def confirm(self, batch: Batch, batch_id: str) -> None:
        with _writing():
            self._database.execute("UPDATE batches SET id = ? WHERE name = ?", (batch_id, batch.name))

    def close(self, batch: Batch) -> None:
        with self._at_once():
            self._database.execute("DELETE FROM batch_items WHERE batch = ?", (batch.name,))
            self._database.execute("DELETE FROM batches WHERE name = ?", (batch.name,))

    def item(self, custom_id: str) -> Item | None:
        """None once it is settled."""
        query = f"SELECT {_ITEM} FROM batch_items WHERE custom_id = ?"
        row = self._database.execute(query, (custom_id,)).fetchone()
        return _item(row) if row else None

    def unsettled(self, batch: Batch) -> list[str]:
        query = "SELECT custom_id FROM batch_items WHERE batch = ?"
        return [custom_id for (custom_id,) in self._database.execute(query, (batch.name,))]

    def settle(self, custom_id: str | None, item: Item, outcome: Reply | Failure | None) -> None:
        """Without an outcome, its row will ask again."""
        with self._at_once():
            self._database.execute("DELETE FROM batch_items WHERE custom_id = ?", (custom_id,))
            if outcome:
                attempt = self._store.journal(*item.place).attempts(item.purpose, item.step)
                entry = Entry(item.purpose, item.step, attempt, item.request_hash, item.sent, outcome)
                self._store.append(item.place, entry)

    @contextmanager
    def _at_once(self) -> Iterator[None]:
        with _writing(), self._database:
            self._database.execute("BEGIN")
            yield


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise explained(error, Path(FILE_NAME)) from None


def _item(row: tuple[Any, ...]) -> Item:
    position, repeat, purpose, step, request_hash, sent, form = row
    said = tuple((role, text) for role, text in json.loads(sent))
    return Item(Place(position, repeat), purpose, step, request_hash, said, form)


ABANDON = "abandon_batch"


def model_hash(connection: Connection) -> str:
    return digest(well_formed(to_json([connection.model, connection.params])))


def how_to_abandon(batch: Batch) -> str:
    return msg(
        "To send its requests again, and perhaps pay twice, resume with --set {abandon}={batch}",
        ABANDON,
        _label(batch),
    )


def _label(batch: Batch) -> str:
    return batch.id or batch.name


def take_up_batches(store: Store, plan: Plan, abandoned: object, faults: Faults) -> None:
    """Raises BadInput, with any faults found so far, before it changes anything."""
    batches = {_label(batch): batch for batch in open_batches(store)}
    if abandoned is not None and str(abandoned) not in batches:
        problem = msg(
            'this run waits for no batch "{abandoned}".{advice}',
            abandoned,
            suggestion(str(abandoned), batches),
        )
        raise BadInput.at(f"--set {ABANDON}", problem)
    dropped = batches.pop(str(abandoned), None)
    for label, batch in batches.items():
        if batch.asked != model_hash(plan.connection(batch.role)):
            faults.error(
                plan.front.where(batch.role, "model"),
                "{label} was sent with another {role}.model or {role}.params, "
                "and this would mix two versions in one run. Put them back. {advice}",
                label,
                batch.role,
                how_to_abandon(batch),
            )
    faults.raise_errors()
    if dropped:
        Ledger(store).close(dropped)
