"""The I/O around `decide`: load, decide, save by compare-and-set, flush the outbox."""

import asyncio
import time
from datetime import timedelta
from weakref import WeakValueDictionary

import structlog

from sayso import logs, tracing
from sayso.bus.client import Bus
from sayso.bus.delivery import BadMessageError
from sayso.catalog import Catalog
from sayso.commands import Command, Decide, Say, Submit
from sayso.config import Config
from sayso.events import RunProgressed
from sayso.formats import utc_now
from sayso.sessions import BUSY, RESTING
from sayso.store import Store
from sayso.store.sessions import Stored
from sayso_approval import metrics, outbox
from sayso_approval.domain.change import World
from sayso_approval.domain.decide import RECEIPTS_KEPT, Input, Tick, decide, may_enter, seconds_to_hold, with_receipt
from sayso_approval.domain.session import Session

log = structlog.get_logger()

# An outbox still full after this long was left by a replica that died, and the sweeper flushes it.
_STRANDED = timedelta(seconds=10)
_CREDENTIALS_SECONDS = 1


class Engine:
    def __init__(self, config: Config, catalog: Catalog, store: Store, bus: Bus) -> None:
        self._store = store
        self._bus = bus
        self._world = World(config, catalog)
        self._world_until = 0.0
        # The compare-and-set is what makes it safe. This spares one replica from racing with itself.
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def apply(self, input: Input) -> None:
        """Returns once the input has had its whole effect, and so can be acknowledged."""
        logs.about(session_id=input.session_id)
        lock = self._locks.setdefault(input.session_id, asyncio.Lock())
        while True:
            async with lock:
                stored = await self._load(input)
                if stored is None:
                    return
                hold = seconds_to_hold(stored.session, input, utc_now())
                if not hold and await self._advance(stored, input):
                    return
            await asyncio.sleep(min(hold, 1))

    async def _load(self, input: Input) -> Stored[Session] | None:
        """None if there is nothing to do."""
        stored = await self._store.sessions.get(input.session_id, Session)
        if stored is None:
            if isinstance(input, Say | Submit):
                return Stored(Session(id=input.session_id, user=input.user), {})
            if isinstance(input, Tick):
                return None
            raise BadMessageError("It names a session that does not exist.")
        if isinstance(input, Say | Submit | Decide) and not may_enter(stored.session, input):
            raise BadMessageError("It names another user's session.")
        return stored

    async def _advance(self, stored: Stored[Session], input: Input) -> bool:
        """False if another replica saved the session first."""
        session = stored.session
        if await self._handled_long_ago(session, input):
            if isinstance(input, Command):
                session = session.model_copy(update={"receipts": with_receipt(session, input)})
            else:
                input = Tick(input.id, session.id)
        # A task is one trace, although people continue it with requests of their own.
        with tracing.span("decide", None if session.state in RESTING else session.trace):
            world, now = await self._current_world(), utc_now()
            change = decide(session, input, now, world)
            session = change.session
            if stored.session.state in RESTING:
                session.trace = tracing.carrier()
            # Saved even if nothing changed: what was read may not be journaled yet, and the flush acts on it.
            saved = Stored(session, outbox.extended(stored.outbox, change))
            wake_at = min(filter(None, (session.deadline, now + _STRANDED)))
            if not await self._store.sessions.save(saved, stored, wake_at):
                return False
            logs.about(plan_id=session.plan_id or "")
            log.info("decided", input=type(input).__name__, state=session.state)
            metrics.observe(change)
            await outbox.flush(saved.outbox, session.user, self._store, self._bus)
            await self._store.sessions.flushed(saved, session.deadline, now)
            await self._bus.ring(session.id, busy=session.state in BUSY and change.messages != [])
        return True

    async def _handled_long_ago(self, session: Session, input: Input) -> bool:
        """A session keeps only its latest receipts, but each message records the input that it came from."""
        forgotten = (
            isinstance(input, Command) and len(session.receipts) == RECEIPTS_KEPT and not session.receipt(input.id)
        )
        late = isinstance(input, RunProgressed) and input.late_status is not None
        return (forgotten or late) and await self._store.messages.has_input(session.id, input.id)

    async def _current_world(self) -> World:
        if time.monotonic() >= self._world_until:
            self._world = World(self._world.config, self._world.catalog, await self._store.missing_credentials())
            self._world_until = time.monotonic() + _CREDENTIALS_SECONDS
        return self._world
