"""The load: users who ask, decide, and answer requests for help.

One repeats a request only until it is accepted. Repeating it after that would hide its loss.
"""

import asyncio
import contextlib
import json
import random
import uuid

import aiohttp
from nats.errors import Error as NatsError

from sayso.model import ids
from sayso.model.sessions import RESTING
from tests.chaos.checker import Story, call_key
from tests.harness.client import create, delete

_RETRY_SECONDS = 0.5
_SILENCE_SECONDS = 15


def received(target):
    return [call_key(request.method, request.path, request.body) for request in target.requests]


class Doors:
    """The ways in. Each call goes on trying, on any replica, until it is answered."""

    def __init__(self, urls, http, jetstream):
        self._urls, self._http, self._jetstream = urls, http, jetstream

    async def post(self, path, body, key):
        """None if it was accepted, or else the refusal."""
        while True:
            url, headers = random.choice(self._urls) + path, {"Idempotency-Key": key}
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


class User:
    """Has one task. A fifth ask the planner over NATS; the rest submit one to three writes over HTTP."""

    def __init__(self, rng, doors, target):
        self._rng, self._doors, self._target = rng, doors, target
        self.story = Story(str(uuid.UUID(int=rng.getrandbits(128), version=4)))
        self.over_nats = rng.random() < 0.2
        self._intent = rng.choices(("approve", "reject", "replace"), (8, 1, 1))[0]
        self._inputs = 0
        self._running = []

    async def work(self):
        await self._ask()
        async with contextlib.aclosing(self._doors.follow(self.story.session_id)) as messages:
            async for message in messages:
                self.story.live.append(message)
                metadata = message["metadata"]
                if metadata["kind"] == "plan":
                    await self._decide(metadata["proposal"])
                elif metadata["kind"] == "help":
                    await self._help(message)
                if metadata["state"] in RESTING or self.story.refusals:
                    return

    async def _ask(self):
        order = self._rng.randrange(10**9, 10**10)
        if self.over_nats:
            return await self._say(f"Delete order {order}")
        steps = [create(f"Order {order}"), create(f"Gift with {order}"), delete(order)][: self._rng.randint(1, 3)]
        body = {"description": f"Order {order}", "steps": steps, "session_id": self.story.session_id}
        return await self._post("/api/v3/plans", body)

    async def _decide(self, proposal):
        intent, self._intent = self._intent, "approve"
        if intent == "replace":
            return await self._ask()
        if intent == "approve":
            self._approving(proposal)
        if self.over_nats:
            return await self._say(intent, plan_id=proposal["plan_id"])
        body = {"decision": intent, "digest": proposal["digest"]}
        return await self._post(f"/api/v3/plans/{proposal['plan_id']}/decision", body)

    def _approving(self, proposal):
        self._running = [call_key(step["method"], step["target"], step.get("body")) for step in proposal["steps"]]
        for call in self._running:
            self.story.approved.setdefault(call, len(self._target.requests))

    async def _help(self, message):
        """Takes Sayso's word that a failed step was not sent, and looks at the target about an unknown one."""
        word = "accept"
        if message["metadata"]["unknown"]:
            call = self._running[int(message["content"].partition("## Step ")[2].split()[0]) - 1]
            if call in received(self._target):
                word = "done"
                self.story.unknown_arrived += 1
            else:
                # Not `resend`: a repeat that the user asked for would blunt the check for repeats.
                word = "cancel"
                self.story.unknown_absent.append(call)
        else:
            self._approving(message["metadata"]["proposal"])
        await self._say(word, plan_id=message["plan_id"])

    async def _say(self, words, **fields):
        body = {"message": words, "session_id": self.story.session_id, **fields}
        if not self.over_nats:
            return await self._post("/api/v3/chat", body)
        key = self._next_key()
        await self._doors.publish({"id": key, **body})
        return self.story.accepted.append(ids.derived("nats", "local", key))

    async def _post(self, path, body):
        key = self._next_key()
        if refusal := await self._doors.post(path, body, key):
            self.story.refusals.append(refusal)
        else:
            self.story.accepted.append(ids.derived("http", "local", key))

    def _next_key(self):
        self._inputs += 1
        return f"{self.story.session_id}/{self._inputs}"
