"""A workbook that is being written, in a scratch folder of the run's."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from harness.report.words import Words
from harness.report.workbook.cells import Pen

_PREFIX = ".workbook."


class Draft:
    def __init__(self, folder: Path, words: Words) -> None:
        from xlsxwriter import Workbook

        for left_by_a_kill in folder.glob(f"{_PREFIX}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        self._scratch = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=folder, ignore_cleanup_errors=True)
        self._path = Path(self._scratch.name, "draft.xlsx")
        options = {"constant_memory": True, "tmpdir": self._scratch.name, "use_zip64": True}
        self.book = Workbook(self._path, options)
        self.pen = Pen(self.book, words)
        self.summary = self.book.add_worksheet(words("sheet.summary"))

    def saved(self) -> Path:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self.book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, so that a full disk is reported as one
        return self._path

    def remove(self) -> None:
        for sheet in self.book.worksheets():
            with suppress(OSError):  # a full disk
                sheet.row_data_fh.close()
        self._scratch.cleanup()
