"""`harness improve`: a better prompt, tested on held-out cases."""
