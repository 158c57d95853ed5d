"""The idempotency keys of HTTP requests. The first request to use one keeps it, whichever session it names."""

from typing import NamedTuple

from pymongo import IndexModel

from sayso.infra.store.mongo import Collection
from sayso.model.formats import FORMAT, utc_now


class KeyUse(NamedTuple):
    """The request that a key belongs to."""

    fingerprint: str
    session_id: str


class Keys:
    """A key is stored as the id of its command, which derives from the user and the key."""

    INDEXES = (IndexModel(["at"]),)

    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    async def get(self, command_id: str) -> KeyUse | None:
        document = await self.collection.get(command_id)
        return KeyUse(document["fingerprint"], document["session_id"]) if document else None

    async def claim(self, command_id: str, use: KeyUse) -> KeyUse:
        """The use that holds the key: this one, unless another came first."""
        if await self.collection.insert({"_id": command_id, "format": FORMAT, "at": utc_now(), **use._asdict()}):
            return use
        return await self.get(command_id) or use
