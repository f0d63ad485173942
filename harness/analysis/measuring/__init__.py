"""How far the evaluator can be trusted: against people's labels, and against damaged answers."""
