"""`harness draft`: a plan, an evaluator prompt and cases, drafted by a model."""
