"""What the scenarios share."""

import asyncio
import contextlib
import json
import threading
import uuid

from tests.harness.stack import shop
from tests.harness.target import Answer

KEY = "key-that-only-the-shop-may-see"

TEAM_SETTINGS = """
timeout_seconds = 8
headers = { X-Key = "${SHOP_KEY}" }

[users]
ada = { token = "${ADA_TOKEN}", roles = ["request", "approve"] }
bob = { token = "${BOB_TOKEN}", roles = ["approve"] }
cy = { token = "${CY_TOKEN}", roles = ["approve"] }

[[policy]]
match = "DELETE /shelves/*"
approvals = 0

[[policy]]
match = "DELETE /shelves/vault"
deny = true

[[policy]]
match = "DELETE /orders/22*"
approvals = 2
"""


def fragile_config(target, settings=""):
    return shop(target, f"timeout_seconds = 4\n{settings}")


@contextlib.contextmanager
def reconfigured(stack, config, service):
    """The service runs with this configuration inside the block, and is left stopped."""
    original = stack.config.read_text()
    stack.kill(service)
    stack.config.write_text(config)
    try:
        yield stack.start(service)
    finally:
        stack.kill(service)
        stack.config.write_text(original)


@contextlib.contextmanager
def paused(*processes):
    for process in processes:
        process.pause()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


def hold_reply(target, line):
    """The next such request is answered once the event is set."""
    gate = threading.Event()
    target.script(line, Answer(201, {"id": 1}, gate=gate))
    return gate


def query(turn, message, **fields):
    """The payload that says `message` in the turn's session, over NATS."""
    body = {"id": str(uuid.uuid4()), "session_id": turn["session_id"], "message": message, **fields}
    return json.dumps(body).encode()


def deliver_again(stack, turn):
    """Publish a copy of every query, command and event of the session."""

    async def repeat(jetstream):
        for stream in ("SAYSO_QUERIES", "SAYSO_COMMANDS", "SAYSO_PLANS"):
            last = (await jetstream.stream_info(stream)).state.last_seq
            for message in await asyncio.gather(*(jetstream.get_msg(stream, seq + 1) for seq in range(last))):
                if turn["session_id"].encode() in message.data:
                    await jetstream.publish(message.subject, message.data)

    stack.on_nats(repeat)


def contents(client, turn):
    return [message["content"] for message in client.messages(turn)]
