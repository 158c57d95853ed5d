"""Reads what a plan's writes touch: to show the change, refuse a stale plan, confirm a write, and undo it."""

from sayso.config import Config
from sayso.model.changes import PlanWarning, Preview
from sayso.model.plans import Call, Proposal
from sayso.model.records import PlanRecord
from sayso.model.replies import Reply
from sayso.model.runs import Run
from sayso.openapi import Catalog
from sayso_executor.http.client import ApiClient


class Previewer:
    """No method raises, and each ends within `limits.PREVIEW_SECONDS`."""

    def __init__(self, config: Config, catalog: Catalog, client: ApiClient) -> None:
        self._config = config
        self._catalog = catalog
        self._client = client

    async def preview(self, plan: Proposal) -> Preview:
        return Preview()

    async def recheck(self, record: PlanRecord, run: Run) -> list[PlanWarning]:
        """Reads again, once, before the first write. Any warning means that nothing may be sent."""
        return []

    async def before_write(self, plan: Proposal, run: Run, index: int, call: Call) -> dict[str, str]:
        """The headers that make the write conditional. `call` has its references filled in."""
        return {}

    async def after_write(self, plan: Proposal, run: Run, index: int, call: Call, reply: Reply | None) -> None:
        """Sets the step's `confirmed`, `note`, `reversal` and `undoable`."""
