"""junit.xml: a suite of the targets, which decide the outcome, and a suite of the rows."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from harness.plan.plan import Plan
from harness.report.blocks import JUNIT, Test
from harness.report.files import Spool, write_text
from harness.report.row import Row
from harness.report.section import Report
from harness.report.text import clipped, printable

_TAGS = {"failed": "failure", "agent_error": "error", "evaluator_error": "error", "pending": "skipped"}
_LONGEST_MESSAGE = 500
_LONGEST_TEXT = 4_000


class JunitWriter:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self._path, self._name = folder / "junit.xml", plan.name
        self._cases: Spool[str] = Spool(folder)

    def add(self, row: Row) -> None:
        case = self._case("rows", row.name)
        if row.latency is not None:
            case.set("time", f"{row.latency:.3f}")
        if tag := _TAGS.get(row.result.status):
            words = row.words
            message = words.sentences(row.why) or words(f"status.{row.result.status}")
            fault = SubElement(case, tag, message=printable(clipped(message, _LONGEST_MESSAGE, words)))
            if row.result.errors:
                fault.set("type", printable(row.result.errors[0]))
                fault.text = printable(_details(row))
        self._cases.append(_xml(case))

    def finish(self, report: Report) -> None:
        write_text(self._path, self._pieces(report))

    def _pieces(self, report: Report) -> Iterator[str]:
        rows, targets = report.summary.rows, list(self._targets(report))
        unmeasured = rows.agent_error + rows.evaluator_error
        missed, broken = (sum(case.find(tag) is not None for case in targets) for tag in ("failure", "error"))
        totals = _counts(len(targets) + rows.total, missed + rows.failed, broken + unmeasured, rows.pending)
        yield '<?xml version="1.0" encoding="utf-8"?>\n'
        yield _opening("testsuites", self._name, totals | {"time": f"{report.summary.seconds:.3f}"})
        yield _opening("testsuite", f"{self._name}.targets", _counts(len(targets), missed, broken, 0))
        yield from map(_xml, targets)
        yield "</testsuite>\n"
        yield _opening(
            "testsuite", f"{self._name}.rows", _counts(rows.total, rows.failed, unmeasured, rows.pending)
        )
        yield from self._cases
        yield "</testsuite>\n</testsuites>\n"

    def _targets(self, report: Report) -> Iterator[Element]:
        for test in report.blocks(JUNIT):
            if isinstance(test, Test):
                case = self._case("targets", test.name)
                if test.fault:
                    SubElement(case, test.fault, message=printable(test.message))
                yield case

    def _case(self, suite: str, name: str) -> Element:
        return Element("testcase", classname=printable(f"{self._name}.{suite}"), name=printable(name))


def _details(row: Row) -> str:
    words = row.words
    quoted = [
        words("labelled", label=words(f"column.{key}"), text=clipped(text, _LONGEST_TEXT, words))
        for key, text in (("input", row.input), ("answer", row.answer))
        if text
    ]
    return "\n".join([clipped("\n".join(row.why), _LONGEST_TEXT, words), *quoted])


def _counts(tests: int, failures: int, errors: int, skipped: int) -> dict[str, str]:
    return {"tests": str(tests), "failures": str(failures), "errors": str(errors), "skipped": str(skipped)}


def _opening(tag: str, name: str, attributes: dict[str, str]) -> str:
    return _xml(Element(tag, {"name": printable(name)} | attributes)).removesuffix(" />\n") + ">\n"


def _xml(element: Element) -> str:
    return tostring(element, encoding="unicode") + "\n"
