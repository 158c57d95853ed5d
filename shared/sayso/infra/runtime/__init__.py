"""What every service process has: connections, probes, logs and traces."""
