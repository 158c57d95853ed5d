"""The faults. They overlap, but a process is struck again only once it is back."""

import asyncio
from collections import Counter

from tests.harness.processes import eventually, listening
from tests.harness.stack import SERVICES

PARTS = (*SERVICES, "nats-server", "mongod")


def schedule(rng, rounds):
    """In each round every part is killed once and paused once."""
    faults = [(part, action) for part in PARTS for action in ("kill", "pause")]
    return [fault for _ in range(rounds) for fault in rng.sample(faults, len(faults))]


class Mayhem:
    def __init__(self, rng, stack, servers, longest_pause):
        self._rng, self._stack, self._servers, self._longest_pause = rng, stack, servers, longest_pause
        # The latest fault of each replica, and of each group of servers, which so keeps its majority.
        self._latest = {}
        self.counts = Counter()
        self.exited = []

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
        else:
            victim.pause()
            recovery = _resume(victim, self._rng.uniform(0.5, self._longest_pause))
        self._latest[victim if part in SERVICES else part] = asyncio.create_task(recovery)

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
    await asyncio.to_thread(eventually, lambda: listening(victim.port) or not victim.running, 180, "a restart")


async def _resume(victim, seconds):
    await asyncio.sleep(seconds)
    victim.resume()
