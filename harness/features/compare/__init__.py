"""`harness compare`: whether run B is better or worse than run A."""
