"""junit.xml: a suite of the targets, which decide the outcome, and a suite of the rows."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

from harness.plan.plan import Plan
from harness.report.blocks import JUNIT, Test
from harness.report.files import TextSpool, write_text
from harness.report.row import Row
from harness.report.section import Report
from harness.report.text import clipped, printable

_TAGS = {"failed": "failure", "agent_error": "error", "evaluator_error": "error", "pending": "skipped"}
_LONGEST_MESSAGE = 500
_LONGEST_TEXT = 4_000


class JunitWriter:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self._path, self._name = folder / "junit.xml", plan.name
        self._cases = TextSpool(folder)

    def add(self, row: Row) -> None:
        fault, words = "", row.words
        if tag := _TAGS.get(row.result.status):
            errors, why = row.result.errors, words.sentences(row.why) or words(f"status.{row.result.status}")
            details, kind = (_details(row), errors[0]) if errors else ("", None)
            fault = _element(tag, details, message=clipped(why, _LONGEST_MESSAGE, words), type=kind)
        seconds = None if row.latency is None else f"{row.latency:.3f}"
        self._cases.append(self._case("rows", row.name, fault, seconds))

    def finish(self, report: Report) -> None:
        write_text(self._path, self._pieces(report))

    def _pieces(self, report: Report) -> Iterator[str]:
        rows, name = report.summary.rows, self._name
        targets = [block for block in report.blocks(JUNIT) if isinstance(block, Test)]
        faults = [test.fault for test in targets]
        of_targets = (len(targets), faults.count("failure"), faults.count("error"), faults.count("skipped"))
        of_rows = (rows.total, rows.failed, rows.agent_error + rows.evaluator_error, rows.pending)
        of_all = [a + b for a, b in zip(of_targets, of_rows, strict=True)]
        yield '<?xml version="1.0" encoding="utf-8"?>\n'
        yield f'<testsuites{_suite(name, *of_all)} time="{report.summary.seconds:.3f}">\n'
        yield f"<testsuite{_suite(f'{name}.targets', *of_targets)}>\n"
        for test in targets:
            yield self._case(
                "targets", test.name, _element(test.fault, "", message=test.message) if test.fault else ""
            )
        if alerts := report.summary.alerts:
            yield _element("system-out", _escaped("\n".join(alerts))) + "\n"
        yield f"</testsuite>\n<testsuite{_suite(f'{name}.rows', *of_rows)}>\n"
        yield from self._cases.pieces()
        yield "</testsuite>\n</testsuites>\n"

    def _case(self, suite: str, name: str, fault: str, seconds: str | None = None) -> str:
        return _element("testcase", fault, classname=f"{self._name}.{suite}", name=name, time=seconds) + "\n"


def _details(row: Row) -> str:
    words, texts = row.words, {"input": row.input, "answer": row.answer}
    quoted = [
        words.labelled(words(f"column.{key}"), clipped(text, _LONGEST_TEXT, words))
        for key, text in texts.items()
        if text
    ]
    return _escaped("\n".join([clipped("\n".join(row.why), _LONGEST_TEXT, words), *quoted]))


def _suite(name: str, tests: int, failures: int, errors: int, skipped: int) -> str:
    counts = f'tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}"'
    return f"{_attribute('name', name)} {counts}"


def _element(tag: str, inner: str, **attributes: str | None) -> str:
    """ElementTree is slow over so many small documents."""
    opening = tag + "".join(_attribute(key, value) for key, value in attributes.items() if value is not None)
    return f"<{opening}>{inner}</{tag}>" if inner else f"<{opening} />"


def _attribute(key: str, value: str) -> str:
    text = _escaped(value).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#09;")
    return f' {key}="{text}"'


def _escaped(text: str) -> str:
    return escape(printable(text), quote=False)
