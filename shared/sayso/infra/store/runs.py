"""Runs, and the replies that are too large to keep in them."""

import asyncio
import zlib

from pymongo import IndexModel

from sayso.infra.store.documents import pack, unpack
from sayso.infra.store.mongo import Collection, Document
from sayso.model.formats import FORMAT
from sayso.model.jsontext import to_json
from sayso.model.replies import Reply
from sayso.model.runs import LateResult, Run, StepRun

_INLINE_BYTES = 2048


class Runs:
    REPLY_INDEXES = (IndexModel(["plan_id"]),)

    def __init__(self, runs: Collection, replies: Collection) -> None:
        self.collection = runs
        self.replies = replies

    async def get(self, plan_id: str) -> Run | None:
        document = await self.collection.get(plan_id)
        return unpack(Run, document) if document else None

    async def save(self, run: Run) -> bool:
        """Create or update the run. False if another owns it. Safe to repeat after an error."""
        run.revision += 1
        if run.revision == 1:
            return await self.collection.insert(_document(run))
        return await self.collection.put(_document(run), {"owner": run.owner, "revision": {"$lt": run.revision}})

    async def take_over(self, run: Run, owner: str) -> bool:
        """Save the run under a new owner. False if it has changed since it was read."""
        as_read = {"owner": run.owner, "revision": run.revision}
        run.owner, run.revision = owner, run.revision + 1
        return await self.collection.put(_document(run), as_read)

    async def keep_reply(self, run: Run, index: int, reply: Reply) -> None:
        step = run.steps[index]
        text = to_json(reply).encode()
        if len(text) <= _INLINE_BYTES:
            step.reply, step.reply_id = reply, None
            return
        step.reply, step.reply_id = None, f"{run.plan_id}:{index + 1}:{run.owner}:{step.attempts}"
        packed = await asyncio.to_thread(zlib.compress, text, 1)
        await self.replies.insert({"_id": step.reply_id, "format": FORMAT, "plan_id": run.plan_id, "zlib": packed})

    async def reply_of(self, step: StepRun, most_bytes: int | None = None) -> Reply | None:
        """None if the step has no reply, or a large one that takes more than `most_bytes` as JSON."""
        if step.reply_id is None or (document := await self.replies.get(step.reply_id)) is None:
            return step.reply
        inflating = zlib.decompressobj()
        data = await asyncio.to_thread(
            inflating.decompress, document["zlib"], 0 if most_bytes is None else most_bytes + 1
        )
        return unpack(Reply, {**document, "data": data}) if inflating.eof else None

    async def keep_late(self, plan_id: str, late: LateResult) -> None:
        await self.replies.insert(pack(f"{plan_id}:late:{late.step}", late, plan_id=plan_id))

    async def late_result(self, plan_id: str, step: int) -> LateResult | None:
        """`step` counts from 1. Worth asking only about a step that is `unknown`."""
        document = await self.replies.get(f"{plan_id}:late:{step}")
        return unpack(LateResult, document) if document else None


def _document(run: Run) -> Document:
    return pack(run.plan_id, run, owner=run.owner, revision=run.revision)
