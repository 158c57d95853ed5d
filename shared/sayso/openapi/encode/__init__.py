"""Writes a checked step as the bytes of a request."""
