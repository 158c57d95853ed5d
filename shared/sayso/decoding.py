"""Turns the bytes of a file or a line into text."""

import json


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, without its byte order mark. A byte that is not valid becomes U+FFFD."""
    return data.decode(json.detect_encoding(data), "replace")
