"""A backup restores the record, and never makes a write happen twice."""

import os
import threading

from tests.harness.client import create, delete
from tests.harness.forking import run_sayso
from tests.harness.stack import shop
from tests.harness.target import Answer


def sayso(stack, *arguments):
    return run_sayso(*arguments, env=os.environ | stack.env)


def test_a_restored_store_serves_its_history_and_asks_about_what_was_running(make_stack, target, tmp_path):
    old, new = (make_stack(shop(target), replicas={"planner": 0}, start=False) for _ in range(2))
    client, file, gate = old.start().client, tmp_path / "sayso.jsonl.gz", threading.Event()
    target.script("POST /orders", Answer(201, {"id": 2**70, "note": "large " * 1000}), Answer(201, gate=gate))
    done = client.approve(client.submit(create("done")))
    pending = client.submit(delete(7))
    running = client.submit(create("first"), create("second"))
    client.approve(running, wait=0)
    target.wait_for(2)
    history = [client.plan(done["plan_id"]), client.get(f"/api/v3/plans/{done['plan_id']}/steps/1/reply")]
    old.kill("approval")
    assert sayso(old, "backup", file).returncode == 0
    gate.set()
    target.wait_for(3)
    old.kill()

    damaged = tmp_path / "cut.jsonl.gz"
    damaged.write_bytes(file.read_bytes()[:-30])
    assert "Give a whole file" in sayso(new, "restore", damaged).stderr
    assert "1 plans were running" in sayso(new, "restore", file).stdout
    assert "empty database" in sayso(new, "restore", file).stderr

    client = new.start().client
    assert [client.plan(done["plan_id"]), client.get(f"/api/v3/plans/{done['plan_id']}/steps/1/reply")] == history
    assert "may have been sent" in client.until(running, "awaiting_help")["reply"]
    assert client.approve(pending)["state"] == "done"
    assert target.lines == ["POST /orders"] * 3 + ["DELETE /orders/7"]
