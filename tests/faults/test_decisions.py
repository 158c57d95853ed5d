"""Only a real approval, of the plan that is pending, by enough people, runs anything."""

import pytest

from tests.faults.support import query
from tests.harness.client import delete


def shelf(name):
    return {"method": "DELETE", "path": "/shelves/{shelf}", "path_params": {"shelf": name}}


def test_a_denying_rule_beats_an_allowing_one(team, target):
    assert team.client.submit(shelf("top"))["state"] == "done"
    steps = [shelf("bottom"), shelf("vault")]
    denied = team.client.submit(*steps)
    assert (denied["state"], team.client.status(denied["plan_id"])) == ("idle", "rejected")
    assert "denied" in denied["reply"]
    assert team.client.decide(denied["plan_id"]).status_code == 409
    team.drain()
    assert target.lines == ["DELETE /shelves/top"]


@pytest.mark.parametrize("value", ["null", "{}", '"false"', "1", "true"])
def test_a_decision_that_is_neither_word_decides_nothing(team, target, value):
    client = team.client
    plan_id = client.submit(delete(7))["plan_id"]
    for body in (value, f'{{"decision": {value}}}'):
        path, headers = f"/api/v3/plans/{plan_id}/decision", {"Content-Type": "application/json"}
        assert client.http.post(path, content=body, headers=headers).status_code == 422
    assert client.status(plan_id) == "pending"
    assert target.lines == []


def test_a_replaced_plan_cannot_be_approved_by_its_id_or_its_digest(team, target):
    client = team.client
    old = client.submit(delete(7))
    new = client.submit(delete(8), session_id=old["session_id"])
    old_digest, new_digest = old["proposal"]["digest"], new["proposal"]["digest"]
    for plan, digest in [(old, None), (old, old_digest), (old, new_digest), (new, old_digest)]:
        assert client.decide(plan["plan_id"], digest=digest).status_code == 409
    assert client.chat("approve", old, plan_id=old["plan_id"])["state"] == "awaiting_approval"
    assert target.lines == []
    assert client.approve(new)["state"] == "done"
    assert target.lines == ["DELETE /orders/8"]


@pytest.mark.parametrize("feedback", ["Delete order 222", "Delete order 221"], ids=["other steps", "same steps"])
def test_a_new_plan_inherits_no_approval(team, target, feedback):
    first = team.client.chat("Delete order 221")
    assert team.bob.approve(first)["proposal"]["approved_by"] == ["bob"]
    second = team.client.chat(feedback, first)
    assert second["proposal"]["approved_by"] == []
    assert team.cy.approve(second)["state"] == "awaiting_approval"
    assert target.lines == []
    assert team.bob.approve(second)["state"] == "done"
    assert target.lines == [f"DELETE /orders/{feedback[-3:]}"]


def test_a_vote_is_the_authenticated_users_and_counts_once(team, target):
    plan_id = team.client.submit(delete(221))["plan_id"]
    as_cy = {"user": "cy", "approver": "cy", "approved_by": ["cy", "ada"]}
    assert team.bob.decide(plan_id, **as_cy).json()["proposal"]["approved_by"] == ["bob"]
    assert team.bob.decide(plan_id, **as_cy).status_code == 409
    plan = team.client.get(f"/api/v3/plans/{plan_id}")
    assert (plan["status"], [vote["user"] for vote in plan["votes"]]) == ("pending", ["bob"])
    assert target.lines == []


@pytest.mark.parametrize(
    "doors", [("http", "http"), ("nats", "nats"), ("nats", "http"), ("http", "nats")], ids=">".join
)
def test_a_yes_never_overtakes_the_feedback_before_it(team, target, doors):
    client = team.client
    turns = [client.submit(delete(7)) for _ in range(8)]
    for turn in turns:
        for door, words in zip(doors, ("Delete order 8", "yes"), strict=True):
            if door == "http":
                client.chat(words, turn, wait=0)
            else:
                team.publish("query.submitted.ada", query(turn, words))
    team.drain()
    assert {client.status(turn["plan_id"]) for turn in turns} == {"rejected"}
    assert "DELETE /orders/7" not in target.lines
