"""Reads the store on a caller's behalf. What is not theirs to read is not found."""

import asyncio
from uuid import UUID

from sayso.infra.store import Store
from sayso.infra.store.history import cursor_of
from sayso.model.records import PlanRecord, PlanStatus
from sayso.model.replies import Reply
from sayso.model.runs import Run, StepRun
from sayso.model.sessions import Turn
from sayso_query_api import views
from sayso_query_api.accepted import AcceptedCommands
from sayso_query_api.auth.users import User
from sayso_query_api.gateway import Gateway
from sayso_query_api.refusals import not_found, promptly

# Another replica may have handed out the id a moment before the approval service stores it.
_SECOND_LOOK_SECONDS = 0.25


def parse_id(text: str, thing: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise not_found(thing) from None


async def _worth_a_second_look(id: UUID) -> bool:
    """Only ids of the kind that Sayso derives are waited for."""
    if id.version == 5:
        await asyncio.sleep(_SECOND_LOOK_SECONDS)
    return id.version == 5


class Queries:
    def __init__(self, store: Store, gateway: Gateway, accepted: AcceptedCommands) -> None:
        self._store = store
        self._gateway = gateway
        self._accepted = accepted

    @property
    def store_is_up(self) -> bool:
        return self._store.database.is_up

    async def turn(self, caller: User, session_id: str) -> Turn:
        id = parse_id(session_id, "Session")
        turn = await self._turn(caller, str(id))
        if turn is None and await _worth_a_second_look(id):
            turn = await self._turn(caller, str(id))
        if turn is None:
            raise not_found("Session")
        return turn

    async def _turn(self, caller: User, session_id: str) -> Turn | None:
        async with promptly():
            session = await self._gateway.session(session_id)
        entry = self._accepted.of_sessions.get(session_id)
        if entry and entry.open(session):
            return entry.turn if caller.may_read(session.user if session else entry.user) else None
        return session.turn() if session and caller.may_read(session.user) else None

    async def record(self, caller: User, plan_id: str) -> PlanRecord:
        id = parse_id(plan_id, "Plan")
        record = await self._record(caller, str(id))
        if record is None and await _worth_a_second_look(id):
            record = await self._record(caller, str(id))
        if record is None:
            raise not_found("Plan")
        return record

    async def _record(self, caller: User, plan_id: str) -> PlanRecord | None:
        async with promptly():
            record = await self._store.plans.get(plan_id)
            if record is None and (entry := self._accepted.of_plans.get(plan_id)):
                session = await self._gateway.session(entry.turn.session_id)
                record = entry.plan if entry.open(session) else await self._store.plans.get(plan_id)
        return record if record and caller.may_read(record.user) else None

    async def with_messages(self, record: PlanRecord) -> views.PlanWithMessages:
        async with promptly():
            plan = views.plan(record, await self._live_run(record))
            messages = await self._store.messages.of_plan(record)
        return views.PlanWithMessages(plan=plan, messages=messages, m_plan=None, team=None, streaming_message=None)

    async def page(
        self, caller: User, statuses: list[PlanStatus], session_id: str | None, limit: int, cursor: str | None
    ) -> views.PlanPage:
        # Only its run tells an approved plan from one in progress.
        stored = list({*statuses, *views.LIVE}) if set(statuses) & set(views.LIVE) else statuses
        async with promptly():
            found = await self._store.plans.newest(
                limit + 1, user=caller.only, session_id=session_id, statuses=stored, before=cursor
            )
            records = found[:limit]
            runs = await asyncio.gather(*map(self._live_run, records))
        entries = map(views.entry, records, runs)
        return views.PlanPage(
            plans=[entry for entry in entries if not statuses or entry.status in statuses],
            next_cursor=cursor_of(records[-1]) if len(found) > limit else None,
        )

    async def run(self, record: PlanRecord) -> Run | None:
        async with promptly():
            return await self._store.runs.get(record.id) if record.proposal else None

    async def detail(self, record: PlanRecord, run: Run | None) -> views.PlanDetail:
        calls = views.calls_of(record)
        results: list[views.StepResult] = []
        steps = run.steps if run else [StepRun()] * len(calls)
        for call, status, step in zip(calls, views.step_statuses(record, run), steps, strict=False):
            late = await self._late(run, len(results) + 1) if run else None
            results.append(views.result(call, status, step, late))
        return views.PlanDetail(**vars(views.entry(record, run)), request=record.request, results=results)

    async def reply(self, run: Run, number: int) -> Reply | None:
        """What the API answered to the step, even if that came too late to count."""
        step = await self._late(run, number) or run.steps[number - 1]
        async with promptly():
            return await self._store.runs.reply_of(step)

    async def _late(self, run: Run, number: int) -> StepRun | None:
        if run.steps[number - 1].status != "unknown":
            return None
        async with promptly():
            late = await self._store.runs.late_result(run.plan_id, number)
        return late.result if late else None

    async def _live_run(self, record: PlanRecord) -> Run | None:
        return await self._store.runs.get(record.id) if record.status in views.LIVE else None
