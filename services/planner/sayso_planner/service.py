"""Wires the planner together: `plan.requested` in, `plan.proposed` out."""

import structlog
from nats.aio.msg import Msg

from sayso import limits
from sayso.config import Config
from sayso.contracts.events import PlanProposed, PlanRequested
from sayso.contracts.planning import Draft
from sayso.errors import UnavailableError
from sayso.infra.bus import topology
from sayso.infra.bus.delivery import parse
from sayso.infra.runtime import logs
from sayso.infra.runtime.service import Runtime
from sayso.infra.store import Store
from sayso.openapi import Catalog
from sayso_planner import compose
from sayso_planner.choose import choose_planner
from sayso_planner.interface import Lookup, Planner

log = structlog.get_logger()

_AT_ONCE = 16


async def serve(config: Config, catalog: Catalog, host: str, port: int | None) -> None:
    runtime = Runtime("planner")
    planner = choose_planner(config, catalog)

    async def on_requested(message: Msg) -> None:
        request = parse(PlanRequested, message)
        logs.about(session_id=request.session_id, plan_id=request.plan_id)
        draft = await _draft(planner, runtime.store, request)
        log.info("planned", kind=draft.kind, steps=len(draft.steps))
        await runtime.bus.announce(
            PlanProposed(
                id=f"{PlanProposed.subject}:{request.plan_id}",
                session_id=request.session_id,
                plan_id=request.plan_id,
                draft=draft,
            )
        )

    runtime.bus.consume(topology.REQUESTS, on_requested, at_once=_AT_ONCE)
    async with runtime.probes(host, port):
        await runtime.run()


async def _draft(planner: Planner, store: Store, request: PlanRequested) -> Draft:
    """Always an answer, so that the user is not left waiting for the deadline."""
    lookups = [lookup for plan_id in request.lookups for lookup in await _lookups(store, plan_id)]
    try:
        draft = await compose.plan(planner, request.ask, lookups, request.lines)
    except UnavailableError:
        raise
    except Exception:
        log.exception("the planner failed")
        return Draft(kind="error", reply="The planner failed on this request; its log says why. Ask in other words.")
    if len(draft.model_dump_json().encode()) > limits.EVENT_BYTES - 1024:
        return Draft(kind="error", reply="The plan would be too large to show. Ask for less at a time.")
    return draft


async def _lookups(store: Store, plan_id: str) -> list[Lookup]:
    """Replies come by reference, since one can be larger than a NATS message."""
    plan, run = await store.plans.get(plan_id), await store.runs.get(plan_id)
    if plan is None or plan.proposal is None or run is None:
        return []
    return [
        Lookup((step.sent or call).as_step(), number, reply.body, reply.complete)
        for number, (call, step) in enumerate(zip(plan.proposal.steps, run.steps, strict=True), 1)
        if step.status == "completed" and (reply := await store.runs.reply_of(step))
    ]
