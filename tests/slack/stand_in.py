"""A stand-in for Slack. It keeps a channel, refuses what breaks Slack's documented limits, and signs presses."""

import hmac
import json
import time
from urllib.parse import urlencode

from slack_sdk.models.blocks import Block

from tests.harness.processes import eventually
from tests.harness.target import Answer, Target

BOT_TOKEN, SIGNING_SECRET, CHANNEL = "xoxb-stand-in", "5ec2e7" * 5, "C0123ABCD"


def walk(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(child)


def text_of(message):
    return "".join(part["text"] for part in walk(message["blocks"]) if part.get("type") in ("text", "link"))


def buttons_of(message):
    return {part["action_id"]: part for part in walk(message["blocks"]) if part.get("type") == "button"}


def check_limits(message):
    """The SDK's models hold the limits of each block and button."""
    assert 0 < len(message["text"]) <= 4000 and 0 < len(message["blocks"]) <= 50
    assert len(json.dumps(message["blocks"])) <= 13_000
    for block in message["blocks"]:
        Block.parse(block).to_dict()
    for part in walk(message["blocks"]):
        assert part.get("text", "-") and part.get("elements", "-"), part
        assert len(part.get("value", "")) <= 2000 and len(part.get("url", "")) <= 3000


class Slack(Target):
    def __init__(self):
        super().__init__()
        self.messages, self.whispers = {}, []

    def usual(self, request):
        if request.path == "/respond":
            assert (request.body["response_type"], request.body["replace_original"]) == ("ephemeral", False)
            self.whispers.append(request.body["text"])
            return Answer(200, b"ok")
        assert request.headers["Authorization"] == f"Bearer {BOT_TOKEN}" and request.body["channel"] == CHANNEL
        check_limits(request.body)
        ts = request.body["ts"] if request.path == "/api/chat.update" else f"{time.time():.6f}"
        if request.path == "/api/chat.update" and ts not in self.messages:
            return Answer(200, {"ok": False, "error": "message_not_found"})
        self.messages[ts] = request.body | {"ts": ts}
        return Answer(200, {"ok": True, "channel": CHANNEL, "ts": ts})

    def about(self, plan_id):
        return [message for message in list(self.messages.values()) if plan_id in json.dumps(message)]

    def shows(self, plan_id, start):
        """The plan's one message, once its text starts with this."""
        eventually(lambda: any(text_of(each).startswith(start) for each in self.about(plan_id)), what=start)
        [message] = self.about(plan_id)
        return message

    def press(self, button, member, *, secret=SIGNING_SECRET, age=0):
        """The arguments of the POST that Slack would send."""
        action = {"type": "button", "action_ts": f"{time.time():.6f}", "block_id": "b", **button}
        payload = {
            "type": "block_actions",
            "user": {"id": member, "username": "bo", "team_id": "T1"},
            "response_url": f"{self.url}/respond",
            "actions": [action],
        }
        body, at = urlencode({"payload": json.dumps(payload)}), int(time.time() - age)
        signature = hmac.new(secret.encode(), f"v0:{at}:{body}".encode(), "sha256").hexdigest()
        headers = {"X-Slack-Request-Timestamp": str(at), "X-Slack-Signature": f"v0={signature}"}
        return {"content": body, "headers": headers | {"Content-Type": "application/x-www-form-urlencoded"}}
