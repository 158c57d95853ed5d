"""The ASGI application: the routes, behind the guard."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.routing import Route
from starlette.types import ASGIApp

from sayso_query_api.auth.middleware import Guard
from sayso_query_api.backend import Backend
from sayso_query_api.mcp.endpoint import McpEndpoint
from sayso_query_api.refusals import explain_errors
from sayso_query_api.routes import (
    conversation,
    files,
    health,
    operations,
    page,
    pauses,
    plans,
    reports,
    routines,
    sign_in,
    slack,
    socket,
    tasks,
)

# Tried in this order, so the busiest come first.
_PARTS = (
    conversation,
    plans,
    tasks,
    socket,
    pauses,
    operations,
    routines,
    files,
    reports,
    health,
    page,
    sign_in,
    slack,
)


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The guard is no dependency of a route, so FastAPI does not know of the login."""
        document = super().openapi()
        document["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
        for path, item in document["paths"].items():
            if path.startswith("/api/") and not self.state.backend.config.single_user:
                for operation in item.values():
                    operation["security"] = [{"bearer": []}]
        return document


def create_app(backend: Backend) -> ASGIApp:
    api = _Api(
        title="Sayso",
        summary="Plans HTTP calls, holds them until a person approves, and sends those and no others.",
        version=version("sayso"),
        routes=[route for part in _PARTS for route in part.router.routes],
        # Both pages would load scripts from another site.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    api.state.backend = backend
    api.router.routes.append(Route("/mcp", McpEndpoint(api)))
    explain_errors(api)
    return Guard(api, backend)
