"""One attempt at one call: credentials, the request, redirects and pages of a read, and the verdict."""

import asyncio
from dataclasses import replace
from typing import Self

import structlog

from sayso import limits
from sayso.config import Config
from sayso.config.apis import ApiConfig
from sayso.errors import ConfigError, SaysoError
from sayso.model.plans import Call, Proposal
from sayso.model.replies import Attempt, Reply
from sayso.openapi import Catalog
from sayso.openapi.model import Operation, WireRequest
from sayso.render.text import shorten
from sayso_executor.http.auth.credentials import Credentials
from sayso_executor.http.auth.oauth import Tokens
from sayso_executor.http.bodies import to_reply
from sayso_executor.http.pagination.pages import Pages
from sayso_executor.http.transport import NoResponse, Response, Transport
from sayso_executor.http.urls import on_same_server, same_path
from sayso_executor.http.verdicts import judge

log = structlog.get_logger()

_REDIRECTS = 5
# Above this, a reply is parsed in a thread so that other calls keep moving.
_LARGE_BYTES = 256 * 1024


class ApiClient:
    """Each API has its own connections, so one that hangs holds up no other."""

    def __init__(self, config: Config, catalog: Catalog) -> None:
        self._config = config
        self._catalog = catalog
        self._clients: dict[str, _Client] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for client in self._clients.values():
            await client.transport.close()

    async def send(
        self, call: Call, *, plan: Proposal, idempotency_key: str | None = None, headers: dict[str, str] | None = None
    ) -> Attempt:
        """Exactly one attempt, within the API's `timeout_seconds`. Never raises."""
        sent = False
        try:
            client = self._client(call.api)
            operation = self._catalog.find(call)
            request = self._catalog.request(call)
            request = replace(request, headers={**(headers or {}), **request.headers})
            if call.write and idempotency_key and (header := client.api.idempotency_header):
                request = replace(request, headers={**request.headers, header: idempotency_key})
            sent = True
            return await client.attempt(call, operation, request)
        except NoResponse as failure:
            return failure.attempt
        except SaysoError as error:
            return Attempt(verdict="refused", error=str(error))
        except Exception as error:
            # The type alone: a message or a traceback could quote a credential.
            fault = type(error).__name__
            log.error("call broke down", api=call.api, method=call.method, path=call.path, error=fault)
            return Attempt(verdict="unanswered" if sent else "refused", error=f"The call broke down in Sayso: {fault}.")

    def _client(self, name: str) -> "_Client":
        """Made on first use, so that one API's missing key stops no other."""
        if name not in self._clients:
            if name not in self._config.apis:
                raise ConfigError(f"The executor's configuration has no API called {name}.")
            self._clients[name] = _Client(name, self._config.apis[name])
        return self._clients[name]


class _Client:
    def __init__(self, name: str, api: ApiConfig) -> None:
        self.api = api
        self._credentials = Credentials(name, api)
        self.transport = Transport(api.ca_file)
        self._tokens = Tokens(api.oauth2, self.transport, self._credentials) if api.oauth2 else None

    async def attempt(self, call: Call, operation: Operation, request: WireRequest) -> Attempt:
        deadline = asyncio.get_running_loop().time() + self.api.timeout_seconds
        fetch = self._exchange if call.write else self._read
        response = await fetch(request, deadline, limits.REPLY_BYTES)
        reply = await self._reply(response)
        location = self._credentials.redactor.text(response.headers.get("Location", "").partition("?")[0])
        attempt = judge(response, reply, call.write, shorten(ascii(location)[1:-1], 200))
        if response.status == 401 and self._tokens:
            attempt.transient = True
        if attempt.verdict == "succeeded" and not call.write and reply.complete:
            pages = Pages(operation, response, reply.body)
            await self._fetch_rest(
                pages, request, call.max_pages - 1, deadline, limits.REPLY_BYTES - len(response.data)
            )
            reply.pages, reply.complete = pages.count, not pages.more
        return attempt

    async def _fetch_rest(self, pages: Pages, request: WireRequest, most: int, deadline: float, room: int) -> None:
        for _ in range(most):
            if pages.next_url is None:
                return
            try:
                response = await self._read(replace(request, url=pages.next_url), deadline, room)
            except NoResponse:
                return
            if not 200 <= response.status < 300 or response.cut:
                return
            room -= len(response.data)
            pages.add(response, (await self._reply(response)).body)

    async def _read(self, request: WireRequest, deadline: float, most: int) -> Response:
        """Follows a redirect that changes only the query or a final slash: another path was not approved."""
        response = await self._exchange(request, deadline, most)
        for _ in range(_REDIRECTS if request.method in ("GET", "HEAD") else 0):
            location = response.headers.get("Location") if response.status in (301, 302, 303, 307, 308) else None
            url = on_same_server(response.url, location) if location else None
            if url is None or not same_path(url, request.url):
                break
            response = await self._exchange(replace(request, url=url), deadline, most)
        return response

    async def _exchange(self, request: WireRequest, deadline: float, most: int) -> Response:
        token = await self._tokens.current(deadline) if self._tokens else None
        response = await self.transport.exchange(self._credentials.added_to(request, token), deadline, most)
        if response.status == 401 and self._tokens and token:
            self._tokens.drop(token)
        return response

    async def _reply(self, response: Response) -> Reply:
        if len(response.data) > _LARGE_BYTES:
            return await asyncio.to_thread(to_reply, response, self._credentials.redactor)
        return to_reply(response, self._credentials.redactor)
