"""Sayso's HTTP API, as one user. Each call asserts that it was answered with a turn."""

import httpx

from tests.harness.processes import eventually


def create(name, **more):
    return {"method": "POST", "path": "/orders", "body": {"name": name, **more}}


def delete(order):
    return {"method": "DELETE", "path": "/orders/{id}", "path_params": {"id": order}}


def reference(step, pointer):
    return {"$step": step, "$pointer": pointer}


class Client:
    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=90, verify=False, trust_env=False)

    def _turn(self, path, body, wait):
        response = self.http.post(path, json=body, params={} if wait is None else {"wait": wait})
        assert response.status_code in ((200,) if wait is None else (200, 202)), response.text
        return response.json()

    def chat(self, message, turn=None, wait=None, **fields):
        """In the session of `turn`, if one is given."""
        session = {"session_id": turn["session_id"]} if turn else {}
        return self._turn("/api/v3/chat", {"message": message, **session, **fields}, wait)

    def submit(self, *steps, description="A test plan", wait=None, **fields):
        return self._turn("/api/v3/plans", {"description": description, "steps": steps, **fields}, wait)

    def approve(self, turn, wait=None):
        proposal = turn["proposal"]
        body = {"decision": "approve", "digest": proposal["digest"]}
        return self._turn(f"/api/v3/plans/{proposal['plan_id']}/decision", body, wait)

    def decide(self, plan_id, decision="approve", **fields):
        """The response, whatever its status."""
        return self.http.post(f"/api/v3/plans/{plan_id}/decision", json={"decision": decision, **fields})

    def get(self, path, **params):
        response = self.http.get(path, params=params)
        assert response.status_code == 200, response.text
        return response.json()

    def plan(self, plan_id):
        return self.get("/api/v3/plan", plan_id=plan_id)

    def status(self, plan_id):
        return self.plan(plan_id)["plan"]["status"]

    def step_statuses(self, plan_id):
        return [step["status"] for step in self.plan(plan_id)["plan"]["steps"]]

    def session(self, turn):
        return self.get(f"/api/v3/sessions/{turn['session_id']}")

    def messages(self, turn):
        """All of the session's, in order."""
        plans = self.get("/api/v3/plans", session_id=turn["session_id"], limit=100)["plans"]
        messages = [message for plan in plans for message in self.plan(plan["id"])["messages"]]
        return sorted(messages, key=lambda message: message["metadata"]["seq"])

    def until(self, turn, *states, seconds=60):
        """The session's turn, once it is in one of these states."""

        def reached():
            response = self.http.get(f"/api/v3/sessions/{turn['session_id']}")
            return response.status_code == 200 and response.json()["state"] in states and response.json()

        return eventually(reached, seconds, f"session in {states}")
