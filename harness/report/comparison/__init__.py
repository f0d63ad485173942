"""A comparison of two runs, for people."""
