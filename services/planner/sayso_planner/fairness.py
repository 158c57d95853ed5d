"""Keeps one user's requests from holding up another's."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sayso.infra.bus.delivery import NotNowError

_AGAIN_SECONDS = 0.5


class UserLimits:
    """Each user has at most `running` requests being planned, and `held` in this process. The rest stay queued."""

    def __init__(self, running: int, held: int) -> None:
        self._running = running
        self._most_held = held
        self._held: Counter[str] = Counter()
        self._slots: dict[str, asyncio.Semaphore] = {}

    @asynccontextmanager
    async def slot(self, user: str) -> AsyncIterator[None]:
        """Waits for the user's earlier requests. Raises NotNowError if too many already do."""
        if self._held[user] >= self._most_held:
            raise NotNowError(_AGAIN_SECONDS)
        self._held[user] += 1
        try:
            async with self._slots.setdefault(user, asyncio.Semaphore(self._running)):
                yield
        finally:
            self._held[user] -= 1
            if not self._held[user]:
                del self._held[user], self._slots[user]
