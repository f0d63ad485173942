"""`harness calibrate`: the evaluator against people's labels."""
