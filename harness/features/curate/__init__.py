"""`harness dataset`: unpacking, labelling, linting and growing a dataset."""
