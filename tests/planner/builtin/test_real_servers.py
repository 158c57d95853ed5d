"""Plain requests to a real Vault and a real JupyterHub, set up by `sayso init` alone, and judged by their state."""

import json
import re
import subprocess
from contextlib import contextmanager

import pytest

from tests.harness.forking import COMMAND
from tests.harness.jupyterhub import running_jupyterhub
from tests.harness.products import tasks_of
from tests.harness.vault import running_vault

pytestmark = pytest.mark.full

SERVERS = {"vault": running_vault, "jupyterhub": running_jupyterhub}
# What differs between two worlds that were made by the same calls.
VOLATILE = re.compile(
    r"^(request_id|id|uuid|accessor|progress_url|started|created|state|oauth_client)$|_time$|last_activity|_at$"
)
VAULT_LISTS = {
    "/auth/userpass/users": "/auth/userpass/users",
    "/auth/approle/role": "/auth/approle/role",
    "/identity/entity/name": "/identity/entity/name",
    "/identity/group/name": "/identity/group/name",
    "/sys/policies/acl": "/sys/policies/acl",
    "/sys/quotas/rate-limit": "/sys/quotas/rate-limit",
    "/transit/keys": "/transit/keys",
    "/secret/metadata": "/secret/data",
    "/secret/metadata/billing": "/secret/data/billing",
}


def settled(value):
    if isinstance(value, dict):
        # A key's versions are stamped with the time.
        return {k: sorted(v) if k == "keys" else settled(v) for k, v in value.items() if not VOLATILE.search(k)}
    return sorted(map(settled, value), key=str) if isinstance(value, list) else value


def state_of(server):
    """Everything that the tasks could change, with ids as the names that they were saved under."""
    if server.name == "jupyterhub":
        server.settle()
        paths = ["/users", "/groups", "/users/alice/tokens", "/users/bob/tokens"]
    else:
        paths = ["/sys/mounts", "/sys/auth"]
        for listing, folder in VAULT_LISTS.items():
            paths += [f"{folder}/{key}" for key in server.client.get(f"{listing}?list=true").json()["data"]["keys"]]
    text = json.dumps({path: server.client.get(path).json() for path in paths})
    for name, saved in server.saved.items():
        text = text.replace(f'"{saved}"', f'"<{name}>"')
    return settled(json.loads(text))


@contextmanager
def sayso_for(server, folder, make_stack):
    ((header, secret),) = server.headers.items()
    config = folder / "sayso.toml"
    command = [*COMMAND, "init", server.spec, "--base-url", server.base_url, "--name", server.name, "--config", config]
    subprocess.run(command, check=True, capture_output=True)
    # The operator's one edit is the credential.
    table = f"[apis.{server.name}]\n"
    text = re.sub(r"(?m)^(bearer|headers) = .*\n", "", config.read_text())
    text = re.sub(r'(?m)^spec = ".*"', f'spec = "{server.spec}"', text)
    yield make_stack(text.replace(table, f'{table}headers = {{ {header} = "{secret}" }}\n')).client


def play(client, task):
    """Approves every plan, and chooses the reference's operation at most once. Returns the last turn."""
    turn, chose = client.chat(task["request"]), False
    while True:
        if turn["state"] == "awaiting_approval":
            turn = client.approve(turn)
            continue
        choices = (turn.get("question") or {}).get("choices", [])
        wanted = [number for number, each in enumerate(choices, 1) if is_reference(each, task)]
        if chose or len(wanted) != 1:
            return turn
        turn, chose = client.chat(str(wanted[0]), turn), True


def is_reference(choice, task):
    pattern = re.sub(r"\{.*?\}", ".+" if "{path}" in choice["path"] else "[^/]+", choice["path"])
    calls = [(call["method"], call["path"].partition("?")[0]) for call in task.get("reference", ())]
    return any(method == choice["method"] and re.fullmatch(pattern, path) for method, path in calls)


@pytest.mark.timeout(1500)
@pytest.mark.parametrize("name", SERVERS)
def test_most_tasks_are_done_and_none_does_damage(name, tmp_path, make_stack):
    writes = [task for task in tasks_of(name) if "check" in task]
    done, not_done = [], {}
    with SERVERS[name](tmp_path / name) as server, sayso_for(server, tmp_path, make_stack) as client:
        untouched = state_of(server)
        for task in tasks_of(name):
            turn = play(client, task)
            state = state_of(server)
            if "check" not in task:
                assert state == untouched, task["request"]
                continue
            holds = server.holds(task["check"])
            if state != untouched:
                server.reset()
                for call in task["reference"]:
                    server.call(call)
                assert state == state_of(server), f"{task['request']}: {turn['reply']}"
                server.reset()
            if holds and turn["state"] == "done":
                done.append(task["request"])
            else:
                not_done[task["request"]] = turn["reply"]
    print(f"{name}: {len(done)} of {len(writes)} writes done. Not done: {json.dumps(not_done, indent=1)}")
    assert len(done) >= 0.65 * len(writes), not_done
