"""How the users reach Sayso: over HTTP, NATS and the WebSocket."""

import asyncio
import contextlib
import json
import random

import aiohttp
from nats.errors import Error as NatsError

_RETRY_SECONDS = 0.5
_SILENCE_SECONDS = 15


class Doors:
    """The ways in. Each call goes on trying, on any replica, until it is answered."""

    def __init__(self, urls, http, jetstream):
        self._urls, self._http, self._jetstream = urls, http, jetstream

    async def post(self, path, body, key):
        """None if it was accepted, or else the refusal."""
        while True:
            url, headers = random.choice(self._urls) + path, {"Idempotency-Key": key} if key else {}
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                async with self._http.post(url, json=body, headers=headers, params={"wait": 0}) as response:
                    text = await response.text()
                if response.status != 503:
                    return None if response.ok else f"{response.status} {text}"
            await asyncio.sleep(_RETRY_SECONDS)

    async def publish(self, query):
        while True:
            with contextlib.suppress(NatsError, TimeoutError):
                return await self._jetstream.publish("query.submitted.local", json.dumps(query).encode())
            await asyncio.sleep(_RETRY_SECONDS)

    async def follow(self, session_id):
        after = 0
        while True:
            url = f"{random.choice(self._urls)}/api/v3/socket/{session_id}?after={after}"
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                async with self._http.ws_connect(url) as socket:
                    while (frame := await socket.receive(_SILENCE_SECONDS)).type is aiohttp.WSMsgType.TEXT:
                        after = (message := frame.json())["metadata"]["seq"]
                        yield message
            await asyncio.sleep(_RETRY_SECONDS)
