"""A plan, an evaluator prompt and cases, drafted by a model from the prompt of the agent under test."""
