"""The client against a server that is slow, busy, cut off or not Sayso."""

import contextlib

import pytest

from sayso.errors import SaysoError
from sayso.model.sessions import Turn
from sayso_cli.client import feed
from sayso_cli.client.api import Client
from sayso_cli.client.exports import destination
from tests.harness.client import create
from tests.harness.processes import eventually
from tests.harness.target import Answer

TURN = {"session_id": "s", "plan_id": "p", "state": "done", "reply": "Done", "proposal": None}


@pytest.fixture
def client(target):
    with Client(target.url, "secret") as client:
        yield client


def test_a_post_is_repeated_under_one_key_until_it_is_answered(client, target):
    waiting = Answer(202, TURN | {"state": "planning"})
    trouble = [Answer(drop=True), Answer(503, {"detail": "Down"}), Answer(429, {}, {"Retry-After": "0"})]
    target.script("POST /api/v3/chat", waiting, *trouble, waiting, Answer(200, TURN))
    assert client.post("/chat", message="yes").state == "done"
    assert len(target.requests) == 6
    assert len({request.headers["Idempotency-Key"] for request in target.requests}) == 1


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (Answer(401, {"detail": "No"}), "does not accept this token"),
        (Answer(200, b"<html>"), "not as Sayso does"),
        (Answer(404, b"<html>"), "not as Sayso does"),
        (Answer(302, headers={"Location": "/elsewhere"}), "not as Sayso does"),
        (Answer(422, {"detail": [{"loc": ["query", "since"], "msg": "is no date"}]}), "since: is no date"),
    ],
)
def test_an_error_names_its_cause(client, target, answer, complaint):
    target.script("GET /api/v3/me", answer)
    with pytest.raises(SaysoError, match=complaint):
        client.get("/me")
    assert len(target.requests) == 1


@pytest.mark.parametrize(
    ("url", "token"), [("127.0.0.1:1", None), ("http://127.0.0.1:port", None), ("http://127.0.0.1:1", "é")]
)
def test_a_bad_address_or_token_is_refused_before_anything_is_sent(url, token):
    with pytest.raises(SaysoError, match=r"--url|--token"):
        Client(url, token)


def test_without_websockets_the_plan_is_still_shown_once(client, target, monkeypatch):
    monkeypatch.setattr(feed, "_CATCH_UP_SECONDS", 0.1)
    message = {"plan_id": "p", "agent_name": "planner", "agent_type": "planner", "content": "The plan"}
    stored = Answer(
        200,
        {
            "messages": [
                message
                | {
                    "timestamp": "2030-01-01T00:00:00Z",
                    "metadata": {"format": 1, "session_id": "s", "seq": 2, "kind": "plan", "state": None},
                }
            ]
        },
    )
    target.script("GET /api/v3/plan", stored, stored)
    messages = feed.Feed(client, "s")
    assert [message.content for message in messages.up_to(Turn(**TURN))] == ["The plan"]
    assert list(messages.up_to(Turn(**TURN))) == []


def test_a_lost_socket_neither_drops_nor_repeats_a_message(sayso, target):
    turn = sayso.client.submit(create("Mug"))
    with Client(sayso.url, None) as client, contextlib.closing(feed.Feed(client, turn["session_id"])) as messages:
        first = eventually(lambda: messages.next(1))
        messages.close()
        rest = list(messages.up_to(Turn(**sayso.client.approve(turn))))
    assert [message.model_dump(mode="json") for message in (first, *rest)] == sayso.client.messages(turn)


def test_an_export_that_breaks_off_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(SaysoError), destination(path) as file:
        file.write(b"half")
        raise SaysoError("The connection broke.")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]
