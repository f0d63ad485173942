"""The tools for labelling, checking and growing a dataset. What they say is in templates/."""

from harness.core.templates import Templates
from harness.report.text import number, percent, quoted

worded = Templates("harness.features.curate", number=number, percent=percent, quoted=quoted)
