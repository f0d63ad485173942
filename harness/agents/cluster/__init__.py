"""Calls to the agent, made on Dask workers. All else stays with the run's own process, the coordinator."""
