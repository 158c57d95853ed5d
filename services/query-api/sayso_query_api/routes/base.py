"""What every route has in common: the request that it is given, and how it replies."""

import codecs
import re
from collections.abc import Callable, Coroutine
from typing import Any, cast

import pydantic_core
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from sayso.model import jsontext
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
    def user(self) -> User:
        return cast(User, self.scope["user"])

    @property
    def backend(self) -> Backend:
        return cast(Backend, self.app.state.backend)

    @property
    def public_url(self) -> str:
        """Where people reach the inbox."""
        return (self.backend.config.http.public_url or str(self.base_url)).rstrip("/")

    async def read(self, most_bytes: int) -> bytes:
        """The body. One that is too large is refused as soon as that is known."""
        too_large = HTTPException(413, f"body: is larger than {most_bytes // 2**20} MiB; send less")
        if int(self.headers.get("content-length", 0)) > most_bytes:
            raise too_large
        received = bytearray()
        async for chunk in self.stream():
            received += chunk
            if len(received) > most_bytes:
                raise too_large
        return bytes(received)

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            body = await self.read(_BODY_BYTES)
            # A form on another site can send the other types without the browser asking us first.
            if body and not _JSON.fullmatch(self.headers.get("content-type", "")):
                raise HTTPException(415, "Send a JSON body, with Content-Type: application/json.")
            self._body = body
        return self._body

    async def json(self) -> Any:
        text = (await self.body()).removeprefix(codecs.BOM_UTF8)
        try:
            # Unlike the parser that keeps decimals exact, this one refuses lone surrogates and deep nesting.
            pydantic_core.from_json(text)
            return jsontext.loads(text)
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
    return Response(jsontext.to_json(model, by_alias=True), status, PRIVATE, "application/json")
