"""All that a route works with, wired together."""

from sayso.config import Config
from sayso.infra.runtime.service import Runtime
from sayso.openapi import Catalog
from sayso.openapi.search import OperationSearch
from sayso.routines.library import load_routines
from sayso_query_api.accepted import AcceptedCommands
from sayso_query_api.commands import Commands
from sayso_query_api.dispatch import Dispatcher
from sayso_query_api.gateway import Gateway
from sayso_query_api.plan_cache import PlanCache
from sayso_query_api.queries import Queries
from sayso_query_api.submitted_steps import SubmittedSteps
from sayso_query_api.task_queries import TaskQueries


class Backend:
    def __init__(self, config: Config, catalog: Catalog, runtime: Runtime) -> None:
        self.config = config
        self.catalog = catalog
        self.runtime = runtime
        self.routines = load_routines(config, catalog)
        self.store = store = runtime.store
        self.gateway = gateway = Gateway(runtime.bus, store)
        accepted, plan_cache = AcceptedCommands(), PlanCache(config.approval.retention_days)
        self.queries = Queries(config, store, gateway, accepted)
        self.tasks = TaskQueries(config, store, self.queries)
        self.dispatcher = Dispatcher(store, gateway, accepted, plan_cache)
        steps = SubmittedSteps(config, catalog, store, gateway)
        self.commands = Commands(store, gateway, self.dispatcher, self.queries, steps, plan_cache, self.routines)
        self._search: OperationSearch | None = None
        self._searched = catalog.operations

    @property
    def search(self) -> OperationSearch:
        """Built when first needed, and again when an API whose document was out of reach has been loaded."""
        if self._search is None or self._searched is not self.catalog.operations:
            self._searched = self.catalog.operations
            self._search = OperationSearch(self.config, self.catalog)
        return self._search
