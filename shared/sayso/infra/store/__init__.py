"""Everything that Sayso keeps in MongoDB. No transactions or change streams, so any topology serves."""

import asyncio
from datetime import datetime

from sayso.infra.store.documents import pack, unpack
from sayso.infra.store.files import Files
from sayso.infra.store.history import Messages, Outcomes, Plans
from sayso.infra.store.mongo import Database, Document
from sayso.infra.store.pauses import Pauses
from sayso.infra.store.runs import Runs
from sayso.infra.store.sessions import Sessions
from sayso.infra.store.tasks import Tasks
from sayso.model.formats import FORMAT
from sayso.model.records import SetAside

# Each collection, with the field to hash if it is sharded.
SHARD_KEYS = {
    "sessions": "_id",
    "plans": "_id",
    "messages": "session_id",
    "outcomes": "_id",
    "runs": "_id",
    "replies": "_id",
    "tasks": "_id",
    "files": "_id",
}
COLLECTIONS = (*SHARD_KEYS, "set_aside", "status", "pauses")


class Store:
    def __init__(self, url: str, timeout_seconds: float = 10) -> None:
        self.database = Database(url, timeout_seconds)
        collection = self.database.collection
        self.sessions = Sessions(collection("sessions"))
        self.plans = Plans(collection("plans"))
        self.messages = Messages(collection("messages"))
        self.outcomes = Outcomes(collection("outcomes"))
        self.runs = Runs(collection("runs"), collection("replies"))
        self.tasks = Tasks(collection("tasks"))
        self.files = Files(collection("files"))
        self.pauses = Pauses(collection("pauses"))
        self._set_aside = collection("set_aside")
        self._status = collection("status")

    async def create_indexes(self) -> None:
        await asyncio.gather(
            *(
                part.collection.index(part.INDEXES)
                for part in (self.sessions, self.plans, self.messages, self.outcomes, self.tasks, self.files)
            ),
            self.runs.replies.index(Runs.REPLY_INDEXES),
        )

    async def set_aside(self, message: SetAside) -> None:
        await self._set_aside.insert(pack(message.id, message, at=message.at))

    async def list_set_aside(self, limit: int, before: str | None = None) -> list[SetAside]:
        """Newest first. `before` is the id of the last one of the previous page."""
        found = await self._set_aside.find({"_id": {"$lt": before}} if before else {}, [("_id", -1)], limit)
        return [unpack(SetAside, document) for document in found]

    async def report_missing_credentials(self, missing: dict[str, list[str]]) -> None:
        """Only the executor can tell which variables it lacks, and the others have to know before they plan."""
        await self._status.put({"_id": "credentials", "format": FORMAT, "missing": list(missing.items())}, {})

    async def missing_credentials(self) -> dict[str, list[str]]:
        document = await self._status.get("credentials")
        return dict(document["missing"]) if document else {}

    async def forget_before(self, cutoff: datetime) -> None:
        """Delete what ended before `cutoff`. A plan goes after its parts, so that an interrupted pass is made good."""
        batch: list[Document] = []
        async for plan in self.plans.ended_before(cutoff):
            batch.append(plan)
            if len(batch) == 200:
                await self._forget_plans(batch)
                batch = []
        await self._forget_plans(batch)
        await self.outcomes.collection.delete({"ended_at": {"$lt": cutoff}})
        await self.sessions.collection.delete({"rested_at": {"$lt": cutoff}})
        await self._set_aside.delete({"at": {"$lt": cutoff}})

    async def _forget_plans(self, plans: list[Document]) -> None:
        ids = {"$in": [plan["_id"] for plan in plans]}
        sessions = {"$in": [plan["session_id"] for plan in plans]}
        await self.messages.collection.delete({"session_id": sessions, "plan_id": ids})
        await self.runs.replies.delete({"plan_id": ids})
        await self.runs.collection.delete({"_id": ids})
        await self.plans.collection.delete({"_id": ids})
