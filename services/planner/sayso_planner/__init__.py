"""Turns a request and its context into a proposal. Holds no state and no API credentials."""
