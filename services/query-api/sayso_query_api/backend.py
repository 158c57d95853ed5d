"""All that a route works with, wired together."""

from functools import cached_property

from sayso.catalog import Catalog
from sayso.config import Config
from sayso.runtime import Runtime
from sayso.search import OperationSearch
from sayso_query_api.desk import Desk
from sayso_query_api.gateway import Gateway
from sayso_query_api.promises import Promises
from sayso_query_api.reader import Reader
from sayso_query_api.shown import Shown


class Backend:
    def __init__(self, config: Config, catalog: Catalog, runtime: Runtime) -> None:
        self.config = config
        self.catalog = catalog
        self.runtime = runtime
        self.store = runtime.store
        self.gateway = Gateway(runtime.bus, runtime.store)
        promises = Promises()
        self.reader = Reader(self.store, self.gateway, promises)
        self.desk = Desk(catalog, self.gateway, promises, self.reader, Shown(config.approval.retention_days))

    @cached_property
    def search(self) -> OperationSearch:
        return OperationSearch(self.config, self.catalog)
