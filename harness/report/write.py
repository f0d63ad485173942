"""One pass over a run's results writes all of its reports."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from harness.core.result import Result
from harness.core.text import well_formed
from harness.plan.plan import Plan
from harness.report.extras import Extras
from harness.report.files import write_text
from harness.report.gather import Gatherer
from harness.report.model import Report, Sink
from harness.report.render.jsonl import JsonlWriter
from harness.report.render.junit import JunitWriter
from harness.report.render.markdown import BUILT_IN, laid_out, sections, template_fault
from harness.report.render.page import PageWriter, compile_page
from harness.report.render.workbook import WorkbookWriter
from harness.report.row import Row
from harness.report.words import load_words
from harness.store.store import RunFacts


class Reports:
    """Results come in dataset order, a case's repeats together. No report appears before `finish`."""

    def __init__(self, folder: Path, plan: Plan, extras: Extras) -> None:
        self._folder, self._plan, self._template = folder, plan, extras.template
        self._words = load_words(plan.language)
        self._gatherer, self._workbook = Gatherer(plan, self._words, extras), WorkbookWriter(folder, plan)
        self._sinks: list[Sink] = [
            JsonlWriter(folder, plan),
            JunitWriter(folder, plan),
            PageWriter(folder, extras.image),
        ]

    def add(self, result: Result) -> None:
        row = Row(result, self._plan, self._words)
        self._gatherer.add(row)
        self._workbook.add(row)
        for sink in self._sinks:
            sink.add(row)

    def abandon(self) -> None:
        self._workbook.close()

    def finish(self, rest: Iterable[Result], facts: RunFacts) -> Report:
        with closing(self._workbook):
            for result in rest:
                self.add(result)
            report, template = _with_template(self._gatherer.report(self._folder, facts), self._template)
            report = _with_workbook(report, self._workbook.finish(report))
        for sink in self._sinks:
            sink.finish(report)
        write_text(self._folder / "report.md", [laid_out(template, sections(report))])
        write_text(self._folder / "summary.json", [report.summary.model_dump_json(indent=2), "\n"])
        return report


def get_ready(plan: Plan) -> None:
    """Loads what `finish` would otherwise wait for."""
    import_module("xlsxwriter")
    import_module("harness.features.patterns.significance")
    compile_page(plan)


def _with_template(report: Report, own: Path | None) -> tuple[Report, Path]:
    """It is tried first, so that every file can tell of its fault."""
    if own and (fault := template_fault(own, sections(report), report.words)):
        return _with_note(report, fault), BUILT_IN
    return report, own or BUILT_IN


def _with_workbook(report: Report, name: str) -> Report:
    if name == report.workbook:
        return report
    note = report.words("note.workbook_open", usual=report.workbook, other=name)
    return replace(_with_note(report, note), workbook=name)


def _with_note(report: Report, note: str) -> Report:
    notes = (*report.summary.notes, well_formed(note))
    return replace(report, summary=report.summary.model_copy(update={"notes": notes}))
