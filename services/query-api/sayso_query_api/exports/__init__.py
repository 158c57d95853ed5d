"""The audit export and `tool_performance.csv`."""
