"""What stored results show beyond their metrics: comparison, failure patterns and calibration."""
