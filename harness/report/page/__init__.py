"""report.html: one file that needs no network."""

from harness.report.page.comparison import write_comparison_page
from harness.report.page.writer import PageWriter

__all__ = ["PageWriter", "write_comparison_page"]
