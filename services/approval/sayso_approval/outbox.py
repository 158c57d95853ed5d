"""What a decision leaves to be done. It is saved with the session, so a crash can delay it but not lose it."""

import asyncio
from collections.abc import Awaitable, Iterator

from sayso import limits
from sayso.contracts.events import PlanApproved, PlanRequested
from sayso.infra.bus import subjects, topology
from sayso.infra.bus.client import Bus
from sayso.infra.store import Store
from sayso.infra.store.history import Messages, Outcomes, Plans
from sayso.infra.store.mongo import Document
from sayso.infra.store.sessions import Outbox
from sayso.model.messages import Message
from sayso_approval.domain.change import Change

# Their consumers need only the saved session, so they do not wait for the history to be written.
_URGENT = (PlanApproved.subject, PlanRequested.subject)
# Time for the executor to store its first intent before the history competes for MongoDB's journal.
_HEAD_START_SECONDS = 0.004


def extended(outbox: Outbox, change: Change) -> Outbox:
    added = {
        "plans": [Plans.document(plan) for plan in change.plans.values()],
        "messages": [_message_document(message) for message in change.messages],
        "outcomes": [Outcomes.document(outcome) for outcome in change.outcomes],
        "events": [
            {"_id": event.id, "subject": event.subject, "data": event.model_dump_json()} for event in change.events
        ],
    }
    return {kind: documents for kind, new in added.items() if (documents := outbox.get(kind, []) + new)}


def _message_document(message: Message) -> Document:
    document = Messages.document(message)
    if len(document["data"].encode()) > limits.EVENT_BYTES:
        # The text shows the whole plan, and the proposal can still be read over HTTP.
        return Messages.document(message.model_copy(update={"metadata": {**message.metadata, "proposal": None}}))
    return document


async def flush(outbox: Outbox, user: str, store: Store, bus: Bus) -> None:
    """Safe to repeat. It stores before it publishes, so that what someone is told of can be read."""

    def events(*, urgent: bool) -> Iterator[Awaitable[None]]:
        return (
            bus.publish(topology.PLANS, event["subject"], event["data"].encode(), event["_id"])
            for event in outbox.get("events", ())
            if (event["subject"] in _URGENT) == urgent
        )

    messages = outbox.get("messages", ())
    for event in events(urgent=True):
        await event
        await asyncio.sleep(_HEAD_START_SECONDS)
    await asyncio.gather(
        *map(store.plans.write, outbox.get("plans", ())),
        *map(store.outcomes.collection.insert, outbox.get("outcomes", ())),
        *map(store.messages.collection.insert, messages),
    )
    await asyncio.gather(
        *events(urgent=False),
        *(
            bus.publish(
                topology.SESSIONS,
                subjects.session_subject(user, message["session_id"]),
                message["data"].encode(),
                message["_id"],
            )
            for message in messages
        ),
    )
