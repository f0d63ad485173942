"""A run's source of truth: its plan, its cases and the journal of its calls."""

import json
import sqlite3
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from harness.core.calls import Adaptation, Failure, Reply
from harness.core.case import Case
from harness.core.errors import HarnessError
from harness.core.language import msg
from harness.core.strict_json import to_json
from harness.core.text import well_formed
from harness.plan.source import PlanSource
from harness.store import database
from harness.store.git import GitState
from harness.store.journal import Entry, Place, RowJournal
from harness.store.redaction import without_secrets


class RoleUsage(BaseModel, frozen=True):
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """USD. None unless every call's price is known."""
    cache_saving: float | None = None
    """USD that the prompt cache saved, net of its writes, so it may be below 0. None if it is not known."""
    adaptations: tuple[Adaptation | str, ...] = ()
    """What the server could not do: an Adaptation, or "no_tools"."""
    cut_off: int = 0
    """Replies that stopped at the token cap."""
    reused: int = 0
    """Further calls, which earlier runs answered."""
    reused_cost: float | None = None


class AgentRecord(BaseModel, frozen=True):
    """Who answered, wherever it was reached and with whatever key."""

    kind: str
    name: str
    prompt_hash: str | None
    keys: dict[str, str]
    """A hash of each key that shapes its answers."""

    def differs_from(self, other: "AgentRecord") -> tuple[str, ...]:
        keys = self.keys | other.keys
        return tuple(key for key in keys if self.keys.get(key) != other.keys.get(key))


class EarlyStop(BaseModel, frozen=True):
    """Why `--stop-early` left rows out."""

    metric: str
    behind: str | None
    """The variant or baseline that was shown to be better. None for the run that was left."""
    cases: int
    """That the test had seen by then."""
    p: float
    rows_left_out: int
    last_draw: str
    """The cases up to this one are a random sample. Any others ran as they are critical."""
    baseline_started: datetime | None = None
    """It tells the baseline, wherever its folder is moved."""


class RunFacts(BaseModel, frozen=True):
    started: datetime
    seconds: float = 0
    """Spent running, over all resumes."""
    harness_version: str
    plan: str | None = None
    """Its path in the workspace. The first release stored none."""
    dataset: str
    dataset_hash: str
    cases: int
    retired: int = 0
    """Further cases, which their tag keeps from being run."""
    limit: int | None = None
    tags: tuple[str, ...] = ()
    failed_in: str | None = None
    """With `tags`, what the cases were chosen by."""
    git: GitState | None = None
    is_debug: bool = False
    answers_from: str | None = None
    answered_by: tuple[AgentRecord, ...] = ()
    """Who first gave the answers that were reused. The first release stored none."""
    stopped: str | None = None
    """Why the run ended early: the cause and its fix."""
    stopped_early: EarlyStop | None = None
    variant: str | None = None
    """Its name in its experiment."""
    agent: RoleUsage = RoleUsage()
    evaluator: RoleUsage = RoleUsage()
    skipped_tool: int = 0
    """Rows whose evaluator did not call the agent, and which were judged in direct mode."""


_PAGE = 64
Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class StoredCase:
    position: int
    case: Case


class Store:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.connection = connection

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, database.open_existing(folder))

    @classmethod
    def of_calls(cls, path: Path) -> Self:
        """A journal with no plan and no cases, for calls that belong to no run."""
        return cls(path.parent, database.open_or_create(path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.connection.close()
        if isinstance(error, sqlite3.DatabaseError) and hasattr(error, "sqlite_errorname"):
            raise self.explained(error) from None

    def explained(self, error: Exception) -> HarnessError:
        return database.explained(error, self.folder / database.FILE_NAME)

    @property
    def plan_source(self) -> PlanSource:
        return self._whole(PlanSource, "plan")

    def keep_plan(self, source: PlanSource) -> None:
        self._keep("plan", without_secrets(source).model_dump(mode="json"))

    @property
    def facts(self) -> RunFacts:
        """Without usage, which is derived from the journal."""
        return self._whole(RunFacts, "run")

    def keep_facts(self, facts: RunFacts) -> None:
        self._keep("run", facts.model_dump(mode="json", exclude={"agent", "evaluator", "skipped_tool"}))

    def add_case(self, case: Case) -> None:
        text = _json(case.model_dump(exclude_defaults=True))
        self.connection.execute("INSERT INTO cases (id, json) VALUES (?, ?)", (case.id, text))

    def add_images(self, by_hash: dict[str, bytes]) -> None:
        self.connection.executemany("INSERT OR IGNORE INTO images VALUES (?, ?)", by_hash.items())

    def has_image(self, image_hash: str) -> bool:
        return bool(self.connection.execute("SELECT 1 FROM images WHERE hash = ?", (image_hash,)).fetchone())

    def image(self, image_hash: str) -> bytes:
        return bytes(
            self.connection.execute("SELECT content FROM images WHERE hash = ?", (image_hash,)).fetchone()[0]
        )

    def image_urls(self, case: Case) -> dict[str, str]:
        """Data URLs, by file name."""
        return {
            image.name: f"data:{image.media_type};base64,{b64encode(self.image(image.hash)).decode()}"
            for image in case.images
        }

    def cases(self) -> Iterator[StoredCase]:
        """Read in pages, so that the journal can be written meanwhile."""
        query = "SELECT position, json FROM cases WHERE position > ? ORDER BY position LIMIT ?"
        position = 0
        while page := self.connection.execute(query, (position, _PAGE)).fetchall():
            for position, text in page:
                yield _stored_case(position, text)

    def case(self, case_id: str) -> StoredCase | None:
        row = self.connection.execute("SELECT position, json FROM cases WHERE id = ?", (case_id,)).fetchone()
        return _stored_case(*row) if row else None

    def case_at(self, position: int) -> StoredCase:
        (text,) = self.connection.execute("SELECT json FROM cases WHERE position = ?", (position,)).fetchone()
        return _stored_case(position, text)

    def journal(self, position: int, repeat: int, variant: str = "") -> RowJournal:
        place = Place(position, repeat, variant)
        rows = self.connection.execute(
            "SELECT purpose, step, attempt, request_hash, sent, reply, failure, is_reused FROM journal"
            " WHERE position = ? AND repeat = ? AND variant = ? ORDER BY sequence",
            place,
        )
        return RowJournal(place, map(_entry, rows))

    def costs(self) -> list[float | None]:
        """Of each reply in the journal."""
        query = "SELECT json_extract(reply, '$.cost') FROM journal WHERE reply IS NOT NULL"
        return [cost for (cost,) in self.connection.execute(query)]

    def lacks_answers(self, repeats: int) -> bool:
        """False only where every row's answer was copied from another run."""
        query = "SELECT count(*) FROM journal WHERE is_reused AND step = 0"
        return bool(self.connection.execute(query).fetchone()[0] < self.facts.cases * repeats)

    def append(self, place: Place, entry: Entry) -> Entry:
        """Gives the entry as it will be read, so that a run scores what a later report does."""
        outcome = _json(entry.outcome.model_dump(exclude_defaults=True))
        reply, failure = (outcome, None) if isinstance(entry.outcome, Reply) else (None, outcome)
        call = (entry.purpose, entry.step, entry.attempt, entry.request_hash, _json(entry.sent))
        row = (*call, reply, failure, entry.is_reused)
        self._write(
            "INSERT INTO journal (position, repeat, variant, purpose, step, attempt, request_hash, sent,"
            " reply, failure, is_reused) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*place, *row),
        )
        return _entry(row)

    def note(self, name: str) -> Any:
        """What a later command found out about the run, or None."""
        return self._fact(f"note:{name}")

    def keep_note(self, name: str, value: Any) -> None:
        self._keep(f"note:{name}", value)

    def _whole(self, model: type[Model], name: str) -> Model:
        try:
            return model.model_validate(self._fact(name))
        except ValueError:
            raise self.explained(ValueError(msg("its record of the {name} is damaged", name))) from None

    def _fact(self, name: str) -> Any:
        row = self.connection.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def _keep(self, name: str, value: Any) -> None:
        self._write("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, _json(value)))

    def _write(self, statement: str, values: tuple[Any, ...]) -> None:
        try:
            self.connection.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise self.explained(error) from None


def _json(value: Any) -> str:
    return well_formed(to_json(value))


def _stored_case(position: int, text: str) -> StoredCase:
    return StoredCase(position, Case.model_validate(json.loads(text)))


def _entry(row: tuple[Any, ...]) -> Entry:
    purpose, step, attempt, request_hash, sent, reply, failure, is_reused = row
    outcome = Reply.model_validate(json.loads(reply)) if reply else Failure.model_validate_json(failure)
    sent = tuple((role, text) for role, text in json.loads(sent))
    return Entry(purpose, step, attempt, request_hash, sent, outcome, bool(is_reused))
