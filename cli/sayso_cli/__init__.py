"""The `sayso` command, the local servers that it starts, and the demo API."""
