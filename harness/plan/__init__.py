"""Markdown becomes a frozen Plan and EvaluatorPrompt."""
