"""Sends the writes of many sessions, to any collections, as one command that is journaled on a majority.

The commands are spelt out because the driver's `bulk_write` takes longer to prepare a write than to send it.
"""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from pymongo.errors import DocumentTooLarge, OperationFailure

Document = dict[str, Any]
# Runs a command on the named database.
Run = Callable[[str, Document], Awaitable[Document]]

_DURABLY = {"ordered": False, "writeConcern": {"w": "majority", "j": True}}
_DUPLICATE_KEY = 11000
# How servers before 8.0 refuse `bulkWrite`: an unknown command, one that is switched off, or an unknown field.
_TOO_OLD = (59, 115, 40415)


class Write(NamedTuple):
    collection: str
    # A whole document, or update operators.
    content: Document
    # None for an insert.
    where: Document | None = None
    upsert: bool = False


class Writer:
    def __init__(self, database: str, run: Run) -> None:
        self._database = database
        self._run = run
        self._has_bulk_write = True

    async def write(self, writes: list[Write]) -> list[bool]:
        """For each, False if it collided with a stored document's id. Any other fault is raised for them all."""
        try:
            collided = await (self._together if self._has_bulk_write else self._by_collection)(writes)
        except DocumentTooLarge:
            if not (half := len(writes) // 2):
                raise
            return await self.write(writes[:half]) + await self.write(writes[half:])
        return [index not in collided for index in range(len(writes))]

    async def _together(self, writes: list[Write]) -> set[int]:
        places: dict[str, int] = {}
        operations = [_operation(write, places.setdefault(write.collection, len(places))) for write in writes]
        names = [{"ns": f"{self._database}.{name}"} for name in places]
        try:
            reply = await self._run(
                "admin", {"bulkWrite": 1, "ops": operations, "nsInfo": names, "errorsOnly": True, **_DURABLY}
            )
        except OperationFailure as error:
            if error.code not in _TOO_OLD:
                raise
            self._has_bulk_write = False
            return await self._by_collection(writes)
        faults = reply["cursor"]["firstBatch"]
        _check(reply, faults, reply["nErrors"])
        return {fault["idx"] for fault in faults}

    async def _by_collection(self, writes: list[Write]) -> set[int]:
        groups: dict[tuple[str, bool], list[int]] = {}
        for index, write in enumerate(writes):
            groups.setdefault((write.collection, write.where is None), []).append(index)
        collided: set[int] = set()
        for indexes in groups.values():
            reply = await self._run(self._database, _command([writes[index] for index in indexes]) | _DURABLY)
            faults = reply.get("writeErrors", [])
            _check(reply, faults, len(faults))
            collided.update(indexes[fault["index"]] for fault in faults)
        return collided


def _operation(write: Write, place: int) -> Document:
    if write.where is None:
        return {"insert": place, "document": write.content}
    return {"update": place, "filter": write.where, "updateMods": write.content, "upsert": write.upsert}


def _command(alike: list[Write]) -> Document:
    if alike[0].where is None:
        return {"insert": alike[0].collection, "documents": [write.content for write in alike]}
    updates = [{"q": write.where, "u": write.content, "upsert": write.upsert} for write in alike]
    return {"update": alike[0].collection, "updates": updates}


def _check(reply: Document, faults: list[Document], count: int) -> None:
    """A command succeeds even if its writes fail or are not durable, and only its reply says so."""
    for fault in (*faults, reply.get("writeConcernError")):
        if fault and fault.get("code") != _DUPLICATE_KEY:
            raise OperationFailure(fault.get("errmsg", "A write failed."), fault.get("code"))
    if len(faults) != count:
        raise OperationFailure("Not every failed write was listed.")
