"""Rewrites an agent's prompt from half of the cases, and tests the result on the other half."""
