"""Provider wire formats, retries, prices and the embedded model."""
