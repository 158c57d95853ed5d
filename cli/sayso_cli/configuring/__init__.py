"""Writes a first `sayso.toml`, and finds what is wrong with one."""
