"""The two APIs of a run: the shop, which only logs, and the lamps, which have state and are previewed."""

import random
import threading
import time
from pathlib import Path

from aiohttp import web

from tests.chaos.checker import call_key
from tests.harness.stack import shop
from tests.harness.target import Answer, Target

LAMPS = Path(__file__).with_name("lamps.yaml")


class ChaosTarget(Target):
    """Takes a moment over each write, so that faults find some in flight."""

    def __init__(self, address):
        super().__init__()
        self._address = address
        self.url = f"http://{address}:{self.port}"
        # While it is clear, the shop's writes get no reply.
        self.answering = threading.Event()
        self.answering.set()
        self.reset()

    def reset(self):
        super().reset()
        # Every request but a preview's reads of a lamp, and when it arrived.
        self.received = []
        self.arrived_at = []
        self.preview_reads = 0
        self.colours = {}
        # For each write to a lamp, the colour that it replaced.
        self.replaced = {}

    def config(self, timeout_seconds):
        timeout = f"timeout_seconds = {timeout_seconds}"
        lamps = f'[apis.lamps]\nspec = "{LAMPS}"\nbase_url = "{self.url}"\npreview = true\n{timeout}\n'
        return shop(self, timeout) + lamps

    def usual(self, request):
        if request.method == "GET" and request.path in self.colours:
            self.preview_reads += 1
            return Answer(200, self._lamp(request.path))
        call = call_key(request.method, request.path, request.body)
        self.arrived_at.append(time.monotonic())
        self.received.append(call)
        delay = random.Random(call).uniform(0, 0.6)
        if request.path not in self.colours:
            return Answer(201, {"id": 1}, delay=delay, gate=self.answering)
        self.replaced[call], self.colours[request.path] = self.colours[request.path], request.body["colour"]
        return Answer(200, self._lamp(request.path), delay=delay)

    def _lamp(self, path):
        return {"id": int(path.rpartition("/")[2]), "name": "Desk lamp", "colour": self.colours[path]}

    async def _start(self):
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, self._address, self.port, backlog=1024).start()
