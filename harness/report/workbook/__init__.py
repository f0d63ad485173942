"""results.xlsx"""

from harness.report.workbook.writer import WorkbookWriter

__all__ = ["WorkbookWriter"]
