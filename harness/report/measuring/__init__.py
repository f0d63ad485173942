"""The evaluator's own measurements, for people."""
