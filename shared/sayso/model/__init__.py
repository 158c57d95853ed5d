"""Steps, plans, runs and tasks: the data that the services share, with no I/O."""
