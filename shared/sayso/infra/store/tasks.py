"""Tasks. The approval service writes them, through its outbox."""

from collections.abc import Awaitable

from pymongo import IndexModel

from sayso.infra.store.documents import pack, unpack
from sayso.infra.store.mongo import Collection, Document
from sayso.model.tasks import TaskRecord


class Tasks:
    INDEXES = (IndexModel(["status", "cursor"]),)

    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    @staticmethod
    def document(task: TaskRecord) -> Document:
        cursor = f"{task.started_at:%Y%m%d%H%M%S%f}-{task.id}"
        return pack(task.id, task, revision=task.revision, user=task.user, status=task.status, cursor=cursor)

    def write(self, document: Document) -> Awaitable[bool]:
        """An outbox that is flushed late cannot undo a later change."""
        return self.collection.put(document, {"revision": {"$lt": document["revision"]}})

    async def get(self, task_id: str) -> TaskRecord | None:
        document = await self.collection.get(task_id)
        return unpack(TaskRecord, document) if document else None
