"""Conditions on a row's input, answer, metadata and tags that go with an error."""

from harness.analysis.patterns.pattern import Pattern
from harness.analysis.patterns.search import PatternSearch

__all__ = ["Pattern", "PatternSearch"]
