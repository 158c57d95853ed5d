"""The upkeep of both servers, which the approval service does for all four."""

from datetime import timedelta

from sayso.config.approval import ApprovalConfig
from sayso.infra.runtime.service import Runtime
from sayso.model.formats import utc_now

_INDEX_SECONDS = 10
_TRIM_SECONDS = 60


def schedule(runtime: Runtime, config: ApprovalConfig) -> None:
    async def trim_streams() -> None:
        days = config.retention_days
        await runtime.bus.trim(utc_now() - timedelta(days=days) if days else None)

    seconds = max(config.sweep_seconds, 1)
    # MongoDB may come back without its data. Asking for an index that exists does nothing.
    runtime.every(min(seconds, _INDEX_SECONDS), runtime.store.create_indexes)
    runtime.every(min(seconds, _TRIM_SECONDS), trim_streams)
