"""Lets many sessions share one round trip."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST = 500


class Batcher(Generic[Item, Result]):
    """Group commit: what arrives while one batch is under way goes in the next. A lone item never waits.

    Batches that follow each other are spaced by as long as the last one took, up to `linger_seconds`.
    """

    def __init__(self, run: Callable[[list[Item]], Awaitable[Sequence[Result]]], linger_seconds: float = 0) -> None:
        self._run = run
        self._linger_seconds = linger_seconds
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._task: asyncio.Task[None] | None = None

    def submit(self, item: Item) -> asyncio.Future[Result]:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_MOST], self._waiting[_MOST:]
            started = time.monotonic()
            try:
                results = await self._run([item for item, _ in batch])
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
            else:
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)
            if self._waiting and self._linger_seconds:
                await asyncio.sleep(min(time.monotonic() - started, self._linger_seconds))
