"""Sheets become Cases."""
