"""report.html: one file that needs no network."""

from harness.report.page.writer import PageWriter

__all__ = ["PageWriter"]
