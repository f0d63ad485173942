"""Why rows fail: conditions that go with an error."""
