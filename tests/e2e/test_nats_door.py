"""Other services talk to Sayso over NATS alone."""

import json
import subprocess
import sys
import uuid

import pytest

from sayso_approval.domain.decide import RECEIPTS_KEPT
from tests.harness.client import delete
from tests.harness.data import ROOT
from tests.harness.stack import shop
from tests.harness.target import Answer


def query(message, **fields):
    return json.dumps({"id": str(uuid.uuid4()), "message": message, **fields}).encode()


def converse(stack, request, *answers):
    command = [sys.executable, ROOT / "examples/nats_client.py", stack.nats_url, "local", request]
    done = subprocess.run(command, input="\n".join(answers), capture_output=True, text=True, timeout=90, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def stack(make_module_stack, shared_target):
    return make_module_stack(shop(shared_target))


def test_the_example_client_approves_both_phases(stack, target):
    printed = converse(stack, "Delete the order Kettle", "approve", "approve")
    assert printed.count("Execution Plan") == 2
    assert target.lines == ["GET /orders", "DELETE /orders/8"]


def test_help_is_given_over_nats(stack, target):
    target.script("DELETE /orders/7", Answer(409, {"error": "already shipped"}), Answer(409))
    printed = converse(stack, "Delete order 7", "yes", "accept", "custom", "Delete the order Kettle", "yes", "yes")
    assert "already shipped" in printed
    assert "[USING STORED PLAN]" in printed
    assert target.lines == ["DELETE /orders/7", "DELETE /orders/7", "GET /orders", "DELETE /orders/8"]


def test_nats_carries_the_same_messages_as_http(stack, target):
    turn = stack.client.approve(stack.client.submit(delete(7)))
    subject = f"session.local.{turn['session_id']}"
    published = [json.loads(data) for name, data in stack.stream("SAYSO_SESSIONS") if name == subject]
    assert published == stack.client.messages(turn)


def test_the_same_id_twice_counts_once_but_not_across_users(stack, target):
    payload = query("Delete order 7")
    before = len(stack.client.get("/api/v3/plans", limit=100)["plans"])
    stack.publish("query.submitted.local", payload, payload)
    stack.publish("query.submitted.billing", payload)
    stack.drain()
    new = stack.client.get("/api/v3/plans", limit=100)["plans"][: -before or None]
    assert sorted(plan["user"] for plan in new) == ["billing", "local"]
    assert len({plan["session_id"] for plan in new}) == 2


def test_a_query_cannot_enter_another_users_session(stack, target):
    turn = stack.client.submit(delete(7))
    stack.publish("query.submitted.billing", query("yes", session_id=turn["session_id"], user="local"))
    stack.drain()
    assert (stack.client.session(turn)["state"], target.lines) == ("awaiting_approval", [])
    assert "another user" in stack.client.get("/api/v3/set-aside")["messages"][0]["reason"]


def test_a_repeat_is_known_long_after_its_receipt_has_gone(stack, target):
    session = {"session_id": str(uuid.uuid4())}

    def first():
        body = {"message": "Delete order 7", **session}
        return stack.client.http.post("/api/v3/chat", json=body, headers={"Idempotency-Key": "first"})

    assert first().json()["state"] == "awaiting_approval"
    stack.publish("query.submitted.local", *(query("no", **session) for _ in range(RECEIPTS_KEPT)))
    stack.drain()
    repeat = first()
    assert (repeat.status_code, repeat.json()["state"]) == (200, "idle")


def test_an_approval_over_http_does_not_overtake_feedback_over_nats(stack, target):
    turn = stack.client.submit(delete(7))
    stack.kill("approval")
    stack.publish("query.submitted.local", query("use order 8", session_id=turn["session_id"]))
    stack.client.approve(turn, wait=0)
    stack.start("approval")
    stack.drain()
    assert (stack.client.status(turn["plan_id"]), target.lines) == ("rejected", [])
