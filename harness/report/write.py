"""One pass over a run's results writes all of its reports."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from harness.core.result import Result
from harness.core.run_facts import RunFacts
from harness.plan.plan import Plan
from harness.report.files import write_text
from harness.report.gather import Gatherer
from harness.report.jsonl import JsonlWriter
from harness.report.junit import JunitWriter
from harness.report.markdown import markdown
from harness.report.model import Report, Sink
from harness.report.page import PageWriter
from harness.report.row import Row
from harness.report.summary import Summary
from harness.report.words import load_words
from harness.report.workbook import WorkbookWriter


def write_reports(
    folder: Path, plan: Plan, facts: RunFacts, results: Iterable[Result], earlier: Sequence[Summary] = ()
) -> Report:
    """`results` come in dataset order, a case's repeats together. `earlier` runs give the page its trend."""
    words = load_words(plan.language)
    gatherer, workbook = Gatherer(plan, words), WorkbookWriter(folder, plan)
    sinks: list[Sink] = [JsonlWriter(folder, plan), JunitWriter(folder, plan), PageWriter(folder, plan)]
    for result in results:
        row = Row(result, plan, words)
        gatherer.add(row)
        workbook.add(row)
        for sink in sinks:
            sink.add(row)
    report = gatherer.report(folder, facts, earlier)
    report = _with_workbook(report, workbook.finish(report))
    for sink in sinks:
        sink.finish(report)
    write_text(folder / "report.md", [markdown(report)])
    write_text(folder / "summary.json", [report.summary.model_dump_json(indent=2), "\n"])
    return report


def _with_workbook(report: Report, name: str) -> Report:
    if name == report.workbook:
        return report
    notes = (*report.summary.notes, report.words("note.workbook_open", usual=report.workbook, other=name))
    return replace(report, workbook=name, summary=report.summary.model_copy(update={"notes": notes}))
