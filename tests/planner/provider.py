"""A model provider on loopback that speaks the OpenAI and Anthropic protocols from a script."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import TestServer

REFUSAL = object()
SILENCE = object()


@dataclass
class Failure:
    status: int
    message: str = "It went wrong"
    headers: dict = field(default_factory=dict)


class Provider:
    """Gives each entry of `script` in turn, and the last one from then on. A string is sent as plain text."""

    def __init__(self):
        self.url = ""
        self.script = []
        self.requests = []
        self.closing = asyncio.Event()

    def prompt(self, number=-1):
        content = self.requests[number]["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]

    async def handle(self, request):
        body = await request.json()
        self.requests.append({**body, "route": request.path, "headers": request.headers})
        answer = self.script[min(len(self.requests), len(self.script)) - 1]
        if answer is SILENCE:
            await self.closing.wait()
            return web.Response(status=500)
        if isinstance(answer, Failure):
            error = {"type": "error", "error": {"type": "some_error", "message": answer.message}}
            return web.json_response(error, status=answer.status, headers=answer.headers)
        if isinstance(answer, bytes):
            return web.Response(body=answer, content_type="application/json")
        return web.json_response((_message if request.path == "/v1/messages" else _completion)(body, answer))


def _completion(body, answer):
    if answer is REFUSAL:
        message = {"content": None, "refusal": "I will not"}
    elif isinstance(answer, str) or not body.get("tools"):
        message = {"content": answer if isinstance(answer, str) else json.dumps(answer)}
    else:
        function = {"name": body["tools"][0]["function"]["name"], "arguments": json.dumps(answer)}
        message = {"content": None, "tool_calls": [{"id": "call", "type": "function", "function": function}]}
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": body["model"], "choices": [choice]}


def _message(body, answer):
    if answer is REFUSAL:
        content, reason = [], "refusal"
    elif isinstance(answer, str):
        content, reason = [{"type": "text", "text": answer}], "end_turn"
    else:
        content = [{"type": "tool_use", "id": "call", "name": body["tools"][0]["name"], "input": answer}]
        reason = "tool_use"
    envelope = {"id": "1", "type": "message", "role": "assistant", "model": body["model"]}
    return {**envelope, "content": content, "stop_reason": reason, "usage": {"input_tokens": 1, "output_tokens": 1}}


@asynccontextmanager
async def running_provider():
    provider = Provider()
    app = web.Application()
    app.add_routes([web.post(route, provider.handle) for route in ("/v1/chat/completions", "/v1/messages")])
    async with TestServer(app, host="127.0.0.1") as server:
        provider.url = str(server.make_url("/v1"))
        try:
            yield provider
        finally:
            provider.closing.set()
