from harness.report.terminal import _STYLES as STYLES
from harness.report.terminal import _print_heading as print_heading
from harness.report.terminal import _print_table as print_table
from harness.report.terminal import _text as plain

__all__ = ["STYLES", "plain", "print_heading", "print_table"]
