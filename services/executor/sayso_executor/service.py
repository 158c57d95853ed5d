"""Wires the executor together."""

import structlog

from sayso.config import Config
from sayso.infra.bus import topology
from sayso.infra.runtime.service import Runtime
from sayso.openapi import Catalog
from sayso_executor.consumer import Executor
from sayso_executor.http import ApiClient, missing_credentials
from sayso_executor.runner import GRACE_SECONDS, Tools

log = structlog.get_logger()

# Room beyond what the APIs may take, so that there is always some for turning a message away.
_SPARE_WORKERS = 16


async def serve(config: Config, catalog: Catalog, host: str, port: int | None) -> None:
    runtime = Runtime("executor")
    apis = config.apis.values()
    missing = missing_credentials(config)
    for api, variables in missing.items():
        log.warning("no plan will be made for this API until these variables are set", api=api, variables=variables)

    async with runtime.probes(host, port), ApiClient(config, catalog) as caller:
        executor = Executor(Tools(config, catalog, runtime.store, runtime.bus, caller, runtime.stopping))
        workers = sum(api.max_concurrent_plans for api in apis) + _SPARE_WORKERS
        runtime.bus.consume(topology.APPROVALS, executor.on_approved, at_once=workers)
        await runtime.run(
            prepare=lambda: runtime.store.report_missing_credentials(missing),
            grace_seconds=max(api.timeout_seconds for api in apis) + GRACE_SECONDS,
        )
