"""Reads a request: its tokens, its clauses, and the stretches of it that could be values."""
