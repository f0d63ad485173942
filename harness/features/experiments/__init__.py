"""Several variants of a plan: run together, stopped once they are behind, and ranked."""
