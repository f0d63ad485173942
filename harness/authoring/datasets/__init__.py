"""Tools for a dataset: unpacking it to label, packing it again, suggesting labels and linting."""
