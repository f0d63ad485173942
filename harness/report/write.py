"""One pass over a run's results feeds its sections and writes all of its reports."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

from harness.core.result import Result
from harness.core.strict_json import to_json
from harness.core.text import well_formed
from harness.plan.plan import Plan
from harness.report.files import TextSpool, write_text
from harness.report.render.junit import JunitWriter
from harness.report.render.markdown import BUILT_IN, laid_out, report_parts, template_fault
from harness.report.render.page import PageWriter
from harness.report.render.workbook import WorkbookWriter
from harness.report.row import Row
from harness.report.section import Report, Section
from harness.report.summary import Summary, outcome_of, stored_summaries
from harness.report.words import load_words
from harness.scoring.ground_truth import LabelReadings
from harness.store.results import Results
from harness.store.runs import StoredRun
from harness.store.store import RunFacts, Store
from harness.store.usage import facts_with_usage

RUNS_IN_A_TREND = 12
_OWN_TEMPLATE = Path("prompt_templates/report.md")
# JSON allows these raw, but `str.splitlines` and some editors end a line at them.
_LINE_ENDS = ("\x85", "\u2028", "\u2029")


def summarise(plan: Plan, sections: Sequence[Section], facts: RunFacts, folder: Path) -> Summary:
    """Once the sections have had every row."""
    fields = {name: value for section in sections for name, value in section.summary(facts).items()}
    alerts = tuple(alert for section in sections for alert in section.alerts(facts))
    summary = Summary(
        outcome=outcome_of(plan, facts, fields["rows"], fields["metrics"]),
        folder=str(folder),
        notes=(*alerts, *(note for section in sections for note in section.notes(facts))),
        alerts=alerts,
        **fields,
    )
    # A lone surrogate in an id, a code or a path would keep it from being written as JSON.
    return Summary.model_validate_json(well_formed(to_json(summary.model_dump())))


class Reports:
    """Results come in dataset order, a case's repeats together. No report appears before `finish`."""

    def __init__(
        self,
        folder: Path,
        plan: Plan,
        sections: Sequence[Section],
        image: Callable[[str], bytes] | None = None,
    ) -> None:
        self._folder, self._plan, self._sections = folder, plan, sections
        self._words, self._places = load_words(plan.language), count()
        self._workbook = WorkbookWriter(folder, plan, image)
        self._writers = (_JsonlWriter(folder), JunitWriter(folder, plan), PageWriter(folder, image))

    def add(self, result: Result) -> None:
        row = Row(result, self._plan, self._words, next(self._places))
        for section in self._sections:
            section.add(row)
        self._workbook.add(row)
        for writer in self._writers:
            writer.add(row)

    def abandon(self) -> None:
        self._workbook.close()

    def finish(
        self,
        rest: Iterable[Result],
        facts: RunFacts,
        earlier: Iterable[Summary] = (),
        template: Path | None = None,
    ) -> Report:
        with closing(self._workbook):
            for result in rest:
                self.add(result)
            summary = summarise(self._plan, self._sections, facts, self._folder)
            report = Report(
                summary, self._plan, self._sections, sorted(earlier, key=lambda s: s.started.timestamp())
            )
            # The template is tried first, so that every file can tell of its fault.
            if template and (fault := template_fault(template, report_parts(report), self._words)):
                report, template = _with_note(report, fault), None
            if (name := self._workbook.finish(report)) != report.workbook:
                note = self._words("note.workbook_open", usual=report.workbook, other=name)
                report = replace(_with_note(report, note), workbook=name)
        for writer in self._writers:
            writer.finish(report)
        write_text(self._folder / "report.md", [laid_out(template or BUILT_IN, report_parts(report))])
        write_text(self._folder / "summary.json", [report.summary.model_dump_json(indent=2), "\n"])
        return report


def _with_note(report: Report, note: str) -> Report:
    notes = (*report.summary.notes, well_formed(note))
    return replace(report, summary=report.summary.model_copy(update={"notes": notes}))


class _JsonlWriter:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "results.jsonl"
        self._lines = TextSpool(folder)

    def add(self, row: Row) -> None:
        line = to_json(row.record())
        for sign in _LINE_ENDS:
            line = line.replace(sign, f"\\u{ord(sign):04x}")
        self._lines.append(line + "\n")

    def finish(self, report: Report) -> None:
        write_text(self._path, self._lines.pieces())


class Reporter:
    """Takes a stored run's rows in order, some while the run goes on. One not at hand is in the store."""

    def __init__(
        self,
        store: Store,
        sections: Sequence[Section],
        own: Plan,
        under: Plan | None = None,
        readings: LabelReadings | None = None,
    ) -> None:
        self._store, self._results = store, Results(store, own, under, readings)
        self._reports = Reports(store.folder.absolute(), under or own, sections, store.image)
        self.rows_taken = 0

    def take_a_row(self, at_hand: Result | None) -> None:
        self._reports.add(at_hand or self._results.at(self.rows_taken))
        self.rows_taken += 1

    def finish(self, facts: RunFacts, at_hand: Mapping[int, Result | None]) -> Report:
        indexes = range(self.rows_taken, len(self._results))
        rest = (at_hand.get(index) or self._results.at(index) for index in indexes)
        latest = stored_summaries(StoredRun.of(self._store).plan)[-RUNS_IN_A_TREND:]
        earlier = [each for each in latest if each.started < facts.started and each.variant == facts.variant]
        template = _OWN_TEMPLATE if os.path.lexists(_OWN_TEMPLATE) else None
        return self._reports.finish(rest, facts_with_usage(self._store, facts), earlier, template)

    def abandon(self) -> None:
        self._reports.abandon()
