"""The Slack messages that may still have to be updated. One is forgotten when it shows how its plan ended."""

from pydantic import BaseModel, RootModel

from sayso.infra.store.documents import pack, unpack
from sayso.infra.store.mongo import Collection


class Post(BaseModel):
    channel: str
    # Slack's id for the message.
    ts: str
    # A hash of what it shows.
    shown: str


_ByPlan = RootModel[dict[str, Post]]


class SlackPosts:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    async def of_session(self, session_id: str) -> dict[str, Post]:
        """By plan id."""
        document = await self._collection.get(session_id)
        return unpack(_ByPlan, document).root if document else {}

    async def save(self, session_id: str, posts: dict[str, Post]) -> None:
        if posts:
            await self._collection.put(pack(session_id, _ByPlan(posts)), {})
        else:
            await self._collection.delete({"_id": session_id})
