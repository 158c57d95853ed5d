"""Sends a command to the approval service, and waits for what comes of it."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

from nats.aio.msg import Msg
from pydantic import ValidationError

from sayso.contracts.commands import Command
from sayso.errors import UnavailableError
from sayso.infra.batching import Batcher
from sayso.infra.bus import subjects, topology
from sayso.infra.bus.client import Bus
from sayso.infra.store import Store
from sayso.model.sessions import BUSY, Receipt, SessionView

# A notification can be lost, as when NATS restarts.
_LOOK_AGAIN_SECONDS = 2
_FLUSH_SECONDS = 2


class Watch:
    """Wakes its holder when a session has changed."""

    def __init__(self, *, while_busy: bool) -> None:
        self.while_busy = while_busy
        self.notified = asyncio.Event()
        self.notification: bytes | None = None

    async def wait(self, seconds: float) -> bytes | None:
        """The latest notification, or None if none came. Returns at once if one has come since the last wait."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.notified.wait()
        self.notified.clear()
        notification, self.notification = self.notification, None
        return notification


@dataclass(frozen=True)
class Answer:
    # None if the approval service has yet to create the session.
    session: SessionView | None
    # None if it has yet to handle the command.
    receipt: Receipt | None
    # False while the plans and messages could lag behind the session.
    flushed: bool = True

    @property
    def settled(self) -> bool:
        """The command was refused, or the session now needs its user or rests."""
        if self.session is None or self.receipt is None or not self.flushed:
            return False
        return self.receipt.refusal is not None or self.session.state not in BUSY


class Gateway:
    def __init__(self, bus: Bus, store: Store) -> None:
        self._bus = bus
        self._store = store
        self._watches: dict[str, set[Watch]] = {}
        self._intake = Batcher(self._ask_intake)
        self._released = False

    async def listen(self) -> None:
        await self._bus.listen(subjects.CHANGES, self._on_notification)

    def release(self) -> None:
        """For a service that is stopping: every `send` answers now, with what it knows."""
        self._released = True
        for watches in self._watches.values():
            for watch in watches:
                watch.notified.set()

    @contextlib.contextmanager
    def watch(self, session_id: str, *, while_busy: bool = True) -> Iterator[Watch]:
        watch, subject = Watch(while_busy=while_busy), subjects.change_subject(session_id)
        self._watches.setdefault(subject, set()).add(watch)
        try:
            yield watch
        finally:
            self._watches[subject].remove(watch)
            if not self._watches[subject]:
                del self._watches[subject]

    async def session(self, session_id: str) -> SessionView | None:
        """The session, once the plans and messages that it speaks of can be read too."""
        give_up, pause = time.monotonic() + _FLUSH_SECONDS, 0.002
        while stored := await self._store.sessions.get(session_id, SessionView):
            if not stored.outbox or time.monotonic() >= give_up:
                return stored.session
            await asyncio.sleep(pause := min(pause * 2, 0.2))
        return None

    async def intake_is_behind(self) -> bool:
        """Whether queries accepted over NATS before now have yet to reach their sessions' partitions."""
        return await self._intake.submit(None)

    async def send(self, command: Command, wait_seconds: float, *, behind: bool | None = None) -> Answer:
        """Raises UnavailableError only if the command may not have been accepted.

        `behind` is `intake_is_behind()`, if that was asked after the command's request came.
        """
        give_up, answer = time.monotonic() + wait_seconds, Answer(None, None)
        with self.watch(command.session_id, while_busy=False) as watch:
            await self._publish(command, behind)
            while True:
                notification = await watch.wait(min(give_up - time.monotonic(), _LOOK_AGAIN_SECONDS))
                # The command is accepted, so an outage from here on is no reason to say that it failed.
                with contextlib.suppress(UnavailableError):
                    answer = await self._answer(command, notification)
                if answer.settled or self._released or time.monotonic() >= give_up:
                    return answer

    async def _answer(self, command: Command, notification: bytes | None) -> Answer:
        session, flushed = None, True
        if notification:
            with contextlib.suppress(ValidationError):
                session = SessionView.model_validate_json(notification)
        elif notification is not None:
            # A notification rings just before the outbox is emptied, and no other will follow.
            session = await self.session(command.session_id)
        elif stored := await self._store.sessions.get(command.session_id, SessionView):
            session, flushed = stored.session, not stored.outbox
        return Answer(session, session.receipt(command.id) if session else None, flushed)

    async def _publish(self, command: Command, behind: bool | None) -> None:
        # No message id: a repeat has to reach the approval service, which answers it without acting again.
        payload = command.model_dump_json().encode()
        if behind is None:
            behind = not command.new_session and await self.intake_is_behind()
        if behind:
            # A query for this session may be waiting there, and this must not overtake it.
            await self._bus.publish(topology.QUERIES, subjects.RELAY, payload)
        else:
            await self._bus.publish(topology.COMMANDS, subjects.command_subject(command.session_id), payload)

    async def _ask_intake(self, askers: list[None]) -> list[bool]:
        return [await self._bus.backlog(topology.INTAKE) > 0] * len(askers)

    async def _on_notification(self, notification: Msg) -> None:
        for watch in self._watches.get(notification.subject, ()):
            if watch.while_busy or notification.data != subjects.STILL_BUSY:
                # Only `send` reads it, and a thousand idle sockets should not each hold one.
                watch.notification = None if watch.while_busy else notification.data
                watch.notified.set()
