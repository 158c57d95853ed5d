"""All that a route works with, wired together."""

from functools import cached_property

from sayso.config import Config
from sayso.infra.runtime.service import Runtime
from sayso.openapi import Catalog
from sayso.openapi.search import OperationSearch
from sayso_query_api.accepted import AcceptedCommands
from sayso_query_api.commands import Commands
from sayso_query_api.gateway import Gateway
from sayso_query_api.plan_cache import PlanCache
from sayso_query_api.queries import Queries


class Backend:
    def __init__(self, config: Config, catalog: Catalog, runtime: Runtime) -> None:
        self.config = config
        self.catalog = catalog
        self.runtime = runtime
        self.store = runtime.store
        self.gateway = Gateway(runtime.bus, runtime.store)
        accepted = AcceptedCommands()
        self.queries = Queries(self.store, self.gateway, accepted)
        self.commands = Commands(
            catalog, self.gateway, accepted, self.queries, PlanCache(config.approval.retention_days)
        )

    @cached_property
    def search(self) -> OperationSearch:
        return OperationSearch(self.config, self.catalog)
