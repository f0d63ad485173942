"""A model's account of why rows failed, cut down to what code can verify."""

from harness.analysis.explanation.explanation import Claim, Explanation, ResultsHash

__all__ = ["Claim", "Explanation", "ResultsHash"]
