"""The time that previews add to a plan of 10 steps, through the real services on loopback.

python -m benchmarks.preview [ROUNDS]
"""

import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.harness.client import Client
from tests.harness.servers import Mongod
from tests.harness.stack import Stack
from tests.preview.driver import step
from tests.preview.helpdesk import Helpdesk

STEPS = 10
WARM_UP = 5


def one_plan(client: Client, desk: Helpdesk, api: str) -> tuple[float, float]:
    """The milliseconds until the plan is shown, and from its approval until it is done."""
    desk.reset()
    write = 'PATCH /tickets/{} {{"state": "closed", "team_id": 1, "label_ids": [3]}}'
    steps = [step(write.format(number), api=api) for number in range(1, STEPS + 1)]
    began = time.perf_counter()
    turn = client.submit(*steps)
    shown = time.perf_counter()
    ended = client.approve(turn)
    done = time.perf_counter()
    known = sum(change["known"] for change in turn["proposal"]["changes"])
    assert (ended["state"], known) == ("done", STEPS if api == "helpdesk" else 0), ended["reply"]
    return 1000 * (shown - began), 1000 * (done - shown)


def main(rounds: int = 50) -> None:
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        folder = Path(scratch)
        desk = cleanup.enter_context(Helpdesk(folder))
        mongod = Mongod(folder)
        cleanup.callback(mongod.kill)
        config = desk.toml(f'[apis.plain]\nspec = "{desk.spec}"\nbase_url = "{desk.url}"')
        stack = Stack(folder, config, mongod.start().wait().url, replicas={"planner": 0}, forked=False)
        cleanup.callback(stack.close)
        client = stack.start().client
        # In turns, so that a change in the machine's load falls on both.
        pairs = [[one_plan(client, desk, api) for api in ("plain", "helpdesk")] for _ in range(WARM_UP + rounds)]
    print(f"{rounds} plans of {STEPS} steps each way, in ms\n{'':16}without    with   added  added p95")
    for index, name in enumerate(("until shown", "until done")):
        rows = [
            (plain[index], previewed[index], previewed[index] - plain[index]) for plain, previewed in pairs[WARM_UP:]
        ]
        columns = list(zip(*rows, strict=True))
        medians = "".join(f"{statistics.median(column):8.0f}" for column in columns)
        print(f"{name:15}{medians}{statistics.quantiles(columns[2], n=20, method='inclusive')[-1]:11.0f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
