"""Outcomes on servers that were not written for Sayso."""

import pytest

from sayso.model.secrets import MASK
from tests.calls.harbour import results, run, step
from tests.harness.jupyterhub import running_jupyterhub
from tests.harness.vault import running_vault

pytestmark = pytest.mark.full

MERGE_PATCH = "application/merge-patch+json"


def test_vault_takes_a_merge_patch_and_issues_a_token_that_stays_masked(make_stack, tmp_path):
    with running_vault(tmp_path) as vault:
        vault.call({"method": "POST", "path": "/secret/data/app", "body": {"data": {"colour": "red", "size": "L"}}})
        settings = f'content_types = {{ "PATCH /secret/data/{{path}}" = ["{MERGE_PATCH}"] }}'
        stack = make_stack(vault.toml(settings), replicas={"planner": 0})
        client = stack.client

        patch = step("PATCH /secret/data/app", "vault", body={"data": {"colour": "blue"}}, content_type=MERGE_PATCH)
        assert run(client, patch)[0]["state"] == "done"
        assert vault.client.get("/secret/data/app").json()["data"]["data"] == {"colour": "blue", "size": "L"}

        turn, plan_id = run(client, step("POST /auth/token/create", "vault", body={"policies": ["default"]}))
        token = client.get(f"/api/v3/plans/{plan_id}/steps/1/reply")["body"]["auth"]["client_token"]
        assert vault.client.get("/auth/token/lookup-self", headers={"X-Vault-Token": token}).is_success
        assert MASK in turn["reply"]
        assert token not in f"{turn} {client.messages(turn)} {stack.stream('SAYSO_PLANS')} {stack.logs()}"

        listing = run(client, step("GET /sys/policies/acl/", "vault", query={"list": "true"}))[0]["reply"]
        assert ("- default" in listing, "lease" in listing) == (True, False)


def test_a_notebook_server_that_fails_after_its_202_is_never_called_done(make_stack, tmp_path):
    with running_jupyterhub(tmp_path, start_seconds=4) as hub:
        client = make_stack(hub.toml(), replicas={"planner": 0}).client
        turn, plan_id = run(client, step("POST /users/broken/server", "jupyterhub"))
        hub.settle()
        assert hub.client.get("/users/broken").json()["server"] is None
        assert (results(client, plan_id)[0]["http_status"], "Done" in turn["reply"]) == (202, False)
        assert "accepted" in turn["reply"]
