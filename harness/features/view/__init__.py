"""`harness view`: the workspace's plans and runs, served to a browser."""
