from pathlib import Path

from harness.plan.plan import Plan
from harness.report.files import put_in_place
from harness.report.model import Report
from harness.report.row import Row
from harness.report.words import load_words
from harness.report.workbook.draft import Draft
from harness.report.workbook.entries import Entries
from harness.report.workbook.listing import Listing
from harness.report.workbook.summary_sheet import write_summary, write_tags

ROWS_TO_SETTLE = 100


class WorkbookWriter:
    """Once the columns seem settled, rows are written as they come. A later column means writing anew."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self._folder, self._words = folder, load_words(plan.language)
        identity = 1 + (plan.settings.repeats > 1)
        self._entries = Entries(plan, self._words)
        self._rows = Listing(folder, self._words("sheet.rows"), frozen_columns=identity + 1)
        self._items = Listing(folder, self._words("sheet.items"), frozen_columns=identity + 2)
        self._draft: Draft | None = None

    def add(self, row: Row) -> None:
        self._rows.add(self._entries.of_row(row))
        for item in self._entries.of_items(row):
            self._items.add(item)
        if len(self._rows) == ROWS_TO_SETTLE:
            self._begin()

    def finish(self, report: Report) -> str:
        """Gives the file's name, which is another where the usual file is locked."""
        draft = self._draft if self._draft and self._rows.is_written else self._begin()
        self._rows.finish()
        self._items.write_into(draft)
        self._items.finish()
        write_summary(draft.summary, draft.pen, report)
        if report.tags:
            write_tags(draft.book, draft.pen, report)
        return put_in_place(draft.saved(), self._folder / report.workbook).name

    def close(self) -> None:
        if self._draft:
            self._draft.remove()

    def _begin(self) -> Draft:
        self.close()
        self._draft = Draft(self._folder, self._words)
        self._rows.write_into(self._draft)
        return self._draft
