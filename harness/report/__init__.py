"""The files that people and CI read."""
