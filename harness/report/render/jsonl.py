"""results.jsonl"""

from pathlib import Path
from typing import Any

from harness.core.strict_json import to_json
from harness.plan.plan import Plan
from harness.report.files import Spool, write_text
from harness.report.model import Report
from harness.report.row import Row

# JSON allows these raw, but `str.splitlines` and some editors end a line at them.
_LINE_ENDS = ("\x85", "\u2028", "\u2029")


def record(row: Row) -> dict[str, Any]:
    result = row.result
    return {
        "id": row.id,
        "repeat": result.repeat,
        "status": result.status,
        "score": result.score,
        "errors": result.errors,
        "text": row.answer,
        "output": result.answer.output if result.answer else None,
        "calls": result.answer.calls if result.answer else [],
        "steps": result.answer.steps if result.answer else None,
        "checks": row.checks,
        "verdict": result.verdict.fields if result.verdict else None,
        "reading": result.verdict.reading if result.verdict else None,
        "why": row.why,
        "evidence": result.case.evidence,
        "hits": row.hits,
        "unreadable": result.unreadable,
        "tags": result.case.tags,
        "latency": row.latency,
        "cost": result.answer.cost if result.answer else None,
    }


class JsonlWriter:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self._path = folder / "results.jsonl"
        self._lines: Spool[str] = Spool(folder)

    def add(self, row: Row) -> None:
        line = to_json(record(row))
        for sign in _LINE_ENDS:
            line = line.replace(sign, f"\\u{ord(sign):04x}")
        self._lines.append(line + "\n")

    def finish(self, report: Report) -> None:
        write_text(self._path, self._lines)
