"""How many characters an agent reads over MCP to triage 30 issues on a real Gitea.

    python -m benchmarks.triage

The agent is a script. It finds and reads four operations, looks up the issues and labels, and then labels and assigns
every issue in one plan of 60 steps. It runs twice: with `select` on every reply, and with it on the lookups alone.
"""

import asyncio
import contextlib
import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.harness.gitea import ADMIN, Gitea, running_gitea
from tests.harness.servers import Mongod
from tests.harness.stack import Stack

ISSUES = 30
TARGET = 40_000
LABELS = {"bug": "crashes when", "docs": "is not documented for", "feature": "should also work with"}
REPO = "/repos/{owner}/{repo}"
OPERATIONS = {
    "list the issues of a repository": ("GET", f"{REPO}/issues"),
    "list the labels of a repository": ("GET", f"{REPO}/labels"),
    "add a label to an issue": ("POST", f"{REPO}/issues/{{index}}/labels"),
    "edit an issue": ("PATCH", f"{REPO}/issues/{{index}}"),
}


class Agent:
    def __init__(self, client: Client, repo: str) -> None:
        self.client = client
        self.repo = repo
        self.read: Counter[str] = Counter()

    async def call(self, tool: str, **arguments: Any) -> Any:
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        self.read[tool] += sum(len(block.text) for block in result.content)
        return result.structured_content

    def step(self, method: str, path: str, index: int | None = None, **more: Any) -> dict[str, Any]:
        place = {"owner": ADMIN, "repo": self.repo} | ({"index": index} if index else {})
        return {"method": method, "path": REPO + path, "path_params": place, **more}

    async def look_up(self, path: str, select: str) -> Any:
        turn = await self.call("propose_plan", description="Look", steps=[self.step("GET", path)])
        reply = (await self.call("wait_for_outcome", plan_id=turn["plan_id"], select=select))["steps"][0]["reply"]
        assert reply["complete"], reply
        return reply["body"]


async def triage(agent: Agent, stack: Stack, select: str) -> None:
    for words, (method, path) in OPERATIONS.items():
        await agent.call("search_operations", query=words, limit=5)
        await agent.call("get_operation", method=method, path=path)
    issues = await agent.look_up("/issues", "[].{number: number, title: title, body: body}")
    labels = dict(await agent.look_up("/labels", "[].[name, id]"))
    steps = []
    for issue in issues:
        label = next(labels[name] for name, words in LABELS.items() if words in issue["title"])
        steps.append(agent.step("POST", "/issues/{index}/labels", issue["number"], body={"labels": [label]}))
        steps.append(agent.step("PATCH", "/issues/{index}", issue["number"], body={"assignees": [ADMIN]}))
    turn = await agent.call("propose_plan", description="Label and assign the open issues", steps=steps)
    await asyncio.to_thread(stack.client.approve, turn, 0)
    outcome = await agent.call("wait_for_outcome", plan_id=turn["plan_id"], timeout_seconds=200, select=select)
    assert outcome["status"] == "completed", outcome


def fill(gitea: Gitea, repo: str) -> None:
    gitea.client.post("/user/repos", json={"name": repo}).raise_for_status()
    for name in LABELS:
        gitea.client.post(f"/repos/{ADMIN}/{repo}/labels", json={"name": name, "color": "#aa3311"}).raise_for_status()
    for number in range(ISSUES):
        title = f"The export {list(LABELS.values())[number % len(LABELS)]} report {number}"
        body = f"{title}. Open the report, choose Export, and wait. It has been so since the last release."
        gitea.client.post(f"/repos/{ADMIN}/{repo}/issues", json={"title": title, "body": body}).raise_for_status()


async def measure(gitea: Gitea, stack: Stack, repo: str, select: str) -> None:
    fill(gitea, repo)
    async with (
        httpx2.AsyncClient(timeout=240, trust_env=False) as http,
        Client(streamable_http_client(f"{stack.url}/mcp", http_client=http)) as client,
    ):
        agent = Agent(client, repo)
        offered = [[tool.name, tool.description, tool.input_schema] for tool in (await client.list_tools()).tools]
        agent.read["the tools' descriptions and input schemas"] = len(json.dumps(offered, separators=(",", ":")))
        await triage(agent, stack, select)
    issues = gitea.client.get(f"/repos/{ADMIN}/{repo}/issues", params={"limit": 50}).json()
    assert sum(bool(issue["labels"] and issue["assignees"]) for issue in issues) == ISSUES
    print(f"\nWith select on {'every reply' if select else 'the lookups alone'}:")
    for name, characters in (*agent.read.items(), (f"in all (target: under {TARGET:,})", agent.read.total())):
        print(f"{characters:>8,}  {name}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        folder = Path(scratch)
        gitea = cleanup.enter_context(running_gitea(folder / "gitea"))
        mongod = Mongod(folder)
        cleanup.callback(mongod.kill)
        config = f"""
            [apis.gitea]
            spec = "{gitea.spec_url}"
            base_url = "{gitea.base_url}"
            headers = {{ Authorization = "token ${{GITEA_TOKEN}}" }}
            [[policy]]
            match = "reads"
            approvals = 0
        """
        env = {"GITEA_TOKEN": gitea.token}
        stack = Stack(folder, config, mongod.start().wait().url, replicas={"planner": 0}, env=env, forked=False)
        cleanup.callback(stack.close)
        stack.start()
        for repo, select in (("selected", "number"), ("unselected", "")):
            asyncio.run(measure(gitea, stack, repo, select))


if __name__ == "__main__":
    main()
