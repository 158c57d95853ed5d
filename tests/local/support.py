"""Starts programs for the tests of `sayso up` and of deployment."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from sayso_cli.demo import DOCUMENT
from tests.harness.client import Client
from tests.harness.forking import Fork

ROOT = Path(__file__).parents[2]
SAYSO = Path(sys.executable).with_name("sayso")


def environment(**variables):
    return {name: value for name, value in os.environ.items() if not name.startswith("SAYSO_")} | variables


@contextmanager
def running(command, log, *, forked=False, **variables):
    """With `forked`, the command must be `sayso`."""
    with log.open("a") as output:
        if forked:
            process = Fork(command[1:], (os.devnull, log, log), environment(**variables), log.parent)
        else:
            process = subprocess.Popen(
                list(map(str, command)), env=environment(**variables), stdout=output, stderr=output, cwd=log.parent
            )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def demo_config(folder, api_port):
    path = folder / "sayso.toml"
    path.write_text(
        f'[apis.watchlist]\nspec = "{DOCUMENT}"\nbase_url = "http://127.0.0.1:{api_port}"\n'
        'read_only = ["POST /pokemon/search"]\n'
    )
    return path


def remove_metapod(url, token=None):
    """A task that needs all four services and both servers."""
    client = Client(url, token)
    turn = client.chat("Remove Metapod from my watchlist")
    for method in ("POST", "DELETE"):
        assert [step["method"] for step in turn["proposal"]["steps"]] == [method], turn
        turn = client.approve(turn)
    assert turn["state"] == "done", turn
