"""How often each user may call this replica."""

import math

_MINUTE = 60


class RateLimit:
    """A bucket for each user that holds a minute's requests, kept as the time at which it will be full again."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._full_at: dict[str, float] = {}
        self._prune_at = 0.0

    def take(self, user: str, now: float) -> int:
        """Count one request and return 0, or return the seconds until there is room for it."""
        if now >= self._prune_at:
            self._full_at = {name: moment for name, moment in self._full_at.items() if moment > now}
            self._prune_at = now + _MINUTE
        full_at = max(self._full_at.get(user, now), now) + _MINUTE / self.per_minute
        if (over := round(full_at - now - _MINUTE, 6)) > 0:
            return math.ceil(over)
        self._full_at[user] = full_at
        return 0
