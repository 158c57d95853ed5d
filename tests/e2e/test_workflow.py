"""A request becomes a plan, and only an approval makes it calls."""

import threading

from tests.harness.client import create, delete, reference
from tests.harness.processes import eventually
from tests.harness.stack import shop
from tests.harness.target import Answer


def test_a_name_is_looked_up_and_then_deleted_with_an_approval_for_each(sayso, target):
    client = sayso.client
    lookup = client.chat("Delete the order Kettle")
    assert (lookup["state"], lookup["proposal"]["phase"]) == ("awaiting_approval", "resolution")
    assert lookup["proposal"]["next"] == [{"api": "shop", "method": "DELETE", "path": "/orders/{id}"}]
    assert target.lines == []

    write = client.chat("approve", lookup, plan_id=lookup["plan_id"])
    assert (write["state"], write["proposal"]["phase"]) == ("awaiting_approval", "execution")
    assert "`DELETE /orders/8`" in write["reply"]
    assert target.lines == ["GET /orders"]

    done = client.chat("Go  ahead!", write, plan_id=write["plan_id"])
    assert (done["state"], done["proposal"]) == ("done", None)
    assert target.lines == ["GET /orders", "DELETE /orders/8"]
    assert [client.status(turn["plan_id"]) for turn in (lookup, write)] == ["completed", "completed"]

    messages = client.messages(done)
    assert [message["metadata"]["seq"] for message in messages] == list(range(1, len(messages) + 1))
    times = [message["timestamp"] for message in messages]
    assert times == sorted(set(times))
    assert {message["agent_type"] for message in messages} == {"human", "planner", "approval", "executor"}


def test_a_submitted_plan_sends_exactly_what_was_shown(sayso, target):
    target.script("POST /orders", Answer(201, {"id": 2**63 + 1}))
    body = {"name": "Crème", "extra": {"$ref": "x", "a.b": 2**70}}
    turn = sayso.client.submit({"method": "POST", "path": "/orders", "body": body}, delete(reference(1, "/id")))
    assert target.lines == []
    assert sayso.client.approve(turn)["state"] == "done"
    assert [(sent.line, sent.body) for sent in target.requests] == [
        ("POST /orders", body),
        (f"DELETE /orders/{2**63 + 1}", None),
    ]


def test_feedback_replaces_the_plan(sayso, target):
    client = sayso.client
    first = client.chat("Delete order 7")
    second = client.chat("yes, but use order 8", first)
    assert second["plan_id"] != first["plan_id"]
    assert client.status(first["plan_id"]) == "rejected"
    assert client.plan(first["plan_id"])["messages"][-1]["metadata"]["reason"] == "superseded"
    assert client.approve(second)["state"] == "done"
    assert target.lines == ["DELETE /orders/8"]


def test_a_rejection_sends_nothing_and_a_later_yes_runs_nothing(sayso, target):
    turn = sayso.client.submit(delete(7))
    assert sayso.client.chat("No.", turn)["state"] == "idle"
    after = sayso.client.chat("yes", turn)
    assert (after["state"], after["reply"][:18]) == ("idle", "Nothing is pending")
    sayso.drain()
    assert target.lines == []


def test_a_request_that_no_api_serves_says_what_they_can_do(sayso, target):
    turn = sayso.client.chat("Book me a flight to Lisbon")
    assert (turn["state"], turn["proposal"]) == ("idle", None)
    assert "order" in turn["reply"].lower()


def test_a_slow_run_reports_progress_and_a_message_sent_meanwhile_is_taken_next(sayso, target):
    client = sayso.client
    gate = threading.Event()
    target.script("POST /orders", Answer(201, {"id": 1}, gate=gate))
    turn = client.submit(create("Slow"))
    client.approve(turn, wait=0)
    target.wait_for(1)
    assert client.step_statuses(turn["plan_id"]) == ["in_progress"]
    eventually(lambda: "Step 1 of 1 is running" in client.session(turn)["reply"])
    client.chat("Delete order 7", turn, wait=0)
    eventually(lambda: "Your message is next" in client.session(turn)["reply"])
    gate.set()
    following = client.until(turn, "awaiting_approval")
    assert following["proposal"]["steps"][0]["target"] == "/orders/7"
    assert client.status(turn["plan_id"]) == "completed"


def test_the_sweep_tells_the_user_that_a_plan_or_a_request_for_help_has_expired(make_stack, target):
    settings = '[approval]\nttl_seconds = 1\nsweep_seconds = 0.2\n[[policy]]\nmatch = "DELETE /orders/8"\napprovals = 0'
    client = make_stack(shop(target, settings), replicas={"planner": 0}).client
    target.script("DELETE /orders/8", Answer(409))
    for turn in (client.submit(delete(7)), client.submit(delete(8))):
        assert "expired" in client.until(turn, "idle")["reply"]
        last = client.messages(turn)[-1]
        assert (client.status(last["plan_id"]), last["metadata"]["reason"]) == ("rejected", "expired")
    assert target.lines == ["DELETE /orders/8"]
