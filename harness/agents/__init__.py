"""The agent under test, behind one interface."""
