"""New cases for a dataset: from logs, from a run's failures, and from a model."""
