"""What a report says. `features/reporting.py` lists the sections in their order."""
