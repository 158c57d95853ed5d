"""What was stored and published in format 1 opens, whole, in this version. Never change the files in `1/`."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest
import yaml

from sayso.contracts import events
from sayso.contracts.commands import AnyCommand, Query
from sayso.infra.store.documents import unpack
from sayso.model.messages import Message
from sayso.model.plans import digest_of
from sayso.model.records import Outcome, PlanRecord, SetAside
from sayso.model.runs import LateResult, Run
from sayso_approval.domain.session import Session
from tests.harness.data import ROOT
from tests.harness.stack import shop

FOLDER = Path(__file__).with_name("1")
DOCUMENTS = [json.loads(line) for line in gzip.decompress((FOLDER / "store.jsonl.gz").read_bytes()).splitlines()[1:]]
PUBLISHED = [json.loads(line) for line in (FOLDER / "nats.jsonl").read_bytes().splitlines()]
SESSIONS = {name: {"session_id": id} for name, id in json.loads((FOLDER / "sessions.json").read_text()).items()}

STORED_AS = {
    "sessions": Session,
    "plans": PlanRecord,
    "messages": Message,
    "outcomes": Outcome,
    "runs": Run,
    "replies": LateResult,
    "set_aside": SetAside,
}
PUBLISHED_AS = {
    "query.submitted.": Query,
    "sayso.command.": AnyCommand,
    "session.": Message,
    **{kind.subject: kind for kind in vars(events).values() if isinstance(getattr(kind, "subject", None), str)},
}


def within(old, new):
    """Everything in `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


@pytest.mark.parametrize("collection", STORED_AS)
def test_documents_open_whole(collection):
    documents = [document for name, document in DOCUMENTS if name == collection and "data" in document]
    assert documents
    for document in documents:
        assert within(json.loads(document["data"]), unpack(STORED_AS[collection], document).model_dump(mode="json"))


def test_digests_are_still_derived_the_same_way():
    plans = [unpack(PlanRecord, document) for name, document in DOCUMENTS if name == "plans"]
    proposals = [plan.proposal for plan in plans if plan.proposal]
    assert [digest_of(proposal.steps) for proposal in proposals] == [proposal.digest for proposal in proposals]


@pytest.mark.parametrize("prefix", PUBLISHED_AS)
def test_events_open_whole(prefix):
    payloads = [payload for subject, payload in PUBLISHED if subject.startswith(prefix)]
    assert payloads
    for payload in payloads:
        assert within(payload, PUBLISHED_AS[prefix].model_validate_json(json.dumps(payload)).model_dump(mode="json"))


def test_the_asyncapi_document_describes_each_public_subject():
    document = yaml.safe_load((ROOT / "docs/asyncapi.yaml").read_text())
    public = {prefix for prefix in PUBLISHED_AS if not prefix.startswith("sayso.")}
    channels = {channel["address"].partition("{")[0]: channel for channel in document["channels"].values()}
    assert channels.keys() == public
    for prefix, channel in channels.items():
        (message,) = channel["messages"].values()
        validator = jsonschema_rs.Draft7Validator({"allOf": [message["payload"]], "components": document["components"]})
        for payload in (payload for subject, payload in PUBLISHED if subject.startswith(prefix)):
            validator.validate(payload)
            validator.validate(PUBLISHED_AS[prefix].model_validate(payload).model_dump(mode="json"))


def test_the_services_serve_it_and_carry_its_sessions_on(make_stack, target):
    stack = make_stack(shop(target), start=False)
    restore = [sys.executable, "-m", "sayso_cli", "restore", FOLDER / "store.jsonl.gz"]
    subprocess.run(restore, env=os.environ | stack.env, check=True, timeout=90)
    client = stack.start().client

    stored = [json.loads(document["data"]) for name, document in DOCUMENTS if name == "messages"]
    served = [message for session in SESSIONS.values() for message in client.messages(session)]
    assert [message for message in stored if message not in served] == []
    plan_id = client.session(SESSIONS["large"])["plan_id"]
    assert client.get(f"/api/v3/plans/{plan_id}/steps/1/reply")["body"]["id"] == 2**70
    assert "Ring the depot" in client.http.get("/api/v3/reports/tool_performance.csv").text

    assert client.approve(client.chat("Delete order 7", SESSIONS["planned"]))["state"] == "done"
    assert target.lines == ["DELETE /orders/7"]
