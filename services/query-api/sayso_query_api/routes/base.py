"""What every route has in common: the request that it is given, and how it replies."""

import codecs
import re
from collections.abc import Callable, Coroutine
from typing import Any, cast

import pydantic_core
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from sayso_query_api.auth.users import User
from sayso_query_api.backend import Backend

# Replies hold other people's data: no cache may keep them, and no browser may take them for a page.
PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
# Room for the `messages` of a long conversation. What is kept of a body has tighter limits.
_BODY_BYTES = 4 * 2**20
_JSON = re.compile(r"application/([\w.-]+\+)?json\s*(;.*)?", re.IGNORECASE)


class ApiRequest(Request):
    """Cheaper than FastAPI's dependencies, on the routes that every plan passes."""

    @property
    def caller(self) -> User:
        return cast(User, self.scope["user"])

    @property
    def backend(self) -> Backend:
        return cast(Backend, self.app.state.backend)

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            # A form on another site can send the other types without the browser asking us first.
            if not _JSON.fullmatch(self.headers.get("content-type", "")):
                raise HTTPException(415, "Send a JSON body, with Content-Type: application/json.")
            received = bytearray()
            async for chunk in self.stream():
                received += chunk
                if len(received) > _BODY_BYTES:
                    raise HTTPException(413, f"body: is larger than {_BODY_BYTES // 2**20} MiB; send less")
            self._body = bytes(received)
        return self._body

    async def json(self) -> Any:
        """Unlike the standard parser, this one refuses lone surrogates, and says where on any failure."""
        try:
            return pydantic_core.from_json((await self.body()).removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            raise HTTPException(422, f"body: is not usable JSON ({error})") from None


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def as_api_request(request: Request) -> Response:
            return await handle(ApiRequest(request.scope, request.receive))

        return as_api_request


def new_router(prefix: str = "/api/v3") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_Route, generate_unique_id_function=lambda route: route.name)


def as_json(model: BaseModel, status: int = 200) -> Response:
    """Serialised here, so that FastAPI does not validate it again."""
    return Response(pydantic_core.to_json(model), status, PRIVATE, "application/json")
