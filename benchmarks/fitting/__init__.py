"""The parts of `python -m benchmarks.fit`."""
