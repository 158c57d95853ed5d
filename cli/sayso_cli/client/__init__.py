"""The terminal client of a running Sayso."""
