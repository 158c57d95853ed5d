"""Fetches the further pages of a list."""
