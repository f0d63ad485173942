"""An Answer and its Verdicts become a Result."""
