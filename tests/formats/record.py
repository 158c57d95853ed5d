"""`python -m tests.formats.record` runs real sessions of every kind, and keeps them as this format's fixture.

Run it once, when a release with a new format is made. It replaces what the format's folder holds.
"""

import contextlib
import json
import os
import tempfile
import threading
import uuid
from pathlib import Path

from sayso.infra.bus.topology import STREAMS
from sayso.model import jsontext
from sayso.model.formats import FORMAT
from tests.chaos.target import LAMPS
from tests.harness import client as steps
from tests.harness.forking import run_sayso
from tests.harness.processes import eventually
from tests.harness.servers import Mongod
from tests.harness.stack import Stack, shop
from tests.harness.target import Answer, Target

_UPLOADS = """
openapi: 3.0.3
info: {title: Manuals, version: "1"}
paths:
  /manuals:
    post:
      summary: Upload a manual
      requestBody:
        content:
          application/pdf: {schema: {type: string, format: binary}}
      responses: {201: {description: Stored}}
"""


def create(name, **fields):
    return {"api": "shop", **steps.create(name, **fields)}


def delete(id):
    return {"api": "shop", **steps.delete(id)}


def config(target, folder):
    (folder / "manuals.yaml").write_text(_UPLOADS)
    return (
        shop(target, "timeout_seconds = 5")
        + f'[apis.lamps]\nspec = "{LAMPS}"\nbase_url = "{target.url}"\npreview = true\n'
        + f'[apis.manuals]\nspec = "manuals.yaml"\nbase_url = "{target.url}"\n'
        + "[approval]\nsweep_seconds = 0.2\n"
    )


def ended(stack, target):
    client, turns = stack.client, {}
    target.script("POST /orders", Answer(201, {"id": 2**70, "note": "large " * 1000}))
    turns["large"] = client.approve(
        client.submit(create("Large", extra={"price": 18.75}), delete(steps.reference(1, "/id")))
    )
    turns["planned"] = client.approve(client.approve(client.chat("Delete the order Kettle")))
    turns["rejected"] = client.chat("no", client.submit(delete(1)))
    target.script("DELETE /orders/2", Answer(409))
    turns["answered"] = client.approve(client.submit(delete(2)))
    client.chat('json {"final_answer": "Ring the depot"}', turns["answered"])

    turns["expired"] = client.submit(delete(3))
    with stack.clock_ahead(3601, "approval"):
        client.until(turns["expired"], "idle")

    file = client.http.post("/api/v3/files", params={"name": "manual.pdf"}, content=b"%PDF-1.4").json()
    upload = {"api": "manuals", "method": "POST", "path": "/manuals", "body": {"$file": file["file_id"]}}
    turns["uploaded"] = client.approve(client.submit(upload))
    return turns


def previewed(client, target):
    lamp = {"id": 1, "name": "Desk lamp", "colour": "white"}
    usual = target.usual
    target.usual = lambda request: Answer(200, lamp.update(request.body or {}) or dict(lamp))
    turn = client.submit(
        {"api": "lamps", "method": "PATCH", "path": "/lamps/{id}", "path_params": {"id": 1}, "body": {"colour": "red"}}
    )
    lamp["colour"] = "green"
    again = client.approve(turn)
    assert [warning["kind"] for warning in again["proposal"]["warnings"]] == ["stale"], again
    undo = client.chat("undo", client.approve(again))
    assert undo["state"] == "awaiting_approval", undo
    target.usual = usual
    return {"stale_and_undone": turn}


def interrupted(stack, target):
    client, turns, gate = stack.client, {}, threading.Event()
    turns["stopped"] = _in_flight(client, target, 10, gate)
    client.http.post(f"/api/v3/plans/{turns['stopped']['plan_id']}/stop", params={"wait": 0})
    eventually(lambda: client.get(f"/api/v3/plans/{turns['stopped']['plan_id']}")["stopped_by"])
    gate.set()
    client.until(turns["stopped"], "failed")

    # The reply comes after its frozen executor's step has been given up.
    first, second = stack.services["executor"]
    gate = threading.Event()
    turns["late"] = _in_flight(client, target, 20, gate)
    first.pause()
    gate.set()
    second.start()
    client.until(turns["late"], "awaiting_help")
    first.resume()
    eventually(lambda: client.get(f"/api/v3/plans/{turns['late']['plan_id']}")["results"][0]["late"])
    return turns


def still_open(stack, target):
    client, turns = stack.client, {"over_nats": {"session_id": str(uuid.uuid4())}}
    query = {"id": "1", "message": "Delete order 4", **turns["over_nats"]}
    stack.publish("query.submitted.local", json.dumps(query).encode(), b"{oops")
    client.until(turns["over_nats"], "awaiting_approval")
    body = {"description": "With a key", "steps": [create("Keyed", extra={"password": "not-a-real-one"})]}
    turns["keyed"] = client.http.post("/api/v3/plans", json=body, headers={"Idempotency-Key": "1"}).json()
    target.script("DELETE /orders/6", Answer(409))
    turns["needs_help"] = client.approve(client.submit(delete(5), delete(6)))
    client.http.post("/api/v3/pause", json={"api": "manuals", "reason": "Audit"}).raise_for_status()

    turns["running"] = _in_flight(client, target, 30, threading.Event())
    client.chat("And then list the orders", turns["running"], wait=0)
    eventually(lambda: any(said["metadata"].get("step") for said in client.messages(turns["running"])))
    return turns


def _in_flight(client, target, order, gate):
    target.script(f"DELETE /orders/{order}", Answer(204, gate=gate))
    turn = client.submit(delete(order), delete(order + 1))
    client.approve(turn, wait=0)
    eventually(lambda: f"DELETE /orders/{order}" in target.lines)
    return turn


def main():
    out = Path(__file__).with_name(str(FORMAT))
    with tempfile.TemporaryDirectory() as scratch, Target() as target, contextlib.ExitStack() as cleanup:
        folder = Path(scratch)
        mongod = Mongod(folder)
        cleanup.callback(mongod.kill)
        stack = Stack(folder, config(target, folder), mongod.start().wait().url, replicas={"executor": 2})
        cleanup.callback(stack.close)
        stack.start().services["executor"][1].kill()
        turns = ended(stack, target) | previewed(stack.client, target)
        turns |= interrupted(stack, target) | still_open(stack, target)
        stack.kill()

        out.mkdir(exist_ok=True)
        run_sayso("backup", out / "store.jsonl.gz", env=os.environ | stack.env).check_returncode()
        messages = [message for name in STREAMS for message in stack.stream(name) if message[1] != b"{oops"]
    lines = (f"{jsontext.dumps([subject, jsontext.loads(payload)])}\n" for subject, payload in messages)
    (out / "nats.jsonl").write_text("".join(lines))
    sessions = {name: turn["session_id"] for name, turn in turns.items()}
    (out / "sessions.json").write_text(json.dumps(sessions, indent=2) + "\n")
    print(f"Recorded {len(sessions)} sessions in {out}.")


if __name__ == "__main__":
    main()
