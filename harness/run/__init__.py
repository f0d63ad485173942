"""The runner, which only fills the store."""
