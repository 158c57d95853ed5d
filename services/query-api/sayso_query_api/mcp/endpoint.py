"""MCP over streamable HTTP. It keeps no state, so any replica can answer any request."""

import asyncio
import importlib
from contextvars import ContextVar
from typing import TYPE_CHECKING

from starlette.types import ASGIApp, Receive, Scope, Send

from sayso_query_api.auth.users import User

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

_caller: ContextVar[User] = ContextVar("caller")


class McpEndpoint:
    def __init__(self, api: ASGIApp) -> None:
        """`api` is the routes without the guard, which a request to this endpoint has already passed."""
        self._api = api
        self._server: MCPServer | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._server is None:
            # The SDK takes about a second to import: not at start-up, and not on the loop.
            await asyncio.to_thread(importlib.import_module, "sayso_query_api.mcp.tools")
        from mcp.server.transport_security import TransportSecuritySettings

        server = self._server = self._server or self._create_server()
        # Host and Origin are the guard's to check.
        security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(stateless_http=True, json_response=True, transport_security=security)
        manager = server.session_manager
        # A manager for each request, so that the tools run in this task's context and end with it.
        _caller.set(scope["user"])
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    def _create_server(self) -> "MCPServer":
        import httpx2

        from sayso_query_api.mcp.tools import create_server

        return create_server(
            httpx2.AsyncClient(transport=httpx2.ASGITransport(self._as_caller), base_url="http://sayso")
        )

    async def _as_caller(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._api({**scope, "user": _caller.get()}, receive, send)
