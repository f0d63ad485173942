"""Pure functions over Results."""
