"""The commands that list, decide on and export plans."""

import csv
import io
import json

from tests.harness.client import create, delete
from tests.harness.processes import eventually
from tests.harness.target import Answer


def test_a_plan_is_listed_shown_in_full_and_approved_by_a_prefix(run, sayso, target):
    name = "\x1b]8;;http://a.test\x07[bold]" + "x" * 3000
    plan_id = sayso.client.submit(create(name, count=2**63 + 1), delete(7), description="[red]Tidy\x1b[2J")["plan_id"]
    listed = run("pending")
    assert plan_id[:8] in listed and "[red]Tidy\\u001b[2J" in listed and "DELETE /orders/7" in listed

    output = run("approve", plan_id[:8])
    assert json.dumps(name) in output and str(2**63 + 1) in output and "Done: " in output
    assert "\x1b" not in listed + output
    assert target.lines == ["POST /orders", "DELETE /orders/7"]

    assert "2. completed, HTTP 204" in run("show", plan_id[:8])
    assert "nothing to decide" in run("approve", plan_id, code=1)


def test_a_terminal_asks_first_and_approves_only_what_it_showed(terminal, sayso, target):
    turn = sayso.client.submit(delete(7))
    declined, late = terminal("approve", turn["plan_id"]), terminal("approve", turn["plan_id"])
    declined.type("y\r")
    declined.expect("DELETE /orders/7", "Approve?")
    declined.type("\r")
    assert declined.exit_code() == 1

    late.expect("Approve?")
    sayso.client.submit(delete(8), replaces=turn["plan_id"])
    late.type("y\r")
    late.expect("not pending")
    assert late.exit_code() == 1
    assert target.lines == []


def test_a_failed_call_exits_1_and_rejecting_the_suggestion_gives_up(run, sayso, target):
    target.script("POST /orders", Answer(422, {"message": "Sold out"}))
    turn = sayso.client.submit(create("Mug"))
    assert "Sold out" in run("approve", turn["plan_id"], code=1)
    assert "Gave up" in run("reject", sayso.client.session(turn)["proposal"]["plan_id"])
    assert len(target.requests) == 1


def test_an_unknown_plan_is_an_error(run):
    assert "No pending or recent plan" in run("show", "nothing", code=1)


def test_export_gives_the_same_row_from_the_api_and_from_the_store(run, sayso, target, tmp_path):
    session_id = sayso.client.approve(sayso.client.submit(create("Mug"), description="=1+1"))["session_id"]

    def rows(content):
        return [row for row in csv.DictReader(io.StringIO(content[1:])) if row["Session_Id"] == session_id]

    run("export", "--config", str(sayso.config))
    (row,) = rows((tmp_path / "tool_performance.csv").read_bytes().decode())
    assert (row["Query"], row["Result_Status"]) == ("'=1+1", "success")
    assert rows(run("export", "--output", "-", SAYSO_URL="", SAYSO_MONGO_URL=sayso.mongo_url)) == [row]
    assert "cannot be written" in run("export", "--output", "missing/out.csv", code=1)

    (line,) = run("audit", "--session", session_id, "--since", "2020-01-01").splitlines()
    assert json.loads(line)["results"][0]["http_status"] == 201


def test_messages_that_were_set_aside_are_listed_with_the_reason(run, sayso):
    sayso.publish("query.submitted.local", b"\x1b[2J not json")
    eventually(lambda: "2J not json" in str(sayso.client.get("/api/v3/set-aside")))
    output = run("set-aside")
    assert "query.submitted.local" in output and "Invalid JSON" in output and "\x1b" not in output
