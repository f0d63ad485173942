"""The language of a rule's Check: Python-style expressions, sandboxed and timed."""
