"""Whatever is delivered twice, or said twice, happens once."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.sync.client import connect

from tests.faults.support import contents, deliver_again, hold_reply, paused, query
from tests.harness.client import create, delete
from tests.harness.target import Answer

ADA = "query.submitted.ada"


def test_a_call_that_takes_three_times_the_ack_wait_is_sent_once(team, target):
    target.script("POST /orders", Answer(201, {"id": 1}, delay=3 * float(team.env["SAYSO_NATS_ACK_SECONDS"])))
    assert team.client.approve(team.client.submit(create("Slow")))["state"] == "done"
    team.drain()
    assert target.lines == ["POST /orders"]


def test_twenty_approvals_at_once_and_every_event_twice_make_one_run(team, target):
    client, gate = team.client, hold_reply(target, "POST /orders")
    turn = client.submit(create("Once"), delete(7))
    with ThreadPoolExecutor(20) as pool:
        decisions = [pool.submit(client.decide, turn["plan_id"]) for _ in range(20)]
        target.wait_for(1)
        deliver_again(team, turn)
        gate.set()
    assert sorted(decision.result().status_code for decision in decisions) == [200] + [409] * 19
    team.drain()
    before = client.messages(turn)

    deliver_again(team, turn)
    team.drain()
    assert target.lines == ["POST /orders", "DELETE /orders/7"]
    assert client.messages(turn) == before
    assert [message["metadata"]["seq"] for message in before] == list(range(1, len(before) + 1))
    assert len({message["content"] for message in before}) == len(before)
    assert client.http.get("/api/v3/reports/tool_performance.csv").text.count(turn["session_id"]) == 1


@pytest.mark.parametrize("door", ["http", "nats"])
def test_a_second_yes_to_a_lookup_does_not_approve_the_write(team, target, door):
    client = team.client
    lookup = client.chat("Delete the order Kettle")
    assert lookup["proposal"]["phase"] == "resolution"
    with paused(*team.services["approval"]):
        for _ in range(2):
            client.chat("yes", lookup, wait=0) if door == "http" else team.publish(ADA, query(lookup, "yes"))
    team.drain()
    write = client.until(lookup, "awaiting_approval")
    assert write["proposal"]["steps"][0]["target"] == "/orders/8"

    # Nor does one that comes later still, and names the lookup.
    assert client.chat("yes", lookup, plan_id=lookup["plan_id"])["proposal"] == write["proposal"]
    team.drain()
    assert client.status(write["plan_id"]) == "pending"
    assert target.lines == ["GET /orders"]


def test_the_answer_to_one_failure_does_not_answer_the_next(team, target):
    client = team.client
    target.script("DELETE /orders/7", Answer(409), Answer(409))
    first = client.approve(client.submit(delete(7)))
    answer = query(first, "accept", plan_id=first["plan_id"])
    team.publish(ADA, answer)
    team.drain()
    second = client.until(first, "awaiting_help")
    assert second["plan_id"] != first["plan_id"]

    deliver_again(team, first)
    team.publish(ADA, query(first, "accept", plan_id=first["plan_id"]))
    team.drain()
    now = client.session(first)
    assert (now["state"], now["proposal"]) == ("awaiting_help", second["proposal"])
    assert target.lines == ["DELETE /orders/7"] * 2
    assert client.chat("accept", now, plan_id=now["proposal"]["plan_id"])["state"] == "done"


def test_a_planner_that_answers_feedback_with_the_same_plan_says_so_and_stops(team, target):
    turn, replies = team.client.chat("Delete order 7"), []
    while turn["state"] == "awaiting_approval" and len(replies) < 10:
        turn = team.client.chat("Delete order 7", turn)
        replies.append(turn["reply"])
    assert turn["state"] == "idle"
    assert "same plan as before" in replies[0]
    assert "keeps making the same plan" in contents(team.client, turn)[-1]
    assert target.lines == []


def test_a_socket_that_reconnects_misses_nothing_and_repeats_nothing(team, target):
    client = team.client
    turn = client.submit(delete(7))

    def listen(after, until):
        url = f"ws{team.url.removeprefix('http')}/api/v3/socket/{turn['session_id']}?after={after}"
        with connect(url, additional_headers={"Authorization": client.http.headers["Authorization"]}) as socket:
            heard = [json.loads(socket.recv(60))]
            while heard[-1]["metadata"]["state"] != until:
                heard.append(json.loads(socket.recv(60)))
        return heard

    before = listen(0, until="awaiting_approval")
    assert client.approve(turn)["state"] == "done"
    after = listen(before[-1]["metadata"]["seq"], until="done")
    assert before + after == client.plan(turn["plan_id"])["messages"]
