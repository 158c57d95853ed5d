"""The audit export: a line of JSON for each plan, complete in itself."""

import asyncio
from collections.abc import AsyncIterator

from sayso.model.formats import Published
from sayso.model.plans import Requirement
from sayso.model.records import PlanRecord
from sayso.model.replies import Reply
from sayso_query_api.queries import Queries
from sayso_query_api.views import PlanDetail, StepResult

# Runs are read this many at a time, in one query. Replies can be large, so they are read one by one.
_BATCH = 50


class AuditedStep(StepResult):
    reply: Reply | None


class AuditLine(PlanDetail, Published):
    digest: str | None
    policy: Requirement | None
    results: list[AuditedStep]  # type: ignore[assignment]


async def lines(queries: Queries, records: AsyncIterator[PlanRecord]) -> AsyncIterator[bytes]:
    async for batch in _batches(records):
        for record, run in zip(batch, await asyncio.gather(*map(queries.run, batch)), strict=True):
            detail, shown = await queries.detail(record, run), record.proposal
            results = [
                AuditedStep(**vars(result), reply=await queries.reply(run, number) if run else None)
                for number, result in enumerate(detail.results, 1)
            ]
            added = {"results": results, "digest": shown and shown.digest, "policy": shown and shown.policy}
            yield _one_line(AuditLine(**(vars(detail) | added)).model_dump_json())


def _one_line(text: str) -> bytes:
    """JSON allows these three raw, but many readers end a line at them."""
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return f"{text}\n".encode()


async def _batches(records: AsyncIterator[PlanRecord]) -> AsyncIterator[list[PlanRecord]]:
    batch: list[PlanRecord] = []
    async for record in records:
        batch.append(record)
        if len(batch) == _BATCH:
            yield batch
            batch = []
    yield batch
