import json

import pytest

from tests.harness.client import create, reference
from tests.harness.searching import stored_text
from tests.harness.stack import shop
from tests.harness.target import Answer

SECRETS = {"SHOP_TOKEN": "t0ken-Zq81xKw0pLm3", "SHOP_KEY": "k3y-Vb72nHs5eRt9"}
LIST = {"api": "shop", "method": "GET", "path": "/orders"}


@pytest.fixture(scope="module")
def stack(make_module_stack, shared_target):
    config = shop(shared_target, 'bearer = "${SHOP_TOKEN}"\nquery = { key = "${SHOP_KEY}" }')
    config += shop(shared_target, 'bearer = "${UNSET_TOKEN}"', name="locked")
    return make_module_stack(config, replicas={"planner": 0}, env=SECRETS)


def echo(status):
    return lambda request: Answer(status, {"id": 1, "name": f"{request.headers['Authorization']} at {request.path}"})


def test_an_echoed_credential_reaches_no_message_event_store_or_log(stack, target):
    target.script("POST /orders", echo(201), echo(400))
    steps = [{"api": "shop", **create(name)} for name in ("Mug", "Cap")]
    turn = stack.client.approve(stack.client.submit(*steps))
    assert all(secret in str(target.requests[0]) for secret in SECRETS.values())
    shown = json.dumps([turn, stack.client.messages(turn), stack.client.chat("cancel", turn)])
    stack.drain()

    database = stack.database
    places = {
        "HTTP": shown + stack.client.http.get("/api/v3/reports/tool_performance.csv").text,
        "NATS": str([stack.stream(name) for name in ("SAYSO_COMMANDS", "SAYSO_PLANS", "SAYSO_SESSIONS")]),
        "MongoDB": stored_text([list(database[name].find()) for name in database.list_collection_names()]),
        "logs": stack.logs(),
    }
    assert [place for place, text in places.items() if "key=[redacted]" in text][:3] == ["HTTP", "NATS", "MongoDB"]
    assert [place for place, text in places.items() for secret in SECRETS.values() if secret in text] == []


def test_a_missing_credential_is_named_before_anyone_is_asked(stack, target):
    plan = {"description": "List", "steps": [{**LIST, "api": "locked"}]}
    response = stack.client.http.post("/api/v3/plans", json=plan)
    assert "UNSET_TOKEN" in response.text
    assert (response.json().get("proposal"), target.requests) == (None, [])


def test_a_row_on_the_last_page_of_a_large_lookup_feeds_the_next_step(stack, target):
    def page(number):
        rows = [{"id": number * 10_000 + n, "name": f"{n:0200}"} for n in range(10_000)]
        return Answer(200, rows, {"Link": f'</orders?page={number + 1}>; rel="{"next" if number < 2 else "first"}"'})

    target.script("GET /orders", *map(page, range(3)))
    remove = {**LIST, "method": "DELETE", "path": "/orders/{id}", "path_params": {"id": reference(1, "/29999/id")}}
    turn = stack.client.submit(LIST, remove)
    assert "up to 10 pages" in turn["reply"]
    assert stack.client.approve(turn)["state"] == "done"
    assert [line.partition("?")[0] for line in target.lines] == ["GET /orders"] * 3 + ["DELETE /orders/29999"]
