"""The faults. They overlap, but a process is struck again only once it is back."""

import asyncio
import time
from collections import Counter

from tests.harness.hosts import set_connected
from tests.harness.processes import eventually, listening
from tests.harness.stack import SERVICES

PARTS = (*SERVICES, "nats-server", "mongod")
_PAUSE_SECONDS = 4
# Beyond the 15 s after which a client gives up on a silent NATS connection.
_LONGEST_CUT_SECONDS = 20


def schedule(rng, rounds, partitions=False):
    """In each round every part is killed once and frozen once, and an approver pauses Sayso once."""
    faults = [(part, action) for part in PARTS for action in ("kill", "freeze")] + [("approver", "pause")]
    # With no users configured the query API must stay on loopback, so it is cut off only when a server is.
    faults += [(part, "cut") for part in PARTS if partitions and part != "query-api"]
    return [fault for _ in range(rounds) for fault in rng.sample(faults, len(faults))]


class Mayhem:
    def __init__(self, rng, stack, servers, longest_freeze):
        self._rng, self._stack, self._servers, self._longest_freeze = rng, stack, servers, longest_freeze
        # The latest fault of each replica, and of each group of servers, which so keeps its majority.
        self._latest = {}
        self.counts = Counter()
        self.exited = []
        self.pauses, self.thaws = [], []

    async def aim(self, part):
        """The process to strike next: a replica of the service, or the servers' leader."""
        slot = self._rng.choice(self._stack.services[part]) if part in SERVICES else part
        if slot in self._latest:
            await self._latest[slot]
        return slot if part in SERVICES else await asyncio.to_thread(self._servers[part].leader, self._rng)

    def strike(self, part, victim, action):
        self._note_exit(victim)
        self.counts[part, action] += 1
        if action == "kill":
            victim.kill()
            recovery = _restart(victim, self._rng.uniform(0, 2))
        elif action == "cut":
            set_connected(victim.host, False)
            recovery = _reconnect(victim, self._rng.uniform(0.5, _LONGEST_CUT_SECONDS))
        else:
            victim.pause()
            recovery = self._thaw(part, victim, self._rng.uniform(0.5, self._longest_freeze))
        self._latest[victim if part in SERVICES else part] = asyncio.create_task(recovery)

    async def pause_calls(self, doors):
        """As an approver does. Returns once the pause is in force, and resumes a while later."""
        if "approver" in self._latest:
            await self._latest["approver"]
        assert not await doors.post("/api/v3/pause", {"reason": "Chaos"}, None)
        self.counts["approver", "pause"] += 1
        self._latest["approver"] = asyncio.create_task(self._resume_calls(doors, time.monotonic()))

    async def _resume_calls(self, doors, since):
        await asyncio.sleep(_PAUSE_SECONDS)
        self.pauses.append((since, time.monotonic()))
        assert not await doors.post("/api/v3/resume", {}, None)

    async def _thaw(self, part, victim, seconds):
        await asyncio.sleep(seconds)
        if part == "executor":
            self.thaws.append(time.monotonic())
        victim.resume()

    def plant_amnesia(self):
        """Erase the executors' record of what they sent, as if they kept none. The checker has to notice."""
        for victim in self._stack.services["executor"]:
            victim.kill()
        self._stack.database.runs.delete_many({})
        for victim in self._stack.services["executor"]:
            self.counts["executor", "kill"] += 1
            self._latest[victim] = asyncio.create_task(_restart(victim, 0))

    async def calm(self):
        await asyncio.gather(*self._latest.values())

    def note_exits(self):
        servers = [member for group in self._servers.values() for member in group.members]
        for process in (*self._stack.processes(), *servers):
            self._note_exit(process)

    def _note_exit(self, process):
        if not process.running:
            self.exited.append(f"code {process.child.returncode}; see {process.log}")
            process.start()


async def _restart(victim, seconds):
    await asyncio.sleep(seconds)
    victim.start()
    await asyncio.to_thread(
        eventually, lambda: listening(victim.port, victim.host) or not victim.running, 180, "a restart"
    )


async def _reconnect(victim, seconds):
    await asyncio.sleep(seconds)
    set_connected(victim.host, True)
