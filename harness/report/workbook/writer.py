import tempfile
from pathlib import Path

from harness.plan.plan import Plan
from harness.report.files import put_in_place
from harness.report.model import Report
from harness.report.row import Row
from harness.report.words import load_words
from harness.report.workbook.cells import Pen
from harness.report.workbook.entries import Entries
from harness.report.workbook.listing import Listing
from harness.report.workbook.summary_sheet import write_summary, write_tags


class WorkbookWriter:
    def __init__(self, folder: Path, plan: Plan) -> None:
        words = load_words(plan.language)
        identity = 1 + (plan.settings.repeats > 1)
        self._folder = folder
        self._entries = Entries(plan, words)
        self._rows = Listing(folder, words("sheet.rows"), frozen_columns=identity + 1)
        self._items = Listing(folder, words("sheet.items"), frozen_columns=identity + 2)

    def add(self, row: Row) -> None:
        self._rows.add(self._entries.of_row(row))
        for item in self._entries.of_items(row):
            self._items.add(item)

    def finish(self, report: Report) -> str:
        """Gives the file's name, which is another where the usual file is locked."""
        with tempfile.TemporaryDirectory(prefix=".workbook.", dir=self._folder) as scratch:
            draft = Path(scratch, report.workbook)
            self._write(draft, report)
            return put_in_place(draft, self._folder / report.workbook).name

    def _write(self, path: Path, report: Report) -> None:
        from xlsxwriter import Workbook
        from xlsxwriter.exceptions import FileCreateError

        book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
        pen = Pen(book, report.words)
        write_summary(book, pen, report)
        self._rows.write(book, pen)
        self._items.write(book, pen)
        if report.tags:
            write_tags(book, pen, report)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, so that a full disk is reported as one
