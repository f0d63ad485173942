"""`harness audit`: whether the evaluator notices damaged answers."""
