"""Stops planning for a request that its session no longer waits for."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sayso.contracts.planning import Ask, Draft
from sayso.errors import UnavailableError
from sayso_planner.interface import Lookup, Planner

_CHECK_SECONDS = 1.0


class SupersededError(Exception):
    """The user cancelled the request, or sent another in its place."""


@dataclass(frozen=True)
class WhileWanted:
    """A planner that raises SupersededError once `wanted` is false."""

    planner: Planner
    wanted: Callable[[], Awaitable[bool]]
    # A thread cannot be stopped, so work in one is waited for: it has to go on counting against its user.
    interruptible: bool

    async def plan(self, ask: Ask, lookups: Sequence[Lookup]) -> Draft:
        if not await self.wanted():
            raise SupersededError
        if not self.interruptible:
            return await self.planner.plan(ask, lookups)
        work = asyncio.create_task(self.planner.plan(ask, lookups))
        try:
            while not (await asyncio.wait([work], timeout=_CHECK_SECONDS))[0]:
                with suppress(UnavailableError):
                    if not await self.wanted():
                        raise SupersededError
            return work.result()
        finally:
            work.cancel()
