"""The receipts of commands that came with an idempotency key. A session itself keeps only its latest."""

from datetime import datetime

from pymongo import IndexModel

from sayso.infra.store.documents import pack, unpack
from sayso.infra.store.mongo import Collection, Document
from sayso.model.sessions import Receipt


class Receipts:
    INDEXES = (IndexModel(["at"]),)

    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    @staticmethod
    def document(receipt: Receipt, at: datetime) -> Document:
        return pack(receipt.id, receipt, at=at)

    async def get(self, command_id: str) -> Receipt | None:
        document = await self.collection.get(command_id)
        return unpack(Receipt, document) if document else None
