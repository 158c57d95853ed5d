"""One service's connection to NATS."""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

import structlog
from faststream import AckPolicy
from faststream.nats import JStream, NatsBroker
from faststream.nats.message import NatsMessage
from faststream.security import BaseSecurity
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.js.errors import APIError

from sayso import limits
from sayso.contracts.events import PlanEvent
from sayso.errors import ConfigError, SaysoError, UnavailableError
from sayso.infra.bus import subjects, topology
from sayso.infra.bus.delivery import Deliveries, Handler
from sayso.infra.bus.pulling import Puller
from sayso.infra.bus.topology import Consumer, Service
from sayso.infra.runtime import tracing
from sayso.infra.runtime.connections import NatsSettings
from sayso.model.jsontext import to_json

log = structlog.get_logger()

_REQUEST_SECONDS = 3


def inbox_prefix(service: Service) -> str:
    """Each service's replies have their own prefix, so that permissions can keep them private."""
    return f"_INBOX_{service}"


class Bus:
    def __init__(self, service: Service, settings: NatsSettings, deliveries: Deliveries) -> None:
        self._service = service
        self._settings = settings
        self._deliveries = deliveries
        self._nats = Client()
        self._jetstream = self._nats.jetstream()
        self._pullers: list[Puller] = []
        self._background: list[asyncio.Task[None]] = []
        self._reconnected = asyncio.Event()
        self._last_error = ""
        self.consumers: list[Consumer] = []
        # Consumers to create for others. Only the approval service has any, and the right to create them.
        self.provides: list[Consumer] = []
        self._broker = NatsBroker(
            settings.urls,
            name=f"sayso-{service}",
            inbox_prefix=inbox_prefix(service),
            security=BaseSecurity(ssl_context=settings.tls) if settings.tls else None,
            # By default the client gives up after two minutes, and the process then spins.
            max_reconnect_attempts=-1,
            reconnect_time_wait=1,
            ping_interval=5,
            error_cb=self._on_error,
            reconnected_cb=self._on_reconnect,
            graceful_timeout=None,
            apply_types=False,
            serializer=None,
            logger=None,
        )

    @property
    def connected(self) -> bool:
        return self._nats.is_connected

    def consume(self, consumer: Consumer, handler: Handler, *, at_once: int = 1) -> None:
        """Handle up to `at_once` messages at a time. Call before `start`."""
        self.consumers.append(consumer)
        # Several pullers hide the round trip.
        pullers = min(at_once, 4)
        for _ in range(pullers):
            subscriber = self._broker.subscriber(
                consumer.subject or topology.STREAMS[consumer.stream][0],
                stream=JStream(consumer.stream, declare=False),
                durable=consumer.name,
                config=topology.consumer_config(consumer, self._settings),
                pull_sub=True,
                inbox_prefix=f"{inbox_prefix(self._service)}.".encode(),
                ack_policy=AckPolicy.MANUAL,
            )
            fetch = partial(self._fetch, subscriber.get_one)
            self._pullers.append(Puller(fetch, handler, self._deliveries, at_once // pullers))

    async def _fetch(self, get_one: Callable[[], Awaitable[NatsMessage | None]]) -> Msg | None:
        with self._guard():
            message = await get_one()
        return message.raw_message if message else None

    async def start(self) -> None:
        """Connect, waiting for as long as it takes, then provision and begin to consume."""
        try:
            self._nats = await self._broker.connect()
        except NatsError as error:
            raise ConfigError(f"NATS refused the login or the address ({error}). Check SAYSO_NATS_URL.") from None
        self._jetstream = self._nats.jetstream(timeout=_REQUEST_SECONDS)
        version = self._nats.connected_server_version
        if self._settings.replicas > 1 and (version.major, version.minor) < (2, 11):
            log.warning("NATS before 2.11 can skip a message when a leader changes; upgrade the cluster")
        await self._provision()
        for puller in self._pullers:
            puller.start()
        self._background = [
            asyncio.create_task(self._deliveries.keep_alive(self._settings.ack_seconds)),
            asyncio.create_task(self._provision_after_outages()),
        ]

    async def stop(self, seconds: float) -> None:
        """Take no more messages, and give those in hand `seconds` to finish."""
        for puller in self._pullers:
            puller.stop()
        await asyncio.gather(*(subscriber.stop() for subscriber in self._broker.subscribers), return_exceptions=True)
        await self._deliveries.finish(seconds)
        for task in self._background:
            task.cancel()
        with contextlib.suppress(UnavailableError), self._guard():
            await self._nats.flush(1)
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self._nats.close(), 1)

    async def publish(self, stream: str, subject: str, payload: bytes, message_id: str | None = None) -> None:
        """Returns once the stream has stored it. The stream drops a repeat of `message_id` for two minutes."""
        if len(payload) > limits.EVENT_BYTES:
            raise SaysoError(f"A message on {subject} is larger than {limits.EVENT_BYTES // 1024} KiB. Send less.")
        headers = tracing.carrier()
        if message_id:
            headers["Nats-Msg-Id"] = message_id
        with self._guard():
            await self._jetstream.publish(subject, payload, stream=stream, headers=headers)

    async def announce(self, event: PlanEvent) -> None:
        await self.publish(topology.PLANS, event.subject, to_json(event).encode(), event.id)

    async def notify(self, session_id: str, payload: bytes) -> None:
        """Best effort: those who wait on a session also look again now and then."""
        with contextlib.suppress(UnavailableError), self._guard():
            await self._nats.publish(subjects.change_subject(session_id), payload)

    async def listen(self, subject: str, callback: Callable[[Msg], Awaitable[None]]) -> None:
        with self._guard():
            await self._nats.subscribe(subject, cb=callback)

    async def backlog(self, consumer: Consumer) -> int:
        """How many of the consumer's messages are not yet acknowledged."""
        # Asked before each approval, and building the client's ConsumerInfo costs more than the round trip.
        with self._guard():
            subject = f"$JS.API.CONSUMER.INFO.{consumer.stream}.{consumer.name}"
            info = json.loads((await self._nats.request(subject, timeout=_REQUEST_SECONDS)).data)
            if "error" in info:
                raise APIError.from_error(info["error"])
        return int(info["num_pending"] + info["num_ack_pending"])

    async def ping(self) -> None:
        with self._guard():
            await self._nats.flush(2)

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        # While disconnected the client would buffer the message, and send it after its sender was told that it failed.
        if not self._nats.is_connected:
            raise UnavailableError("NATS cannot be reached. Try again shortly.")
        try:
            yield
        except (NatsError, TimeoutError) as error:
            raise UnavailableError(f"NATS did not answer ({error or 'timeout'}). Try again shortly.") from error

    async def _provision(self) -> None:
        needed = topology.CONSUMERS[self._service]
        while True:
            try:
                with self._guard():
                    if self._service == "approval":
                        return await topology.provision(self._jetstream, self.consumers + self.provides, self._settings)
                    if await topology.is_provisioned(self._jetstream, needed):
                        return None
                    # On an open server any service can start first. One with permissions leaves this unanswered.
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(topology.provision(self._jetstream, needed, self._settings), 0.3)
            except UnavailableError as error:
                log.warning("waiting for JetStream", cause=str(error))
                await asyncio.sleep(0.5)

    async def _provision_after_outages(self) -> None:
        """The server may have come back without its data."""
        while await self._reconnected.wait():
            self._reconnected.clear()
            await self._provision()

    async def _on_reconnect(self) -> None:
        log.info("reconnected to NATS")
        self._last_error = ""
        self._reconnected.set()

    async def _on_error(self, error: Exception) -> None:
        # Expected of a service that starts first and may not provision.
        expected = not self._background and 'permissions violation for publish to "$js.api.' in str(error).lower()
        if repr(error) != self._last_error and not expected:
            self._last_error = repr(error)
            log.warning("NATS connection failed; check SAYSO_NATS_URL", cause=str(error) or type(error).__name__)
