"""A run whose calls go through the providers' batch APIs."""
