"""`harness dataset import`: OpenTelemetry traces become cases with recorded answers."""
