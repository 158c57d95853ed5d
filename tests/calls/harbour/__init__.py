"""Two invented APIs, and model-labelled cases of what must come of calling them."""

from pathlib import Path

FOLDER = Path(__file__).parent


def table(target, settings="", name="harbour", document="openapi.yaml"):
    return f'[apis.{name}]\nspec = "{FOLDER / document}"\nbase_url = "{target.url}"\n{settings}\n'


def step(line, api="harbour", **values):
    method, path = line.split()
    return {"api": api, "method": method, "path": path, **values}


def run(client, *steps, wait=None):
    """Submits and approves. Gives the turn that follows, and the plan's id."""
    turn = client.submit(*steps)
    return client.approve(turn, wait), turn["plan_id"]


def results(client, plan_id):
    return client.get(f"/api/v3/plans/{plan_id}")["results"]


def statuses(client, plan_id):
    return [result["status"] for result in results(client, plan_id)]
