"""What each API can do, and the exact request that a step makes of it."""

from sayso.openapi.catalog import ApiUnavailableError, Catalog, load_catalog
from sayso.openapi.load.api import load_api
from sayso.openapi.model import Api, Body, Link, Operation, Paging, Parameter, Schema, WireRequest

__all__ = [
    "Api",
    "ApiUnavailableError",
    "Body",
    "Catalog",
    "Link",
    "Operation",
    "Paging",
    "Parameter",
    "Schema",
    "WireRequest",
    "load_api",
    "load_catalog",
]
