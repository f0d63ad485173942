"""Gathers each trace's spans on disk, however far apart they lie, and writes the cases."""

import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from harness.core.errors import BadInput, Fault, Faults
from harness.core.language import joined, msg
from harness.core.limits import MAX_TEXT_BYTES, is_too_large
from harness.core.strict_json import parse_json, to_json
from harness.core.templates import Templates
from harness.core.text import digest, shown, well_formed
from harness.dataset.cases import DatasetSource
from harness.dataset.grid import spelt
from harness.dataset.records import Records
from harness.features.curate.new_workbook import has_room
from harness.features.curate.write import FORMATS, require_free, write_dataset
from harness.features.traces.cases import Skip, case_of
from harness.features.traces.otlp import Event, Span, as_event, as_span, id_in, records_in
from harness.models.wires import MISSHAPEN
from harness.plan.load import PathLike

_CAUSES = {
    "no_model_call": msg("no model or agent was called"),
    "failed": msg("it ended in an error, with no answer"),
    "no_content": msg(
        "the messages were not recorded. Turn on OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, "
        "and name any file of logs too"
    ),
    "too_long": msg("too long. A .csv or .jsonl file takes more than an Excel cell does"),
    "malformed": msg("a span does not follow the conventions"),
}
_MALFORMED = (*MISSHAPEN, ArithmeticError, RecursionError, OSError)
_MOST_BYTES_A_TRACE = 8 * MAX_TEXT_BYTES
_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE parts (trace TEXT, key TEXT, span TEXT, part BLOB, UNIQUE (trace, key));
CREATE TABLE cases (lot TEXT, json TEXT);
BEGIN;
"""
_TRACES = """
SELECT trace, sum(span IS NULL) AS spans, sum(length(part)) FROM parts
GROUP BY trace HAVING spans ORDER BY min(rowid)
"""
_SAMPLE = (
    "SELECT json FROM cases WHERE rowid IN (SELECT rowid FROM cases ORDER BY lot LIMIT ?) ORDER BY rowid"
)


class Imported(BaseModel, frozen=True):
    out: str
    cases: int
    traces: int
    spans: int
    skipped: dict[str, int]
    """Traces, by cause."""
    not_sampled: int
    warnings: tuple[Fault, ...] = ()


def _causes(skipped: dict[str, int]) -> list[str]:
    return [msg("  {n:,} skipped: {cause}.", count, _CAUSES[cause]) for cause, count in skipped.items()]


worded = Templates("harness.features.traces", causes=_causes)


def import_traces(*files: PathLike, out: PathLike, sample: int | None = None) -> Imported:
    """Writes a case for each trace in files of OTLP JSON, or for `sample` of them. Calls nothing.

    The files are read as one, so spans and their log records may be in different ones.
    """
    target, faults, skipped = Path(out), Faults(), Counter[str]()
    if sample is not None and sample < 1:
        raise BadInput.at("--sample", "it must be 1 or more.")
    require_free(target, FORMATS)
    # Not in the system's temporary folder, which is often held in memory.
    with TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        lines = Path(folder, "cases.jsonl")
        try:
            with closing(sqlite3.connect(Path(folder, "spans.db"), isolation_level=None)) as database:
                database.executescript(_TABLES)
                for file in files:
                    _gather(Path(file), database, faults)
                spans, usable = _make_cases(database, target, skipped)
                with lines.open("w", encoding="utf-8") as written:
                    written.writelines(f"{text}\n" for (text,) in database.execute(_SAMPLE, (sample or -1,)))
        except sqlite3.OperationalError as error:
            raise BadInput.at(
                shown(target), "the spans cannot be sorted in this folder: {problem}.", error
            ) from None
        if not usable:
            where = ", ".join(shown(Path(f)) for f in files)
            if skipped:
                raise BadInput.at(
                    where, joined("\n", [msg("no trace can become a case."), *_causes(skipped)])
                )
            raise BadInput.at(
                where,
                'there is no span here. Give OTLP JSON, which starts with {"resourceSpans": '
                "as the Collector's file exporter writes it.",
            )
        records = Records(DatasetSource(lines, shown(target), recorded=("answer",)), faults)
        cases = write_dataset(records, records, target, faults, is_flat=True).cases
    return Imported(
        out=shown(target),
        cases=cases,
        traces=usable + skipped.total(),
        spans=spans,
        skipped=dict(skipped.most_common()),
        not_sampled=usable - cases,
        warnings=tuple(faults.warnings),
    )


def _gather(path: Path, database: sqlite3.Connection, faults: Faults) -> None:
    broken, said = 0, Counter[str]()
    for record in records_in(path):
        try:
            trace, span = id_in(record, "traceId"), id_in(record, "spanId")
        except _MALFORMED:
            broken += 1
            continue
        is_span = "startTimeUnixNano" in record or "name" in record
        try:
            part = as_span(record) if is_span else as_event(record)
        except _MALFORMED:
            part = None
        broken += is_span and not (trace and span)
        if not (trace and span) or (isinstance(part, Event) and not part.name.startswith("gen_ai.")):
            continue
        key = ""
        if not is_span:  # a user may well say "yes" twice within one tick of the clock
            said = said if span in said else Counter([span])
            said[key := digest(ascii(part))] += 1
            key += str(said[key])
        row = (trace, span + key, span if key else None, pickle.dumps(part))
        database.execute("INSERT OR IGNORE INTO parts VALUES (?, ?, ?, ?)", row)  # an export may be repeated
    if broken:
        faults.warn(
            shown(path),
            "what is not OTLP JSON was skipped ({broken:,} in all), so some traces may lack spans.",
            broken,
        )


def _make_cases(database: sqlite3.Connection, out: Path, skipped: Counter[str]) -> tuple[int, int]:
    """In the order of the files. Gives the numbers of spans and of cases."""
    spans = cases = 0
    for trace, count, size in database.execute(_TRACES):
        parts = database.execute("SELECT span, part FROM parts WHERE trace = ? ORDER BY rowid", (trace,))
        case = _case(trace, parts, out) if size < _MOST_BYTES_A_TRACE else "too_long"
        spans += count
        if isinstance(case, str):
            skipped[case] += 1
        else:
            database.execute("INSERT INTO cases VALUES (?, ?)", (digest(trace), well_formed(to_json(case))))
            cases += 1
    return spans, cases


def _case(trace: str, rows: Iterable[tuple[str | None, bytes]], out: Path) -> dict[str, Any] | Skip:
    parts = [(of_span, pickle.loads(part)) for of_span, part in rows]
    spans = {part.id: part for _, part in parts if isinstance(part, Span)}
    for of_span, part in parts:
        if part is None:
            return "malformed"
        if of_span in spans:
            spans[of_span].events.append(part)
    try:
        if isinstance(case := case_of(trace, list(spans.values())), str):
            return case
        parse_json(text := to_json(case))  # as the dataset's reader will
    except _MALFORMED:
        return "malformed"
    cells = (spelt(value, is_label=False, all_text=False) for value in case.values())
    is_too_long = is_too_large(text) or (out.suffix.lower() == ".xlsx" and not all(map(has_room, cells)))
    return "too_long" if is_too_long else case
