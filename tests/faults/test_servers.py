"""A server stays up but stops serving: a login is withdrawn, data is lost, or its store is full."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.faults.support import query
from tests.harness.client import delete
from tests.harness.processes import eventually
from tests.harness.servers import NatsServer
from tests.harness.stack import SERVICES, shop

PASSWORD = "for-this-test"
PERMISSIONS_OF_0_1 = Path(__file__).parents[1] / "deploy/nats-0.1.0.conf"


@pytest.fixture
def on_own_nats(make_stack, target, tmp_path):
    """Gives `start(NATS configuration, login of a service) -> Stack`. The server is its `server`."""
    settings = tmp_path / "nats.conf"
    server = NatsServer(tmp_path, "-c", settings)

    def start(text, login=lambda service: "", api="", **options):
        settings.write_text(text)
        stack = make_stack(shop(target, api), nats_url=server.start().wait().url, start=False, **options)
        for name, processes in stack.services.items():
            for process in processes:
                process.env = process.env | {"SAYSO_NATS_URL": server.url.replace("//", f"//{login(name)}")}
        stack.server, stack.settings = server, settings
        return stack

    yield start
    server.kill()


def readiness(process):
    reply = process.get("/readyz")
    return "ok" if reply.status_code == 200 else reply.json()["detail"]


def test_a_service_whose_login_is_withdrawn_says_so_and_exits(on_own_nats, target):
    login = f"jetstream: enabled\nauthorization {{ user: sayso, password: {PASSWORD} }}"
    stack = on_own_nats(login, lambda _: f"sayso:{PASSWORD}@").start()
    turn = stack.client.submit(delete(7))
    stack.settings.write_text(login.replace(PASSWORD, "another"))
    stack.server.child.send_signal(signal.SIGHUP)
    for process in stack.processes():
        assert process.child.wait(30) == 1
        assert re.search("NATS closed the connection .*authorization", process.output(), re.IGNORECASE)
        assert "Traceback" not in process.output()

    stack.settings.write_text(login)
    stack.server.child.send_signal(signal.SIGHUP)
    eventually(lambda: stack.server.output().count("Reloaded server configuration") == 2)
    assert stack.start().client.approve(turn)["state"] == "done"


def with_old_permissions(on_own_nats, **options):
    text = re.sub(r"\$NATS_PASSWORD_\w+", f'"{PASSWORD}"', PERMISSIONS_OF_0_1.read_text())
    return on_own_nats(text, lambda service: f"sayso.{service}:{PASSWORD}@", **options)


def test_permissions_written_for_0_1_still_serve_its_configuration(on_own_nats, target):
    stack = with_old_permissions(on_own_nats).start()
    assert stack.client.approve(stack.client.chat("Delete order 7"))["state"] == "done"
    assert [readiness(process) for process in stack.processes()] == ["ok"] * len(SERVICES)
    assert "refused" not in stack.logs()


def test_a_full_nats_store_is_named_in_the_refusal_and_by_the_probe(on_own_nats):
    stack = on_own_nats("jetstream { max_file_store: 100KB }", replicas={"planner": 0, "executor": 0}).start()

    def refusal():
        reply = stack.client.http.post("/api/v3/chat", json={"message": "x" * 30_000}, params={"wait": 0})
        return reply.status_code == 503 and reply.json()["detail"]

    assert "disk" in eventually(refusal)
    assert "disk" in readiness(stack.services["query-api"][0])


def test_no_service_is_ready_while_jetstream_is_off(on_own_nats):
    stack = on_own_nats("jetstream: enabled").start()
    stack.settings.write_text("jetstream: disabled")
    stack.server.child.send_signal(signal.SIGHUP)
    eventually(lambda: "JetStream Shutdown\n" in stack.server.output())
    with ThreadPoolExecutor() as pool:
        assert all("JetStream" in detail for detail in pool.map(readiness, stack.processes()))


def test_a_command_of_a_newer_format_waits_and_a_query_that_claims_one_does_not(make_stack, target):
    stack = make_stack(shop(target), replicas={"planner": 0})
    turn = stack.client.submit(delete(7))
    stack.publish("plan.completed", json.dumps({"format": 3, "id": "later"}).encode())
    stack.publish("query.submitted.local", query(turn, "no", format=3), query(turn, "yes", plan_id=turn["plan_id"]))
    stack.client.until(turn, "done")
    stack.publish("sayso.command.0", json.dumps({"format": 3, "type": "delegate"}).encode())

    def offered_again(consumer, stream):
        info = stack.on_nats(lambda jetstream: jetstream.consumer_info(stream, consumer))
        return info.num_ack_pending == info.num_redelivered == 1

    eventually(lambda: offered_again("approval-commands-0", "SAYSO_COMMANDS"))
    eventually(lambda: offered_again("approval-completed", "SAYSO_PLANS"))
    assert "from a newer Sayso" in stack.logs()
    set_aside = stack.client.get("/api/v3/set-aside")["messages"]
    assert [entry["subject"] for entry in set_aside] == ["query.submitted.local"]
