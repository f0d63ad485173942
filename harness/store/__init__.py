"""The run's journal."""
