"""Evaluate an agent from a plan, a sheet and an evaluator prompt. The public API is `harness.api`."""
