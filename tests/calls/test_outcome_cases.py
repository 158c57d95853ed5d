"""The cases of harbour/cases.json and more_cases.yaml, through all the services."""

import json

import pytest
import yaml

from tests.calls.harbour import FOLDER
from tests.harness.processes import eventually
from tests.harness.target import Answer

CASES = json.loads((FOLDER / "cases.json").read_text()) + yaml.safe_load((FOLDER / "more_cases.yaml").read_text())


def answering(replies):
    """The first reply that fits answers, and `times` uses one up."""
    replies = [dict(reply) for reply in replies]

    def answer(request):
        for reply in replies:
            if reply["to"] == request.line and reply.get("if_has", "") in wire_text(request) and reply.get("times", 1):
                if "times" in reply:
                    reply["times"] -= 1
                return Answer(reply.get("status", 200), reply.get("json"), reply.get("headers", {}))
        return Answer(200, {})

    return answer


def wire_text(request):
    return "\n".join([request.line, *(f"{name}: {value}" for name, value in request.headers.items()), str(request.raw)])


def propose(client, case):
    if "request" in case:
        return client.chat(f"{case['request']} in harbour")
    steps = case["steps"] if isinstance(case["steps"], str) else json.dumps(case["steps"])
    body = f'{{"description": "A case", "steps": {steps}}}'
    response = client.http.post("/api/v3/plans", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 200, response.text
    return response.json()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(harbour, target, hooks, monkeypatch, case):
    client, expected = harbour.client, case["expected"]
    monkeypatch.setattr(target, "usual", answering(case["replies"]))
    first = turn = propose(client, case)
    while turn["state"] == "awaiting_approval":
        turn = client.approve(turn)
    assert target.requests, turn["reply"]

    assert turn["state"] == expected.get("state", turn["state"]) != expected.get("state_not"), turn["reply"]
    assert expected.get("not_sent") not in target.lines
    assert target.lines == expected.get("calls", target.lines)
    wire = "\n".join(map(wire_text, target.requests))
    assert [text for text in expected.get("wire_has", []) if text not in wire] == []
    assert expected.get("record_has", "") in turn["reply"]
    assert "record_lacks" not in expected or expected["record_lacks"] not in turn["reply"]
    if secret := expected.get("not_in_plan"):
        eventually(lambda: first["plan_id"] in str(hooks.requests))
        audit = client.http.get("/api/v3/reports/audit.jsonl").raise_for_status().text
        assert secret in wire
        assert secret not in json.dumps(first) + str(hooks.requests) + audit
