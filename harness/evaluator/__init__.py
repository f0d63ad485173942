"""The evaluator's loop, hard rules, and the reading of answers and verdicts."""
