"""The CSV, the audit export, and messages that were set aside."""

import codecs
import csv
import io
import json
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.model.formats import utc_now
from sayso.model.records import Outcome
from sayso_query_api.exports import performance_csv
from tests.harness.client import create, delete
from tests.harness.processes import eventually
from tests.harness.target import Answer


def cells(query="q", state=None):
    ids = dict.fromkeys(("task_id", "session_id", "plan_id", "user"), "x")
    times = dict.fromkeys(("started_at", "ended_at"), utc_now())
    outcome = Outcome(
        **ids, **times, query=query, answer="", result="failure", lifelines_used=0, final_state=state or {}
    )
    (row,) = csv.reader(io.StringIO(performance_csv.row(outcome).decode(), newline=""))
    return dict(zip(performance_csv.COLUMNS, row, strict=True))


def audit(client, **params):
    return [
        json.loads(line) for line in client.http.get("/api/v3/reports/audit.jsonl", params=params).text.splitlines()
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " \n=1", "\uff1d1"])
def test_a_formula_stays_text(text):
    assert cells(text)["Query"] == f"'{text}"


@given(st.text(), st.dictionaries(st.text(), st.text() | st.integers() | st.lists(st.text())))
def test_any_text_gives_one_row_whose_state_reads_back(query, state):
    row = cells(query, state)

    assert json.loads(row["Final_State"]) == state
    assert not row["Query"].lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize("plan", [{"final_answer": "😀" * 60_000}, {"steps": [{"a": [[1] * 40] * 40}] * 100}])
def test_a_long_cell_is_cut_to_fit_and_its_json_stays_valid(plan):
    row = cells("😀" * 20_000, {"original_goal_achieved": False, "user_provided_plan": plan})

    assert all(len(cell.encode("utf-16-le")) // 2 <= 32_767 for cell in row.values())
    state = json.loads(row["Final_State"])
    assert (state["original_goal_achieved"], state["truncated"]) == (False, True)
    assert state["user_provided_plan"].keys() == plan.keys()


def test_a_finished_task_is_one_row(ada, target):
    description = 'Café, "large"\nplease'
    done, pending = ada.approve(ada.submit(delete(7), description=description)), ada.submit(delete(8))

    response = ada.http.get("/api/v3/reports/tool_performance.csv")

    assert response.content.startswith(codecs.BOM_UTF8 + b"Task_Id,Session_Id,Query,")
    assert response.content.endswith(b"\r\n")
    rows = csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline=""))
    (row,) = [row for row in rows if row["Session_Id"] in (done["session_id"], pending["session_id"])]
    assert (row["Query"], row["Result_Status"], row["User"]) == (description, "success", "ada")
    assert json.loads(row["Final_State"])["original_goal_achieved"] is True


def test_the_audit_tells_who_asked_who_decided_and_what_happened(ada, bob, target):
    target.script("POST /orders", Answer(201, {"id": 5, "name": "one\u2028line"}))
    target.script("DELETE /orders/7", Answer(409, {"error": "shipped"}))
    turn = bob.submit(create("Mug"), delete(7), delete(8), description="Swap the mug")
    ada.approve(turn)

    line, suggested = audit(ada, session_id=turn["session_id"])

    assert (line["format"], line["user"], line["request"], line["status"]) == (1, "bob", "Swap the mug", "failed")
    assert (line["digest"], line["policy"]["approvals"]) == (turn["proposal"]["digest"], 1)
    assert [(vote["user"], vote["decision"]) for vote in line["votes"]] == [("ada", "approve")]
    created, refused, skipped = line["results"]
    assert (created["sent"]["body"], created["reply"]["body"]["id"]) == ({"name": "Mug"}, 5)
    assert (refused["http_status"], refused["reply"]["body"]) == (409, {"error": "shipped"})
    assert (skipped["status"], skipped["sent"], skipped["reply"]) == ("skipped", None, None)
    assert suggested["follows"] == line["id"]
    elsewhere = datetime.fromisoformat(suggested["created_at"]).astimezone(timezone(timedelta(hours=9)))
    assert audit(ada, session_id=turn["session_id"], since=elsewhere.isoformat()) == [suggested]
    assert ada.http.get("/api/v3/reports/audit.jsonl?since=2027").json()["detail"].startswith("since: write a date")


def test_messages_set_aside_are_listed_in_pages(team, ada):
    team.publish("query.submitted.bob", b"{one", b"{two")
    eventually(lambda: len(ada.get("/api/v3/set-aside")["messages"]) == 2)

    first = ada.get("/api/v3/set-aside", limit=1)
    second = ada.get("/api/v3/set-aside", limit=1, cursor=first["next_cursor"])

    assert {page["messages"][0]["payload"] for page in (first, second)} == {"{one", "{two"}
    assert second["messages"][0]["reason"]
    assert second["next_cursor"] is None
