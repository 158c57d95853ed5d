"""Scores the built-in planner on a real Prefect, set up by `sayso init` alone: `python -m benchmarks.real_server`.

Every plan is approved, and an operation is chosen at most once. The server's own state says whether a request was done.
"""

import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import yaml

from tests.harness.forking import run_sayso
from tests.harness.servers import Mongod
from tests.harness.stack import Stack
from tests.preview.servers import running_prefect

CASES = Path(__file__).parent / "cases/prefect-server.yaml"


def play(client, request, operation):
    """Whether a write was approved."""
    turn, chose, wrote = client.chat(request), False, False
    while True:
        choices = [f"{each['method']} {each['path']}" for each in (turn.get("question") or {}).get("choices", [])]
        if turn["state"] == "awaiting_approval":
            wrote |= turn["proposal"]["phase"] == "execution"
            turn = client.approve(turn)
        elif choices.count(operation) == 1 and not chose:
            turn, chose = client.chat(str(choices.index(operation) + 1), turn), True
        else:
            return wrote


def main(folder):
    mongod, ends = Mongod(folder), Counter()
    with running_prefect(folder) as server:
        run_sayso("init", server.spec, "--base-url", server.base_url, cwd=folder).check_returncode()
        try:
            mongod.start().wait()
            with closing(Stack(folder, (folder / "sayso.toml").read_text(), mongod.url)) as stack:
                stack.start()
                for request, operation, path, wanted in yaml.safe_load(CASES.read_text()):
                    server.reset()
                    wrote = play(stack.client, request, operation)
                    done = server.holds({"get": path, "status" if isinstance(wanted, int) else "has": wanted})
                    ends["done" if done else "a write that did not do it" if wrote else "asked, or no plan"] += 1
        finally:
            mongod.kill()
    print(f"{ends.total()} requests: {dict(ends)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
