"""What the dataset tools say, to a model or to a person. The words are in templates/."""

from harness.core.templates import Templates
from harness.report.text import number, percent

worded = Templates("harness.features.curate", number=number, percent=percent)
