"""`sayso up` as a child process, with one user and two APIs."""

from contextlib import suppress

import httpx
import psutil

from tests.harness.client import Client, create
from tests.harness.processes import eventually, free_port
from tests.harness.stack import shop
from tests.local.support import SAYSO, running

SECRETS = {"SHOP_KEY": "key-of-the-shop", "ADA_TOKEN": "token-of-ada-0123456789abcdef"}


class Up:
    def __init__(self, folder, target, cleanup, *, forked=False):
        self._forked = forked
        self.config, self.data, self.log = folder / "sayso.toml", folder / ".sayso", folder / "up.log"
        self.config.write_text(
            shop(target, 'bearer = "${SHOP_KEY}"')
            + shop(target, 'bearer = "${UNSET_KEY}"', name="annex")
            + '[users.ada]\ntoken = "${ADA_TOKEN}"\nroles = ["request", "approve"]\n'
        )
        self.port, self.cleanup = free_port(), cleanup
        self.client = Client(f"http://127.0.0.1:{self.port}", SECRETS["ADA_TOKEN"])

    def start(self, **variables):
        self.log.write_text("")
        command = [SAYSO, "up", "--port", self.port]
        self.process = self.cleanup.enter_context(
            running(command, self.log, forked=self._forked, **SECRETS, **variables)
        )
        eventually(lambda: "Logs" in self.log.read_text() or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def children(self):
        found = {}
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found[child.name()] = child
        return found

    def end(self, signal_number):
        """The exit code, once no child is left."""
        children = self.children().values()
        self.process.send_signal(signal_number)
        code = self.process.wait(90)
        eventually(lambda: not any(map(alive, children)))
        return code

    def login(self, name):
        lines = (self.data / "logins.env").read_text().splitlines()
        return next(line.partition("=")[2].strip("'") for line in lines if line.startswith(f"{name}="))

    def propose(self, name):
        return self.client.submit(create(name) | {"api": "shop"})

    def ready(self):
        with suppress(httpx.TransportError):
            return self.client.http.get("/readyz").status_code == 200


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
