"""`harness init`, `check`, `export` and `reference`."""
