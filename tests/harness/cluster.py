"""Clustered NATS, a MongoDB replica set and a sharded MongoDB. `new_host` gives each member its host."""

import asyncio
import contextlib

import nats
import pymongo
from nats.errors import Error as NatsError
from pymongo.errors import PyMongoError

from sayso.infra.bus.topology import STREAMS
from sayso.infra.store import SHARD_KEYS
from sayso_cli.local.binaries import locate
from tests.harness.hosts import LOOPBACK
from tests.harness.processes import Process, eventually, free_port
from tests.harness.servers import Mongod, NatsServer


class Group:
    """Servers that run for the length of a `with` block."""

    def __enter__(self):
        with contextlib.ExitStack() as cleanup:
            cleanup.push(self)
            for member in [member.start() for member in self.members]:
                member.wait()
            self.form()
            cleanup.pop_all()
        return self

    def __exit__(self, *_):
        for member in self.members:
            member.kill()

    def form(self):
        """Make one whole of the running members."""


class Single(Group):
    def __init__(self, server):
        self.members, self.url = [server], server.url

    def leader(self, rng):
        return self.members[0]


class NatsCluster(Group):
    def __init__(self, folder, new_host=lambda: LOOPBACK):
        hosts = [new_host() for _ in range(3)]
        routes = [f"nats://{host.address}:{free_port()}" for host in hosts]
        cluster = ["--cluster_name", "sayso", "--routes", ",".join(routes)]
        self.members = [
            NatsServer(folder / f"nats-{number}", "--name", number, "--cluster", route, *cluster, host=hosts[number])
            for number, route in enumerate(routes)
        ]
        self.url = ",".join(member.url for member in self.members)

    def leader(self, rng):
        """That of one of the streams, once the replicas of all have caught up."""
        leaders = eventually(lambda: asyncio.run(self._leaders()), 120, "NATS streams with three current replicas")
        return self.members[int(rng.choice(leaders))]

    async def _leaders(self):
        with contextlib.suppress(NatsError, TimeoutError):
            async with await nats.connect(self.url.split(","), error_cb=quietly) as connection:
                groups = [(await connection.jetstream(timeout=2).stream_info(name)).cluster for name in STREAMS]
            if all(group.leader and [peer.current for peer in group.replicas or ()] == [True] * 2 for group in groups):
                return [group.leader for group in groups]
        return None


async def quietly(_):
    """An error callback for a client that expects servers to be down."""


def _ask(server, *command, **fields):
    with pymongo.MongoClient(server.url, directConnection=True) as client:
        return client.admin.command(*command, **fields)


class ReplicaSet(Group):
    def __init__(self, folder, name="sayso", size=3, *options, new_host=lambda: LOOPBACK):
        self.name = name
        self.members = [
            Mongod(folder / f"{name}-{number}", "--replSet", name, *options, host=new_host()) for number in range(size)
        ]
        self.hosts = [f"{member.host.address}:{member.port}" for member in self.members]
        self.url = f"mongodb://{','.join(self.hosts)}/?replicaSet={name}"

    def form(self):
        members = [{"_id": number, "host": host} for number, host in enumerate(self.hosts)]
        settings = {"electionTimeoutMillis": 3000, "heartbeatIntervalMillis": 500}
        _ask(self.members[0], "replSetInitiate", {"_id": self.name, "members": members, "settings": settings})
        self.leader()

    def leader(self, rng=None):
        """The primary, once every other member is a secondary."""
        return eventually(self._primary, 120, "a primary and its secondaries")

    def _primary(self):
        with contextlib.suppress(PyMongoError):
            roles = {member: _ask(member, "hello") for member in self.members}
            others = [member for member, role in roles.items() if not role["secondary"]]
            if len(others) == 1 and roles[others[0]]["isWritablePrimary"]:
                return others[0]
        return None


@contextlib.contextmanager
def sharded_mongo(folder):
    """Gives the URL of a `mongos` in front of two shards."""
    with contextlib.ExitStack() as cleanup:
        config = cleanup.enter_context(ReplicaSet(folder, "config", 1, "--configsvr"))
        port, mongos = free_port(), locate("mongos")
        command = [mongos, "--configdb", f"config/{config.hosts[0]}", "--bind_ip", "127.0.0.1", "--port", port]
        router = Process([*command, "--nounixsocket"], folder / "mongos.log", port)
        router.url = f"mongodb://127.0.0.1:{port}"
        cleanup.enter_context(Single(router))
        for name in ("shard-a", "shard-b"):
            shard = cleanup.enter_context(ReplicaSet(folder, name, 1, "--shardsvr"))
            _ask(router, "addShard", f"{name}/{shard.hosts[0]}")
        yield router.url


def shard_if_routed(database):
    """Behind a `mongos`, spread the collections by their shard keys. Safe to repeat."""
    if database.client.is_mongos:
        for name, key in SHARD_KEYS.items():
            database.client.admin.command("shardCollection", f"{database.name}.{name}", key={key: "hashed"})
