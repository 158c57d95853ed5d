"""Remembers that a server refused a write, which a readiness probe cannot see by reading."""

import time

from sayso.errors import UnavailableError

# A replica that is not ready gets no traffic, so it cannot wait for a write to succeed before it is ready again.
_REMEMBERED_SECONDS = 10


class RecentFault:
    def __init__(self) -> None:
        self._text = ""
        self._until = 0.0

    def note(self, error: UnavailableError) -> None:
        self._text, self._until = str(error), time.monotonic() + _REMEMBERED_SECONDS

    def clear(self) -> None:
        self._until = 0

    def check(self) -> None:
        if time.monotonic() < self._until:
            raise UnavailableError(self._text)
