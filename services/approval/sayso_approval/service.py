"""Wires the approval service together."""

from contextlib import AsyncExitStack
from functools import partial

from nats.aio.msg import Msg

from sayso.config import Config
from sayso.config.identity import LOCAL_USER
from sayso.contracts.commands import AnyCommand
from sayso.contracts.events import PlanCompleted, PlanFailed, PlanPreviewed, PlanProposed, RunEnded, RunProgressed
from sayso.infra.bus import topology
from sayso.infra.bus.delivery import parse
from sayso.infra.runtime import maintenance
from sayso.infra.runtime.service import Runtime, until_available
from sayso.infra.store import Store
from sayso.infra.store.backfill import backfill_tasks
from sayso.openapi import Catalog
from sayso.routines.library import load_routines
from sayso_approval import metrics
from sayso_approval.engine import Engine
from sayso_approval.intake import Intake
from sayso_approval.sweeper import Sweeper


async def serve(config: Config, catalog: Catalog, host: str, port: int | None) -> None:
    runtime = Runtime("approval")
    bus, store = runtime.bus, runtime.store
    engine = Engine(config, catalog, store, bus)

    async def on_command(message: Msg) -> None:
        await engine.apply(parse(AnyCommand, message).root)

    async def on_event(model: type[PlanProposed | PlanPreviewed | RunEnded | RunProgressed], message: Msg) -> None:
        await engine.apply(parse(model, message))

    bus.consume(topology.INTAKE, Intake(config, load_routines(config, catalog), bus, store).forward)
    for partition in topology.PARTITIONS:
        bus.consume(partition, on_command)
    bus.consume(topology.PROPOSALS, partial(on_event, PlanProposed), at_once=256)
    bus.consume(topology.COMPLETIONS, partial(on_event, PlanCompleted), at_once=256)
    bus.consume(topology.FAILURES, partial(on_event, PlanFailed), at_once=256)
    bus.consume(topology.PROGRESS, partial(on_event, RunProgressed), at_once=32)
    users = [LOCAL_USER] if config.single_user else config.users
    bus.provides = [topology.REQUESTS, topology.APPROVALS, *map(topology.mailbox, users)]
    if any(api.preview for api in config.apis.values()):
        bus.consume(topology.PREVIEWS, partial(on_event, PlanPreviewed), at_once=256)
        bus.provides.append(topology.PREVIEW_REQUESTS)
    Sweeper(config.approval, store, engine).schedule(runtime)
    maintenance.schedule(runtime, config.approval)
    runtime.gauges.append(partial(metrics.count_pending, store))

    async with AsyncExitStack() as stack:
        await stack.enter_async_context(runtime.probes(host, port))
        if config.webhooks:
            from sayso_approval.notifications import webhooks

            await stack.enter_async_context(webhooks.attach(runtime, config))
        if config.slack:
            from sayso_approval.notifications import slack

            await stack.enter_async_context(slack.attach(runtime, config, config.slack))
        await runtime.run(prepare=store.create_indexes, background=partial(_list_earlier_tasks, store))


async def _list_earlier_tasks(store: Store) -> None:
    """Gives the plans of release 0.1.0 their rows in the history, while the service is already serving."""

    async def backfill() -> None:
        await backfill_tasks(store)

    await until_available(backfill)
