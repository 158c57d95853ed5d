"""The I/O around `decide`: load, decide, save by compare-and-set, flush the outbox."""

import asyncio
import itertools
import time
from datetime import timedelta
from weakref import WeakValueDictionary

import structlog
from pydantic import TypeAdapter

from sayso.config import Config
from sayso.contracts.commands import Command, Say, Submit
from sayso.contracts.events import RunProgressed
from sayso.infra.bus import subjects
from sayso.infra.bus.client import Bus
from sayso.infra.bus.delivery import BadMessageError
from sayso.infra.runtime import logs, tracing
from sayso.infra.store import Store
from sayso.infra.store.sessions import Stored
from sayso.model.formats import utc_now
from sayso.model.sessions import BUSY, RESTING, SessionView
from sayso.openapi import Catalog
from sayso_approval import metrics, outbox
from sayso_approval.cache import SessionCache, unstarted
from sayso_approval.domain.change import World
from sayso_approval.domain.decide import RECEIPTS_KEPT, Input, Tick, decide, may_enter, seconds_to_hold, with_receipt
from sayso_approval.domain.session import Session

log = structlog.get_logger()

# An outbox still full after this long was left by a replica that died, and the sweeper flushes it.
_STRANDED = timedelta(seconds=10)
_CREDENTIALS_SECONDS = 1
_NOTIFICATION_BYTES = 32 * 1024
_VIEW = TypeAdapter(SessionView)


class Engine:
    def __init__(self, config: Config, catalog: Catalog, store: Store, bus: Bus) -> None:
        self._store = store
        self._bus = bus
        self._world = World(config, catalog)
        self._world_until = 0.0
        # The compare-and-set is what makes it safe. This spares one replica from racing with itself.
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._cache = SessionCache()

    async def apply(self, input: Input) -> None:
        """Returns once the input has had its whole effect, and so can be acknowledged."""
        logs.about(session_id=input.session_id)
        lock = self._locks.setdefault(input.session_id, asyncio.Lock())
        for attempt in itertools.count():
            async with lock:
                guess = None if attempt else self._cache.take(input)
                if (stored := guess or await self._load(input)) is None:
                    return
                if isinstance(input, Command) and not may_enter(stored.session, input):
                    raise BadMessageError("It names another user's session.")
                hold = seconds_to_hold(stored.session, input, utc_now())
                saved = None if hold else await self._advance(stored, input)
            if saved:
                await self._store.sessions.flushed(saved, saved.session.deadline, utc_now())
                return
            if hold:
                await asyncio.sleep(min(hold, 1))
            elif guess:
                self._cache.was_wrong()

    async def _load(self, input: Input) -> Stored[Session] | None:
        """None if there is nothing to do."""
        stored = await self._store.sessions.get(input.session_id, Session)
        if stored or isinstance(input, Tick):
            return stored
        if isinstance(input, Say | Submit):
            return unstarted(input)
        raise BadMessageError("It names a session that does not exist.")

    async def _advance(self, stored: Stored[Session], input: Input) -> Stored[Session] | None:
        """The session as saved, with its outbox done. None if another replica saved it first."""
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
                return None
            logs.about(plan_id=session.plan_id or "")
            metrics.observe(change)
            await outbox.flush(saved.outbox, session.user, self._store, self._bus)
            log.info("decided", input=type(input).__name__, state=session.state)
        self._cache.keep(saved)
        await self._bus.notify(session.id, _notification(session, input))
        return saved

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


def _notification(session: Session, input: Input) -> bytes:
    receipt = session.receipt(input.id)
    if session.state in BUSY and not (receipt and receipt.refusal):
        return subjects.STILL_BUSY
    view = _VIEW.dump_json(session)
    return view if len(view) <= _NOTIFICATION_BYTES else b""
