"""Checks a step against its API's document."""
